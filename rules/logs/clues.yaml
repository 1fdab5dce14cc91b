# Facts that a line of a log, or of a file given with --env, can show. None is a cause by itself.
#
#   id       the fact; several entries may share one
#   find     phrases of four bytes or more, in any letter case; the line must hold one
#   pattern  a regular expression, case-sensitive, that must then match near the phrase
#   unless   phrases that must not be near it
#   value    the fact's value, unless the pattern has groups: those are joined with dots
#   keep     "last" makes the last matching line the evidence, not the first
#   source   where the text is printed: a release with its file and line, or a repository with its file and function.
#            "run" marks a text that was seen in a run of that release, from compiled code or from Python itself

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
  source: "run: the Object Detection API. facebookresearch/detectron2 modeling/proposal_generator/proposal_utils.py, find_top_rpn_proposals"
- id: not-finite
  find: [Loss NaN/Inf detected, NaN persisted for, corrupted with NaN/Inf weights]
  source: ultralytics 8.4.25 engine/trainer.py:905, 917 and 923
- id: not-finite
  find: [is not finite. Previous best value]
  source: Lightning-AI/pytorch-lightning pytorch/callbacks/early_stopping.py, _evaluate_stopping_criteria
# The Hugging Face Trainer leaves NaN out of the mean that it logs, so a dead run shows a loss of 0.
- id: not-finite
  find: ["'loss': 0.0, ", "'loss': '0', "]
  pattern: '''loss'': ''?0(?:\.0)?''?, ''(?:grad_norm'': ''?(?:nan|inf)|learning_rate)'
  source: transformers 5.17.0 trainer.py:1845 and trainer_callback.py:690
# A DETR's boxes1 are its predictions, and its matcher hands their costs to SciPy.
- id: not-finite
  find: ["boxes1 must be in [x0, y0, x1, y1]"]
  pattern: 'but got tensor'
  source: transformers 5.17.0 loss/loss_for_object_detection.py:417
- id: not-finite
  find: [matrix contains invalid numeric entries]
  source: scipy 1.18.1 optimize/_lsap, compiled
- id: not-finite
  find: ["input_val >= zero && input_val <= one"]
  source: pytorch/pytorch aten/src/ATen/native/cuda/Loss.cu, binary_cross_entropy_out_cuda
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
  pattern: '[A-Za-z]Error: |Exception: |cv2\.error: |^(?:\[rank\d+\]: )?AssertionError'
  # DeepLabCut's queue prints these at the end of every good run.
  unless: [CancelledError, OutOfRangeError]
  keep: last
- id: stopped
  find: [KeyboardInterrupt, The network is now trained]
  unless: [except]
  keep: last
- id: no-detections
  find: [testing results of the whole dataset is empty]
  source: open-mmlab/mmdetection mmdet/evaluation/metrics/coco_metric.py, compute_metrics
- id: in-loader
  find: [in DataLoader worker process, _utils/fetch.py, _utils\fetch.py, in __getitem__, in get_labels, in check_det_dataset, in load_coco_json, in load_data_list, in format_training_data, in create_training_dataset]
  keep: last
  source: torch 2.10.0 _utils.py:755. The others are frames of a traceback

# Which trainer ran. Most phrases are the paths in a traceback, or the names of a model's losses.
- id: uses-tensorflow
  find: ["tensorflow:", tensorflow/, tensorflow\, tensorflow.python, tensorflow_core]
- id: uses-pytorch
  find: [/torch/, \torch\, " torch-", "PyTorch:", detectron2, " d2.", mmdet, mmengine, openpifpaf, ultralytics, pose_estimation_pytorch, "TPU available: ", "'grad_norm': "]
- id: uses-deeplabcut
  find: [deeplabcut, pose_cfg.yaml, all_joints_names]
- id: uses-deeplabcut
  find: ["), train loss ", "Number of iterations: ", losses/train.total_loss]
  pattern: '\(lr=[\d.e-]+\), train loss |iterations: \d+, loss: |losses/train'
  source: DeepLabCut/DeepLabCut pose_estimation_pytorch/runners/train.py, fit and _epoch
- id: deeplabcut-pytorch
  find: [pose_estimation_pytorch, "), train loss ", "Number of iterations: "]
  source: DeepLabCut/DeepLabCut pose_estimation_pytorch/runners/train.py, fit and _epoch
- id: uses-openpifpaf
  find: [openpifpaf, found a loss that is not finite, head_losses]
- id: uses-ultralytics
  find: [ultralytics, YOLOv5, GPU_mem, train/box_loss, ignoring corrupt image/label]
  source: ultralytics 8.4.25 utils/torch_utils.py:166, models/yolo/detect/train.py:196 and data/utils.py:263
- id: uses-detectron2
  find: [detectron2/, detectron2\, "detectron2]", detectron2.data, " d2.", in the given Instances]
- id: uses-mmdet
  find: [" - mmengine - ", " - mmdet - ", mmdet/, mmdet\, mmengine/, mmengine\, Epoch(train), Iter(train)]
  source: open-mmlab/mmengine runner/log_processor.py, get_log_after_iter
- id: uses-rf-detr
  find: [rfdetr, rf-detr]
- id: uses-transformers
  find: [transformers/models/, transformers\models\, transformers/loss/, transformers\loss\, transformers/trainer.py, transformers\trainer.py, ForObjectDetection, "'learning_rate': "]
  pattern: 'transformers[/\\]|ForObjectDetection|\{''loss'': .*''learning_rate'': '
  source: transformers 5.17.0 trainer_callback.py:690
- id: uses-rt-detr
  find: [rt_detr, rtdetr]
- id: uses-torchvision
  find: [torchvision/models/detection/, torchvision\models\detection\, torchvision/tv_tensors/_dataset_wrapper, torchvision/datasets/coco, loss_objectness, bbox_regression, should have positive height and width]
- id: uses-retinanet
  find: [detection/retinanet.py, detection\retinanet.py, bbox_regression]
- id: uses-albumentations
  find: [albumentations/core/, albumentations\core\, " for bbox ", " for keypoint "]
  pattern: 'albumentations[/\\]core|(?:[xy]_m(?:in|ax)|Expected [xy]) for (?:bbox|keypoint)'
  source: albumentations-team/albumentations core/bbox_utils.py, check_bboxes
- id: uses-py-faster-rcnn
  find: [bbox_transform.py, rpn_loss_box]

# What it learned, besides boxes.
- id: learns-boxes
  find: [task=detect]
  source: ultralytics 8.4.25 utils/checks.py:959
- id: learns-masks
  find: [task=segment, seg_loss, "loss_mask: ", "'loss_mask'", "MASK_ON: true", with_mask=True, gt_masks, "KeyError: 'mask'", maskrcnn_loss, segmentation_to_mask, segment dataset incorrectly]
  source: ultralytics 8.4.25 models/yolo/segment/train.py:66
- id: learns-keypoints
  find: [task=pose, pose_loss, "loss_keypoint: ", "'loss_keypoint'", "KEYPOINT_ON: true", gt_keypoints, keypointrcnn_loss, "'kpt_shape' in data.yaml"]
  source: ultralytics 8.4.25 models/yolo/pose/train.py:94
- id: learns-angles
  find: [task=obb, angle_loss, OBB dataset incorrectly]
  source: ultralytics 8.4.25 models/yolo/obb/train.py:75
- id: polygons-discarded
  find: [Box and segment counts should be equal]
  source: ultralytics 8.4.25 data/dataset.py:196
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
- id: capability
  find: [CUDA capability sm_, of cuda capability]
  pattern: 'capability (?:sm_(\d+)(\d)\b|(\d+)\.(\d))'
  source: torch 2.10.0 cuda/__init__.py:258 and 322
- id: gpu
  find: ["RTX ", RTX5]
  pattern: 'RTX ?(?:50[5-9]0|PRO \d{3,4})'
  value: "12.0"
- id: gpu
  find: [NVIDIA B, NVIDIA GB]
  pattern: 'NVIDIA (?:G?B[123]00|GB10)\b'
  value: "10.0"
- id: gpu
  find: [NVIDIA H, NVIDIA GH, H100-, "H100 "]
  pattern: 'NVIDIA G?H(?:20|100|200|800)\b|\bH100[- ](?:SXM|PCI|NVL|\d+GB)'
  value: "9.0"
- id: gpu
  find: ["RTX ", RTX4, NVIDIA L]
  pattern: 'RTX ?(?:40[5-9]0|\d{4} (?:SFF )?Ada)|NVIDIA L(?:4|20|40S?)\b'
  value: "8.9"
- id: gpu
  find: ["RTX ", RTX3]
  pattern: 'RTX ?(?:30[5-9]0|A\d{3,4})'
  value: "8.6"
- id: gpu
  find: [NVIDIA A, Tesla A, A100-, "A100 "]
  pattern: '(?:NVIDIA|Tesla) A(?:2|10G?|16|30|40|100|800)\b|\bA100[- ](?:SXM|PCI|\d+GB)'
  value: "8.0"
- id: gpu
  find: ["GTX ", GTX1, "RTX 2", RTX2, "Quadro ", "Tesla ", "TITAN ", GeForce MX]
  pattern: 'GTX ?\d{3,4}|RTX ?20[678]0|Quadro (?:RTX |[KMPT])\d{3,4}|Tesla [KMPTV]\d|(?:TITAN|Titan) (?:X|V|RTX)|GeForce MX[1-4]'
  value: "3.0"
- id: gpu-without-fp16
  find: [GTX 16, GTX16, Quadro T, NVIDIA T, Tesla K40]
  pattern: 'GTX ?16[356]0|(?:Quadro|NVIDIA) T(?:400|550|600|1000|1200|2000)\b|Tesla K40[mM]'
  source: ultralytics 8.4.25 utils/checks.py:867
- id: gpu-compiled-late
  find: [not built with CUDA kernel binaries compatible]
- id: cpu-only
  find: [Skipping registering GPU devices, no CUDA-capable device is detected, "CUDA available: False", device=cpu, "GPU available: False", "), used: False"]
  source: Lightning-AI/pytorch-lightning pytorch/trainer/setup.py, _log_device_info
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
- id: cuda-build
  find: [nvidia-cuda-runtime, pytorch-cuda]
  pattern: '(?:runtime(?:-cu1\d)?|pytorch-cuda)[ =]+(1\d)\.(\d)'

# Mixed precision.
- id: amp-on
  find: [amp=True, "amp: True", "amp = True", "amp': True", 'amp": true', " --amp", " --fp16", fp16=True, "fp16: True", "fp16 = dict", "AMP: checks passed", mixed_float16, AmpOptimWrapper, Fp16OptimizerHook, Automatic Mixed Precision (AMP), Gradient overflow, "opt_level=O1", "opt_level=O2", "optimization level O1", "optimization level O2"]
  unless: [running Automatic Mixed Precision, bfloat16, clamp, stamp, ramp, --amp=False, --amp False]
- id: amp-off
  find: [amp=False, "amp: False"]
- id: amp-check-failed
  find: ["AMP: checks failed", AMP checks failed, Anomalies were detected with AMP]
  source: ultralytics 8.4.25 utils/checks.py:873 and 905

# Batch norm.
- id: moving-variance-nan
  find: [moving_variance]
  pattern: '(?:Nan|Infinity) in (?:summary h|H)istogram for'
- id: batch-size
  find: [batch_size, batch-size, batch size]
  pattern: '(?:^|[^_\w]|train_)[Bb]atch[-_ ][Ss]ize["'']?(?: ?[:=] ?| )(\d+)'
  unless: [eval]
