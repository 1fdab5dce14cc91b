# GPU generations, newest first.
#
#   capability  the lowest compute capability that the entry is for
#   runs-from   the first CUDA whose builds run on it, which may be before the first that compiles for it
#
# PyTorch 2.10 names the generations in torch/utils/cpp_extension.py:2491, and gives the range of each of its
# builds in torch/cuda/__init__.py:269.

- capability: "10.0"
  runs-from: "12.8"
  advice: This GPU is a Blackwell, and needs a build for CUDA 12.8 or later, such as PyTorch 2.7 from the cu128 index.
- capability: "9.0"
  runs-from: "11.8"
  advice: This GPU is a Hopper, and needs a build for CUDA 11.8 or later, such as PyTorch 2.0 from the cu118 index.
- capability: "8.9"
  runs-from: "11.0"
  advice: >-
    This GPU is an Ada. It needs a build for CUDA 11 or later (TensorFlow 2.4 or later, or a current PyTorch), and
    CUDA 11.8 or later for any kernel that is compiled as it runs.
- capability: "8.0"
  runs-from: "11.0"
  advice: "Install a build for CUDA 11 or later that supports this GPU: TensorFlow 2.4 or later, or a current PyTorch."
- capability: "1.0"
  advice: >-
    This GPU may be too old for the build. PyTorch 2.10 starts at compute capability 7.5 with CUDA 13.0, at 7.0 with
    CUDA 12.8, and at 5.0 with CUDA 12.6 (the cu126 index).
