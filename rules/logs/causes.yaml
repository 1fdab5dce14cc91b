# The wording of causes that no single line names. src/commands/diagnose/ decides which apply, and their order.
# `rules` lists the findings that make a data cause apply, whole-dataset causes first.

- id: nan-defect
  kind: data
  rules: [coords-wrong-convention, box-swapped, box-not-finite, weight-not-finite]
  summary: The data has a defect that is known to give a NaN loss
  advice: Start from a checkpoint that was saved before the failure.
- id: suspect-defect
  kind: data
  rules: [coords-not-normalized, size-transposed, image-size-invalid, box-out-of-bounds, box-empty, keypoint-not-finite, label-unknown, label-spelling, box-at-zero]
  summary: The data has a defect that gives a NaN loss in some trainers and not in others
  advice: If the loss still breaks, the cause lies elsewhere.
- id: screened-defect
  kind: data
  summary: The data has errors too, but this trainer keeps such labels from its loss
  advice: That saves labels, and is unlikely to cure the loss.
- id: instance-without-scale
  kind: data
  rules: [keypoint-no-scale]
  summary: Instances with too few keypoints to have a size might overflow OpenPifPaf's regression loss
  advice: >-
    This is unproven, and stock COCO has such instances too. Train without them only if a lower learning rate
    does not help.
- id: crash-defect
  kind: data
  summary: The data has errors that stop some trainers, though nothing ties them to this one
  advice: If the same error comes back, the cause lies elsewhere.
- id: loader-defect
  kind: data
  summary: The run stopped while it loaded data, and the data has errors that stop this trainer
  advice: If the same error comes back, look at your own loading code.
- id: model-unnamed
  advice: Run diagnose again with --pipeline or --model, and with the images at hand, to check the rest.
- id: partly-checked
  advice: Run diagnose again with those rules on, the images at hand and --image-check decode, to check the rest.
- id: not-in-the-data
  kind: data
  summary: The log points at a defect that the data given does not have
  advice: >-
    Check that this is the data that the run read, validation data included, and look at the code that
    converts or augments it after loading: dsvalidate.watch(loader) names the sample that a transform broke.
- id: data-unchecked
  kind: data
  summary: The data has not been checked, and one swapped or infinite box is enough
  advice: Run diagnose again with the dataset or pipeline config after the log.
- id: labels-unchecked
  kind: data
  summary: The labels have not been checked, though DeepLabCut drops bad points and does not train on them
  advice: Run diagnose again with the project folder after the log. Empty cells are normal; leave them.

- id: gpu-newer-than-build
  kind: environment
  summary: The GPU is newer than the CUDA version that the framework was built for
  advice: To confirm it first, train a few steps on the CPU (CUDA_VISIBLE_DEVICES=-1).
- id: gpu-unnamed
  advice: >-
    RTX 30 and A100 need CUDA 11, RTX 40 and H100 need CUDA 11.8, and RTX 50 and B200 need CUDA 12.8. Pass the
    output of `nvidia-smi -L` and `pip list` with --env to tell which applies.
- id: deeplabcut-upgrade
  kind: environment
  summary: DeepLabCut has to move with TensorFlow
  advice: Upgrade DeepLabCut to a version that supports TensorFlow 2 as well, and create the training dataset again.
- id: old-build
  kind: environment
  summary: The framework looks like a build for CUDA 10 or earlier, as TensorFlow 1 is, which can give NaN on a newer GPU
  advice: >-
    Train a few steps on the CPU (CUDA_VISIBLE_DEVICES=-1): a finite loss there puts the fault in the GPU
    set-up. Or save the output of `nvidia-smi -L` and `pip list` to a file and run diagnose again with
    --env FILE.
- id: new-gpu
  kind: environment
  summary: The GPU needs a recent build of the framework, and the build in use is unknown
  advice: >-
    Save the output of `pip list` to a file and run diagnose again with --env FILE. Or train a few steps on
    the CPU (CUDA_VISIBLE_DEVICES=-1): a finite loss there puts the fault in the GPU set-up.
- id: gpu-compiled-late
  kind: environment
  summary: The framework has no ready-made code for this GPU, though such runs often work
  advice: >-
    Train a few steps on the CPU (CUDA_VISIBLE_DEVICES=-1). If the loss is finite there, install a build that
    supports this GPU.
- id: windows-untested
  kind: environment
  summary: The GPU build of the framework on this Windows machine may be at fault
  advice: >-
    Train a few steps on the CPU (CUDA_VISIBLE_DEVICES=-1) with the same data and config, past the step that
    failed. If the loss stays finite, change the framework build or train on Linux.
- id: platform-untested
  kind: environment
  summary: The GPU set-up, if one was used, has not been ruled out
  advice: >-
    Train a few steps on the CPU (CUDA_VISIBLE_DEVICES=-1) with the same data and config, past the step that
    failed. If the loss stays finite, change the framework build or the driver.

- id: loss-climbed
  kind: optimizer
  summary: The loss climbed until it broke, as it does when the learning rate is too high
  advice: >-
    Train again with a tenth of the learning rate, from a checkpoint saved before the climb. Warm-up and
    gradient clipping help too. If that only delays the failure, the cause lies elsewhere.
- id: openpifpaf-fine-tuning
  kind: optimizer
  summary: The learning rate may be too high for fine-tuning from a checkpoint
  advice: >-
    Train again with a lower learning rate. One user cured this error when fine-tuning with --lr=0.0001 and
    SGD; if you are there already, take a tenth of your rate.
- id: openpifpaf-rate
  kind: optimizer
  summary: The learning rate may be too high
  advice: >-
    Train again with a tenth of the learning rate. One OpenPifPaf user cured this error, when fine-tuning,
    with --lr=0.0001 and SGD.
- id: rate-untested
  kind: optimizer
  summary: The learning rate has not been ruled out, since a loss can diverge between two log lines
  advice: >-
    Train again with a lower learning rate, a tenth of the present one, and log every step. If it fails just
    as early, the rate is not the cause.

- id: amp-on-this-gpu
  kind: environment
  summary: Mixed precision is known to give NaN losses on this GPU
  advice: Turn mixed precision off (amp=False in Ultralytics) and train again.
- id: amp-scale-falling
  kind: config
  summary: "Mixed precision keeps overflowing: its loss scale only falls"
  advice: >-
    Turn mixed precision off, or use bfloat16, and train again. If the loss breaks in float32 too, the
    overflow was only a symptom.
- id: amp-on
  kind: config
  summary: Mixed precision is on, and float16 can overflow where float32 does not
  advice: Turn mixed precision off and train past the step that failed. If the loss stays finite, that was it.
- id: amp-check-failed
  kind: environment
  summary: The trainer's mixed precision check failed on this machine, and the loss broke with it already off
  advice: >-
    Set amp=False to be sure that it stays off, then train a few steps on the CPU. If the loss is finite
    there, change the PyTorch build or the driver.
- id: batch-norm-of-one
  kind: config
  summary: A batch norm variance is NaN, which training with a batch size of 1 can cause
  advice: >-
    If the batch size is 1, make it 2 or more, or freeze batch norm. Otherwise the variable that is named is
    only where the NaN was noticed.
