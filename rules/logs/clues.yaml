# Facts that a line of a log, or of a file given with --env, can show. None is a cause by itself.
#
#   id       the fact; several entries may share one
#   find     phrases of four bytes or more, in any letter case; the line must hold one
#   pattern  a regular expression, case-sensitive, that must then match near the phrase
#   unless   phrases that must not be near it
#   value    the fact's value, unless the pattern has groups: those are joined with dots
#   keep     "last" makes the last matching line the evidence, not the first

# The loss is NaN or infinite. A printed value such as "loss: nan" is read without a signature.
- id: not-finite
  find:
    - LossTensor is inf or nan
    - Tensor had NaN values
    - Tensor had Inf values
    - Tensor had Inf and NaN values
    - Nan in summary histogram
    - Infinity in summary histogram
    - Infinity in Histogram for
    - NanLossDuringTrainingError
    - NaN loss during training
    - Model diverged with loss
    - found a loss that is not finite
    - Loss became infinite or NaN
    - Loss become infinite or NaN
    - contain Inf/NaN
    - Invalid loss, terminating training
    - non-finite loss
    - returned nan values in its
    - nan avg loss
  # A traceback quotes the source before it gives the message.
  unless: [no nan, no non-finite, "raise exception('found a loss"]
- id: not-finite
  find: [loss is nan, loss is inf]
  pattern: '[Ll]oss is (?:[Nn]a[Nn]|[Ii]nf|infinite)\b'
  unless: [if loss, if the loss, when loss, when the loss, whether]

# The run ended.
- id: traceback
  find: [Traceback (most recent call last)]
  keep: last
- id: exception
  find: ["Error: ", "Exception: ", AssertionError]
  pattern: '[A-Za-z]Error: |Exception: |^AssertionError'
  # DeepLabCut's queue prints these at the end of every good run.
  unless: [CancelledError, OutOfRangeError]
  keep: last
- id: stopped
  find: [KeyboardInterrupt, The network is now trained]
  unless: [except]
  keep: last

# Which trainer ran.
- id: uses-tensorflow
  find: ["tensorflow:", tensorflow/, tensorflow\, tensorflow.python, tensorflow_core]
- id: uses-pytorch
  find: [/torch/, \torch\, " torch-", "PyTorch:", detectron2, mmdet, openpifpaf, ultralytics]
- id: uses-deeplabcut
  find: [deeplabcut, pose_cfg.yaml, all_joints_names]
- id: uses-openpifpaf
  find: [openpifpaf, found a loss that is not finite, head_losses]
- id: uses-ultralytics
  find: [ultralytics, YOLOv5, GPU_mem]
- id: uses-faster-rcnn
  find: [faster_rcnn, FirstStageFeatureExtractor, FirstStageBoxPredictor, SecondStage, RPNLoss]
- id: from-checkpoint
  find: [--checkpoint, '"checkpoint": "', "'checkpoint': '", "checkpoint='"]

# The GPU. The value is its compute capability, or the lowest of its family.
- id: capability
  find: [compute capability, computeCapability, compute_cap]
  pattern: '[Cc]ap(?:ability)?:? (\d+)\.(\d)'
  unless: [minimum, required, at least, ">="]
- id: capability
  find: ["major: ", major=]
  pattern: 'major[:=] ?(\d+),? minor[:=] ?(\d)'
- id: gpu
  find: ["RTX ", RTX2, RTX3, RTX4, RTX5]
  pattern: 'RTX ?(?:[345]0[5-9]0|A\d{3,4}|\d{4} Ada|PRO \d{4})'
  value: "8.6"
- id: gpu
  find: [NVIDIA A, NVIDIA H, NVIDIA L, NVIDIA B, Tesla A, A100-, H100-, "A100 ", "H100 "]
  pattern: '(?:NVIDIA|Tesla) (?:A(?:2|10G?|16|30|40|100|800)|H(?:20|100|200|800)|L(?:4|20|40S?)|B200)\b|\b[AH]100[- ](?:SXM|PCI|\d+GB)'
  value: "8.0"
- id: gpu
  find: ["GTX ", GTX1, "RTX 2", RTX2, "Quadro ", "Tesla ", "TITAN ", GeForce MX]
  pattern: 'GTX ?\d{3,4}|RTX ?20[678]0|Quadro (?:RTX |[KMPT])\d{3,4}|Tesla [KMPTV]\d|(?:TITAN|Titan) (?:X|V|RTX)|GeForce MX[1-4]'
  value: "3.0"
- id: gpu-without-fp16
  find: [GTX 16, GTX16, Quadro T, NVIDIA T, Tesla K40]
  pattern: 'GTX ?16[356]0|(?:Quadro|NVIDIA) T(?:400|550|600|1000|1200|2000)\b|Tesla K40[mM]'
- id: gpu-compiled-late
  find: [not built with CUDA kernel binaries compatible]
- id: cpu-only
  find: [Skipping registering GPU devices, no CUDA-capable device is detected, "CUDA available: False", device=cpu]
- id: windows
  find: [.dll, \site-packages\, \tensorflow\, 'C:\Users\']

# The framework's build. nvidia-smi's "CUDA Version" is the most that the driver allows, so it is not read.
- id: tensorflow
  find: ["tensorflow ", tensorflow-gpu, tensorflow_gpu, tensorflow=, tensorflow-1, tensorflow-2, "tensorflow: 1.", "tensorflow: 2.", TF version]
  pattern: '(?:^|[^-\w])(?:[Tt]ensor[Ff]low|TF)(?:[-_]gpu)?(?: [Vv]ersion)?(?::? +v?|==?|-)([12])\.(\d+)\.\d'
  unless: [deprecat, removed in, requires, or higher, or later, upgrade]
- id: tensorflow
  find: ["tensorflow 1.", "tensorflow version"]
  pattern: '[Tt]ensor[Ff]low(?: [Vv]ersion:?)? +([12])\.(\d+)\b'
  unless: [deprecat, removed in, requires, or higher, or later, upgrade, behavio, nvidia-]
- id: tensorflow-1
  find: [tensorflow/contrib/, tensorflow\contrib\, tensorflow_core/contrib/, tensorflow_core\contrib\, TensorFlow contrib module will not be included]
  unless: [github.com]
- id: tensorflow-ported
  find: [nvidia-tensorflow, nvidia_tensorflow, tensorflow-directml, tensorflow-rocm, +nv2]
- id: pytorch
  find: ["torch ", torch=, torch-, "torch: "]
  pattern: '[Tt]orch(?::? +|==?|-)([012])\.(\d+)\.\d'
- id: cuda-loaded
  find: [libcudart.so., libcublas.so.]
  pattern: 'libcu(?:dart|blas)\.so\.(\d+)'
  unless: [could not, cannot open, not found]
- id: cuda-loaded
  find: [cudart64_, cublas64_]
  pattern: 'cu(?:dart|blas)64_(1\d|[789])\d?\.dll'
  unless: [could not, cannot open, not found]
- id: cuda-build
  find: [+cu1, +cu9, +cu8]
  pattern: '\+cu(1\d|[89])(\d)'
- id: cuda-build
  find: [CUDA used to build PyTorch, CUDA Runtime]
  pattern: '(?:build PyTorch:|CUDA Runtime) (\d+)\.(\d)'
- id: cuda-installed
  find: [cudatoolkit, Cuda compilation tools]
  pattern: '(?:cudatoolkit[ =]+|tools, release )(\d+)\.(\d)'

# Mixed precision.
- id: amp-on
  find: [amp=True, "amp: True", "amp = True", "amp': True", 'amp": true', " --amp", " --fp16", fp16=True, "fp16: True", "fp16 = dict", "AMP: checks passed", mixed_float16, AmpOptimWrapper, Fp16OptimizerHook, Automatic Mixed Precision (AMP), Gradient overflow, "opt_level=O1", "opt_level=O2", "optimization level O1", "optimization level O2"]
  unless: [running Automatic Mixed Precision, clamp, stamp, ramp, --amp=False, --amp False]
- id: amp-off
  find: [amp=False, "amp: False"]
- id: amp-check-failed
  find: ["AMP: checks failed", AMP checks failed, Anomalies were detected with AMP]

# Batch norm.
- id: moving-variance-nan
  find: [moving_variance]
  pattern: '(?:Nan|Infinity) in (?:summary h|H)istogram for'
- id: batch-size
  find: [batch_size, batch-size, batch size]
  pattern: '(?:^|[^_\w]|train_)[Bb]atch[-_ ][Ss]ize["'']?(?: ?[:=] ?| )(\d+)'
  unless: [eval]
