# Failures that a line of the log names outright. clues.yaml explains find, pattern, unless and source.
#
#   kind        data, environment, optimizer or config; without one, the entry only adds a way to find the one before
#   rules       the findings that would bear it out, whole-dataset causes first
#   survivable  it is no failure if training takes a new step after it
#   needs       facts of clues.yaml, without which the line means something else
#   generic     much else prints it too, so it weighs little unless the data bears it out
#   fallback    a symptom: it is left out after a broken loss, or any failure above it
#   decode      the images are decoded in full, to find its cause
#   warning     training goes on without some data, so it explains no other failure
#   aftermath   it is left out after an exception that ended the run
#   share       the pattern's two groups count the images dropped and kept; under a quarter dropped is no failure

# Boxes.
- id: box-reversed
  find: ["assertion failed: [["]
  pattern: 'assertion failed: \[\[[-\d.e]+\][^ ]* \[\[[-\d.e]+\]'
  source: "run: the Object Detection API"
  kind: data
  rules: [coords-wrong-convention, box-swapped]
  summary: A box's minimum is greater than its maximum
  advice: The numbers in the message are only the image's first boxes, so the bad one may not be among them.
- id: box-without-area
  find: [bounding boxes should have positive height and width, x_max is less than or equal to x_min, y_max is less than or equal to y_min]
  source: torchvision 0.25.0 models/detection/generalized_rcnn.py:110. albumentations-team/albumentations core/bbox_utils.py, check_bboxes
  kind: data
  rules: [coords-wrong-convention, box-swapped, box-empty]
  summary: A box is swapped or has no area
  advice: Check too that the loader passes corners, not x, y, width and height.
- id: box-outside
  find: [maximum box coordinate value is larger than]
  source: tensorflow/models research/object_detection/core/box_list_ops.py, to_absolute_coordinates
  kind: data
  rules: [coords-not-normalized, size-transposed, box-out-of-bounds, box-not-finite]
  summary: A box coordinate is far outside the image, or is not a number
  advice: Coordinates must be fractions from 0 to 1. A flip turns a negative one into one above 1.
- id: box-nan-in-crop
  find: [All bounding box coordinates must be in]
  source: tensorflow/tensorflow core/kernels/image/sample_distorted_bounding_box_op.cc, DoCompute
  kind: data
  rules: [coords-not-normalized, box-not-finite, box-out-of-bounds]
  summary: A random crop met a box coordinate that is NaN or outside the image
  advice: Coordinates must be fractions from 0 to 1.
- id: box-negative-size
  find: [invalid value encountered in log, invalid value encountered in sqrt]
  pattern: '(?:bbox_transform|yolo[\w\\/]*data|yolo[\w\\/]*train)\.py'
  source: NumPy, as reported in github.com/endernewton/tf-faster-rcnn/issues/107 and github.com/thtrieu/darkflow/issues/151
  kind: data
  rules: [box-swapped, box-at-zero, box-out-of-bounds]
  summary: The loader met a box with a negative size
  advice: >-
    py-faster-rcnn also gets one from a VOC coordinate of 0, since it subtracts 1 and wraps around. Delete the
    loader's cache after any change.
- id: box-out-of-range
  find: ["to be in the range [0.0, 1.0]"]
  pattern: '\[0\.0, 1\.0\], got [^{]'
  source: albumentations-team/albumentations core/bbox_utils.py, check_bboxes
  kind: data
  rules: [coords-wrong-convention, coords-not-normalized, size-transposed, box-out-of-bounds, box-not-finite, image-size-mismatch, image-exif-rotated]
  summary: Albumentations met a box that is outside its image, if only by a hundredth of a pixel
  advice: BboxParams(clip=True) lets a box through that is partly inside. Check too that its format is that of your boxes.
- id: target-box-invalid
  find: ["boxes2 must be in [x0, y0, x1, y1]"]
  source: transformers 5.17.0 loss/loss_for_object_detection.py:419
  kind: data
  rules: [coords-wrong-convention, box-swapped, box-not-finite]
  summary: A target box has a negative size, or is not a number
  advice: A DETR takes each box as its centre and size, in fractions of the image.
- id: image-without-boxes
  find: [Expected target boxes to be a tensor of shape, "KeyError: 'boxes'"]
  source: torchvision 0.25.0 models/detection/generalized_rcnn.py:79
  kind: data
  rules: [split-empty, loader-limit, field-type]
  summary: A target has no tensor of boxes, as happens for an image without objects
  advice: Give such an image torch.zeros(0, 4) for its boxes, and an empty tensor of labels.

# Masks.
- id: polygons-absent
  find: [OBB dataset incorrectly formatted, segment dataset incorrectly formatted]
  source: ultralytics 8.4.25 utils/loss.py:1025
  kind: data
  rules: [mask-invalid, mask-missing, field-missing, file-malformed]
  summary: The model needs polygons, and the loader gave it none
  advice: One file of plain boxes makes Ultralytics discard the polygons of the whole split.
- id: polygons-lost
  find: [index is out of bounds for dimension with size 0]
  source: "run: ultralytics 8.4.25"
  needs: [polygons-discarded]
  kind: data
  rules: [mask-invalid, mask-missing]
  summary: Files of boxes are mixed with files of polygons, so Ultralytics discarded every polygon
  advice: Draw the missing polygons, or take those images out.
- id: mask-absent
  find: ["Cannot find field 'gt_masks'", "KeyError: 'mask'", "KeyError: 'masks'", "KeyError: 'segmentation'", expected to be a dict or a list]
  source: facebookresearch/detectron2 structures/instances.py, __getattr__. The others were run with MMDetection 3.3.0 and torchvision 0.25.0
  kind: data
  rules: [mask-missing, mask-invalid]
  summary: The model learns masks, and an object has none
  advice: If the dataset has only boxes, train a model without a mask head.
- id: mask-unreadable
  find: ["Argument 'bb' has incorrect type", input type is not supported., "Failed to use mask_format=='polygon'"]
  source: cocodataset/cocoapi PythonAPI/pycocotools/_mask.pyx, frBbox and frPyObjects. The last was run with detectron2 0.6
  kind: data
  rules: [mask-invalid, loader-limit]
  summary: A segmentation is not of a form that the loader takes
  advice: A polygon needs three points. For run lengths, detectron2 needs INPUT.MASK_FORMAT set to bitmask.

# Keypoints.
- id: keypoint-out-of-range
  find: [Expected x for keypoint, Expected y for keypoint]
  source: albumentations-team/albumentations core/keypoints_utils.py, check_keypoints
  kind: data
  rules: [keypoint-out-of-bounds, keypoint-not-finite, loader-limit]
  summary: Albumentations met a keypoint outside its image. It sees no visibility flags
  advice: KeypointParams(remove_invisible=False) lets such points through.
- id: keypoints-absent
  find: ["Cannot find field 'gt_keypoints'", "KeyError: 'keypoints'"]
  source: facebookresearch/detectron2 structures/instances.py, __getattr__
  kind: data
  rules: [keypoint-missing, keypoint-count]
  summary: The model learns keypoints, and an object has none
  advice: Give every object all its points, with 0, 0, 0 for each that is not labelled.
- id: keypoints-uneven
  find: [expected sequence of length, is out of bounds for axis]
  pattern: 'Error: (?:expected sequence|index \d+ is out)'
  source: NumPy's text, through ultralytics 8.4.25 data/augment.py:1499 and 1504. The other was run with detectron2 0.6
  generic: true
  survivable: true
  kind: data
  rules: [keypoint-count, keypoint-missing, flip-index-invalid, list-length-mismatch]
  summary: A list has another length than expected, as happens when an object lacks a keypoint
  advice: Look at the traceback to see that it came from loading the labels.
- id: keypoint-outside
  find: [maximum keypoint coordinate value is larger than]
  source: tensorflow/models research/object_detection/core/keypoint_ops.py, to_absolute_coordinates
  kind: data
  rules: [keypoint-not-finite, keypoint-out-of-bounds]
  summary: A keypoint is infinite or outside the image
  advice: Keypoints in a TFRecord must be fractions from 0 to 1.
- id: label-nan
  find: [cannot convert float NaN to integer]
  source: "run: OpenPifPaf 0.13.11"
  kind: data
  rules: [keypoint-not-finite, box-not-finite]
  summary: A NaN was used as a position, as happens with a labelled point or box that is NaN
  advice: Look at the traceback to see that it came from loading or encoding the labels.
- id: keypoint-number
  find: ["points, but metadata contains"]
  source: NumPy, as reported in github.com/open-mmlab/mmpose/issues/3150
  kind: data
  rules: [keypoint-count]
  summary: An instance has another number of keypoints than the trainer expects
  advice: Make the trainer's list of keypoints the dataset's.
- id: keypoint-number
  find: [cannot reshape array of size]
  pattern: 'into shape \((?:51|(?:\d+, ?)?(?:-1|newaxis|\d+), ?3|3)\)'

# Records.
- id: coordinate-lists
  find: ["ConcatOp : Dimension"]
  pattern: 'shape\[\d\] = \[1,\d+\] vs\. shape\[[1-3]\] = \[1,\d+\]'
  source: tensorflow/tensorflow core/kernels/concat_op.cc, Compute
  kind: data
  rules: [list-length-mismatch, field-missing]
  summary: A record's four coordinate lists differ in length
  advice: The message counts them in the order ymin, xmin, ymax, xmax.
- id: labels-too-few
  find: ["is not in [0, "]
  pattern: 'indices\[\d+\] = \d+ is not in \[0, \d+\)'
  source: tensorflow/tensorflow core/kernels/gather_op.cc, Compute
  kind: data
  rules: [list-length-mismatch, field-missing]
  summary: An index ran past a list, as happens when a record has fewer classes or weights than boxes
  advice: The exporter must write one class for each box.
- id: labels-and-boxes
  find: [Condition x == y did not hold element-wise, Groundtruth boxes and labels have incompatible shapes]
  source: tensorflow 2.19.1 python/ops/check_ops.py:496. The other was run with the Object Detection API
  kind: data
  rules: [list-length-mismatch, field-missing]
  summary: Two shapes differ, as happens when a record's classes and boxes differ in number
  advice: The exporter must write one class for each box.
- id: list-does-not-divide
  find: [but the requested shape requires a multiple of]
  source: "run: the Object Detection API"
  kind: data
  rules: [config-needs, list-length-mismatch, keypoint-count]
  summary: A list cannot be shared among the objects, as happens with too few flags or keypoints
  advice: Each per-object list must be empty or complete, and num_keypoints must be the record's.
- id: feature-type
  find: [Data types don't match, Can't parse serialized Example]
  source: tensorflow/tensorflow core/util/example_proto_fast_parsing.cc, FastParseSerializedExample
  kind: data
  rules: [config-needs, field-type]
  summary: A feature of a record has the wrong type or number of values
  advice: The message names the key. For masks stored as PNG, set mask_type to PNG_MASKS.
- id: record-unreadable
  find: [corrupted record at]
  source: tensorflow/tensorflow core/lib/io/record_reader.cc, ReadChecksummed
  kind: data
  rules: [record-compressed, record-corrupt, record-truncated, file-malformed]
  summary: An input file is damaged, is compressed or is not a TFRecord
  advice: >-
    At offset 0, check that input_path names a record and that it is not compressed. Further in, copy or
    generate the file again.
- id: record-cut
  find: [truncated record at]
  source: tensorflow/tensorflow core/lib/io/record_reader.cc, ReadChecksummed and ReadRecord
  kind: data
  rules: [record-truncated, record-corrupt]
  summary: A TFRecord ends in the middle of a record
  advice: To get the lost records back, copy or generate the file again, and close its writer.
- id: not-an-example
  find: [Could not parse example input]
  source: tensorflow/tensorflow core/util/example_proto_fast_parsing.cc, FastParseSerializedExample
  kind: data
  rules: [record-corrupt, file-malformed]
  summary: A record does not hold a tf.Example
  advice: Check that the exporter writes example.SerializeToString().
- id: not-utf8
  find: [codec can't decode byte]
  unless: [ignoring corrupt]
  source: Python's codec, through tensorflow 2.19.1 python/util/compat.py:106
  kind: data
  survivable: true
  rules: [text-encoding, record-corrupt, file-malformed, label-map-invalid, config-path-missing]
  summary: Something that was read as text is not UTF-8
  advice: >-
    The traceback shows which file. In TensorFlow this can also hide the message of a record that is not a
    tf.Example.

# Label files.
- id: area-absent
  find: ["KeyError: 'area'", "KeyError: 'iscrowd'"]
  source: transformers 5.17.0 models/detr/image_processing_detr.py:285. pycocotools 2.0.11 cocoeval.py:188 and 251
  kind: data
  rules: [area-invalid, iscrowd-invalid, field-missing]
  summary: An annotation lacks its area or its iscrowd
  advice: Both follow from the rest of the file.
- id: field-absent
  find: ["KeyError: 'bbox'", "KeyError: 'height'", "KeyError: 'width'", "KeyError: 'category_id'", "KeyError: 'file_name'", "KeyError: 'supercategory'", "KeyError: 'info'", "KeyError: 'categories'", "KeyError: 'annotations'"]
  source: Python's text, through transformers 5.17.0 models/detr/image_processing_detr.py:284 and 286, and pycocotools 2.0.11 coco.py:124. The others were run with detectron2 0.6 and MMDetection 3.3.0
  kind: data
  rules: [field-missing, image-size-invalid, loader-limit]
  summary: The labels lack a member that the loader reads
  advice: The message names it.
- id: numbers-in-quotes
  find: ["too many dimensions 'str'", "not supported between instances of 'int' and 'str'", "not supported between instances of 'str' and 'int'", "ufunc 'isnan' not supported"]
  source: "run: torch 2.10.0, MMDetection 3.3.0 and DeepLabCut 3.0.1"
  generic: true
  survivable: true
  kind: data
  rules: [field-type, keypoint-not-finite, box-not-finite, area-invalid]
  summary: Text stood where a number belongs, as happens with numbers or ids in quotes
  advice: Look at the traceback to see that it came from loading the labels.
- id: json-unreadable
  find: [Unexpected UTF-8 BOM, "JSONDecodeError: "]
  source: Python 3.12 json/__init__.py:335
  survivable: true
  kind: data
  rules: [text-encoding, file-malformed]
  summary: A JSON file does not parse, or starts with a byte-order mark
  advice: The traceback shows which file.

# Nothing to train on.
- id: images-all-skipped
  find: [No valid images found in]
  source: ultralytics 8.4.25 data/dataset.py:187
  kind: data
  rules: [coords-not-normalized, text-encoding, text-syntax, box-out-of-bounds, box-swapped, keypoint-out-of-bounds, keypoint-not-finite, keypoint-visibility, keypoint-count, box-not-finite, label-unknown, mask-invalid, field-type, field-missing, image-corrupt, image-format, image-too-small, file-malformed, split-empty]
  summary: The trainer dropped every image of a split
  advice: The warnings before it say why. Delete the trainer's .cache files once the labels are mended.
# The scan also gives this fact where every box loss of the log is 0.
- id: no-labels
  find: [No labels found in, Labels are missing or empty in, All labels empty in]
  source: ultralytics 8.4.25 data/dataset.py:150 and 203, and models/yolo/detect/val.py:259
  kind: data
  rules: [label-unpaired, config-path-missing, split-empty, dataset-empty]
  summary: The trainer found no labels for a split, and took every image for background
  advice: >-
    Ultralytics looks for them by turning the last /images/ of each path into /labels/, and keeps what it found in a
    .cache file. MMDetection keeps only the categories that metainfo=dict(classes=...) names, letter for letter.
- id: loader-empty
  find: [need at least one array to concatenate, "but got num_samples=0", No valid data found in, "' is empty!"]
  pattern: 'Error: (?:need at least|num_samples|No valid|Dataset )'
  source: torch 2.10.0 utils/data/sampler.py:150. facebookresearch/detectron2 data/build.py, get_detection_dataset_dicts. open-mmlab/mmengine dataset/base_dataset.py, _serialize_data
  kind: config
  rules: [dataset-empty, split-empty, field-type, reference-dangling, keypoint-missing, area-invalid, dlc-h5-missing]
  summary: The loader was left with no image to train on
  advice: >-
    Check the paths in the config, and that its class names are the file's categories, letter for letter.
    MMDetection takes them from metainfo=dict(classes=...), and otherwise looks for COCO's 80.

# Images.
- id: images-uneven
  find: [stack expects each tensor to be equal size, could not broadcast input array, all input arrays must have the same shape]
  source: torch's text, through torch 2.10.0 utils/data/_utils/collate.py:275 and ultralytics 8.4.25 data/dataset.py:298. The others are NumPy's
  generic: true
  survivable: true
  kind: data
  rules: [image-format, mask-size-mismatch]
  summary: Arrays of different shapes were joined, as happens with a grey TIFF or a mask of another size
  advice: If it comes from the default collate_fn, give the loader one that keeps each image's targets apart.
- id: image-unread
  find: ["!_src.empty() in function"]
  source: "run: DeepLabCut 3.0.1"
  decode: true
  kind: data
  rules: [image-missing, image-path, image-corrupt]
  summary: OpenCV could not read an image
  advice: It says the same for a file that is absent and for one that is damaged.
- id: image-absent
  find: [Input is empty.]
  source: tensorflow/tensorflow core/kernels/image/decode_image_op.cc, Compute
  kind: data
  rules: [record-layout, image-missing, field-missing]
  summary: A record has no image under image/encoded
  advice: Export again with the images included.
- id: image-kind
  find: [Unknown image file format, Unable to decode bytes as JPEG, got unknown format starting with]
  source: tensorflow/tensorflow core/kernels/image/decode_image_op.cc, Compute. The others were run with the Object Detection API
  kind: data
  rules: [image-format, image-corrupt]
  summary: An image is of a kind that TensorFlow cannot decode
  advice: To keep such an image, encode it again as JPEG or PNG. Renaming it does nothing.
- id: image-damaged
  find: [Invalid JPEG data, Invalid PNG data, UnidentifiedImageError, image file is truncated, broken PNG file, Truncated File Read, broken data stream when reading, failed to load image]
  decode: true
  unless: [ignoring corrupt]
  source: pillow 12.3.0 ImageFile.py:398 and Image.py:3714. The others were run with the Object Detection API and MMDetection 3.3.0
  kind: data
  survivable: true
  rules: [image-corrupt, image-format]
  summary: An image is damaged
  advice: Copy the file again, or take it out of the dataset.
- id: image-gif
  find: ["input must be 4-dimensional[1,1,", "Input shape axis 0 must equal 4, got shape [5]"]
  source: "run: the Object Detection API"
  kind: data
  rules: [image-format]
  summary: An image has one dimension too many, as a GIF has
  advice: To keep such an image, encode it again as JPEG or PNG.
- id: image-file-missing
  find: [No such file, Image Not Found]
  pattern: '(?:FileNotFoundError|AssertionError).*\.(?:png|jpe?g|PNG|JPE?G|bmp|tiff?)\b'
  unless: [ignoring corrupt]
  source: ultralytics 8.4.25 data/base.py:237, and Python's open()
  kind: data
  survivable: true
  rules: [image-path, image-missing]
  summary: An image that the labels name is not there
  advice: If every image is missing, the path to them is wrong.
- id: image-size
  find: [SizeMismatchError, Mismatched image shape]
  source: facebookresearch/detectron2 data/detection_utils.py, check_image_size
  kind: data
  rules: [size-transposed, image-size-mismatch, image-exif-rotated, image-size-invalid]
  summary: An image does not have the size that its annotation declares
  advice: If width and height are exchanged, look for an EXIF rotation.
- id: divided-by-zero
  find: ["ZeroDivisionError: float division by zero"]
  source: Python, as reported in github.com/OlafenwaMoses/ImageAI/issues/345
  kind: data
  survivable: true
  rules: [image-size-invalid, box-empty]
  summary: Something was divided by zero, as happens with an image size or a box side of 0
  advice: Look at the traceback to see that it came from loading the labels.
- id: anchors-pruned
  find: [Reduction axis 1 is empty in shape]
  source: "run: the Object Detection API"
  kind: data
  rules: [image-no-anchor]
  summary: No Faster R-CNN anchor fits inside an image, as happens with a very elongated one
  advice: Set clip_anchors_to_image to true. Linting finds the image only with --pipeline or --model.

# Classes and ids.
- id: label-map-ids
  find: [Label map id 0 is reserved, Label map ids should be]
  source: tensorflow/models research/object_detection/utils/label_map_util.py, _validate_label_map
  kind: config
  rules: [label-map-invalid]
  summary: The label map has an id below 1
  advice: Count the ids from 1, in the label map and in the records.
- id: label-map-syntax
  find: ["TypeError: expected bytes, str found", StringIntLabelMapItem" has no field]
  source: "run: the Object Detection API"
  kind: config
  rules: [label-map-invalid]
  summary: The label map did not parse, if the traceback passes through label_map_util.py
  advice: Use straight quotes around the names, and save it as UTF-8 without a byte order mark.
- id: class-without-id
  find: ["None has type NoneType, but expected one of"]
  source: protobuf, as reported in github.com/datitran/raccoon_dataset/issues/2
  kind: data
  rules: [label-unknown, label-spelling]
  summary: The conversion script met a class that it has no id for
  advice: Add the class. Do not return 0 for it, which means background.
- id: class-too-high
  find: [exceeds nc=, exceeds dataset class count]
  unless: [ignoring corrupt]
  source: ultralytics 8.4.25 data/utils.py:239
  kind: data
  survivable: true
  rules: [label-unknown, class-count]
  summary: A label's class id is not below the number of classes
  advice: YOLO counts classes from 0.
- id: class-out-of-range
  find: ["t >= 0 && t < n_classes", "cur_target < n_classes", Encountered category_id=, Got an invalid category_id=, " is out of bounds."]
  pattern: 'n_classes` failed|category_id=-?\d|Target -?\d+ is out of bounds'
  source: pytorch/pytorch aten/src/ATen/native/cuda/Loss.cu, the nll_loss kernels. facebookresearch/detectron2 data/build.py, print_instances_class_histogram
  kind: data
  rules: [reference-dangling, label-unknown, class-count, loader-limit]
  summary: A class id is not among the model's classes
  advice: The model's number of classes must be above the largest id, and torchvision's R-CNNs count the background too.
- id: index-out-of-range
  find: [index out of range in self, is out of bounds for dimension]
  pattern: 'in self|index -?\d+ is out'
  source: torch's text, through transformers 5.17.0 loss/loss_for_object_detection.py:346
  generic: true
  survivable: true
  kind: data
  rules: [reference-dangling, label-unknown, class-count]
  summary: An index ran past a tensor, as happens when a class id is not below the model's number of classes
  advice: Check num_labels or num_classes against the largest id.
- id: ids-repeated
  find: [are not unique!]
  source: facebookresearch/detectron2 data/datasets/coco.py, load_coco_json
  kind: data
  rules: [id-duplicate]
  summary: Annotation ids are used twice
  advice: Give every annotation its own id.
- id: images-skipped
  find: [ignoring corrupt image, Ignoring corrupted image, non-normalized or out of bounds coordinate, columns each]
  source: ultralytics 8.4.25 data/utils.py:263
  kind: data
  warning: true
  rules: [coords-not-normalized, text-encoding, text-syntax, box-out-of-bounds, box-swapped, keypoint-out-of-bounds, keypoint-not-finite, keypoint-visibility, keypoint-count, box-not-finite, label-unknown, mask-invalid, field-type, field-missing, image-corrupt, image-format, image-too-small, file-malformed]
  summary: The trainer drops each image that has one bad label
  advice: Delete the trainer's .cache files once the labels are mended.
- id: images-unlabelled
  find: [images with no usable annotations]
  pattern: 'Removed (\d{1,15}) images with no usable annotations\. (\d{1,15}) images left'
  source: facebookresearch/detectron2 data/build.py, filter_images_with_only_crowd_annotations
  kind: data
  warning: true
  share: true
  rules: [reference-dangling, iscrowd-invalid, field-type, split-empty]
  summary: The trainer dropped a large share of the images, which have no object or only crowds
  advice: If they are meant as backgrounds, set DATALOADER.FILTER_EMPTY_ANNOTATIONS to False.

# DeepLabCut projects.
- id: dlc-negative-point
  find: ["!ssize.empty() in function"]
  source: OpenCV, as reported in github.com/DeepLabCut/DeepLabCut/issues/493
  kind: data
  rules: [keypoint-out-of-bounds, image-missing, image-corrupt]
  summary: An empty image was resized. An unreadable file does that, and so did a negative point before DeepLabCut 2.1.4
  advice: In DeepLabCut, create the training dataset again after any change.
- id: dlc-bodyparts
  find: [all the input array dimensions]
  pattern: 'concatenation axis must match exactly'
  source: "run: DeepLabCut 3.0.1"
  kind: data
  rules: [dlc-config-mismatch, dlc-predictions]
  summary: Arrays of different sizes were joined, as happens in DeepLabCut when config.yaml lists a body part that the labels lack
  advice: The body parts of the config and of the labels must agree letter for letter.
- id: dlc-labels-skipped
  find: [labeled by a different scorer, does not appear to have labeled data]
  source: as reported in github.com/DeepLabCut/DeepLabCut/issues/486
  kind: data
  warning: true
  rules: [dlc-config-mismatch, dlc-file-name, dlc-h5-missing]
  summary: DeepLabCut passed over a folder's labels
  advice: The scorer in config.yaml, in the file's name and in its header must be the same.

# The set-up.
- id: input-not-found
  find: [Did not find any input files matching the glob pattern]
  source: tensorflow/models research/object_detection/builders/dataset_builder.py, read_dataset
  kind: config
  rules: [config-path-missing, shard-spec-unsupported]
  summary: The config's input_path matches no file
  advice: Correct the path. Write shards as name-?????-of-00010, since name@10 is not expanded.
- id: input-not-found
  find: [PATH_TO_BE_CONFIGURED]
  pattern: 'NotFoundError|No such file|cannot find'
- id: dataset-not-found
  find: ["images not found, missing path", Error loading data from, No images found in]
  source: ultralytics 8.4.25 data/utils.py:472, and data/base.py:179 and 181
  survivable: true
  kind: config
  rules: [config-path-missing, split-empty, dataset-empty]
  summary: A path in data.yaml leads to no images
  advice: A relative `path:` starts at the working folder or at datasets_dir, and never at the file's own folder.
- id: data-yaml-invalid
  find: [are required in all data YAMLs, "'names' length ", dataset requires class indices, "'kpt_shape' in data.yaml missing", "must be equal to kpt_shape[0]", ":' key missing"]
  source: ultralytics 8.4.25 data/utils.py:432 to 439, nn/autobackend.py:54, data/dataset.py:106 and data/augment.py:2443
  kind: config
  rules: [field-missing, class-count, label-map-invalid, flip-index-invalid, field-type, keypoint-count, config-path-missing, file-malformed]
  summary: data.yaml lacks a key, or its keys disagree
  advice: The message names the key.
- id: half-precision
  find: [Attempting to unscale FP16 gradients, "at::Half without overflow", "c10::Half without overflow"]
  source: torch 2.10.0 amp/grad_scaler.py:261
  kind: config
  summary: Mixed precision met weights or a value that float16 cannot serve
  advice: Load the model in float32 and let autocast do the casting, or use bfloat16, or turn mixed precision off.
- id: batch-of-one
  find: [Expected more than 1 value per channel when training]
  source: torch 2.10.0 nn/functional.py:2807
  kind: config
  summary: Batch norm got a batch of one
  advice: Use a batch size of 2 or more and drop the last partial batch (drop_last=True), or freeze batch norm.
- id: out-of-memory
  find: [CUDA out of memory, "CUDA error: out of memory", HIP out of memory, MPS backend out of memory, CUBLAS_STATUS_ALLOC_FAILED, OOM when allocating tensor]
  source: ultralytics 8.4.25 engine/trainer.py:453, and the allocators of PyTorch and TensorFlow
  kind: config
  survivable: true
  summary: The device ran out of memory
  advice: Lower the batch size or the input size, and check that nothing else is using the GPU.
- id: gpu-unsupported
  find: [is not compatible with the current PyTorch installation, no kernel image is available for execution, invalid value for --gpu-architecture, Unsupported gpu architecture, Minimum and Maximum cuda capability supported]
  source: torch 2.10.0 cuda/__init__.py:258 and 322. The others are CUDA's, through pytorch/pytorch c10/cuda/CUDAException.cpp
  kind: environment
  survivable: true
  summary: This build of the framework has no code for this GPU
  advice: Install a build whose CUDA version supports the GPU, and compile extensions such as detectron2 and mmcv again.

# The job was ended from outside.
- id: time-limit
  find: [DUE TO TIME LIMIT, DUE TO PREEMPTION, DUE TO NODE FAILURE]
  source: Slurm's slurmstepd, "*** %s ON %s CANCELLED AT %s DUE TO TIME LIMIT ***"
  survivable: true
  kind: environment
  summary: The scheduler ended the job
  advice: Resume from the last checkpoint, and ask for more time if the limit was reached.
- id: host-memory
  find: [oom-kill event, oom_kill event, OOM Killed, OOMKilled, Exceeded job memory limit, "Out of memory: Kill", "DefaultCPUAllocator: can't allocate", "DefaultCPUAllocator: not enough", MemoryError, paging file is too small, Cannot allocate memory]
  unless: [OutOfMemoryError, "except "]
  source: SchedMD/slurm src/plugins/task/cgroup/task_cgroup_memory.c. torch 2.10.0 libc10, compiled. numpy 2.5.4 _core/_exceptions.py:161
  survivable: true
  kind: environment
  summary: The job ran out of memory (RAM, not the GPU's)
  advice: Use fewer loader workers or a smaller batch, turn image caching off, or ask for more memory (--mem in Slurm).
- id: shared-memory
  find: [insufficient shared memory, "killed by signal: Bus error", out of shared memory, unable to write to file </torch_]
  source: pytorch/pytorch torch/csrc/DataLoader.cpp, handler_SIGBUS and THPModule_errorIfAnyWorkerFails
  survivable: true
  kind: environment
  summary: The loader's workers ran out of shared memory
  advice: Start the container with --shm-size=8g or --ipc=host, or use fewer workers.
- id: disk-full
  find: [No space left on device, Disk quota exceeded]
  source: the C library's texts for ENOSPC and EDQUOT
  survivable: true
  fallback: true
  kind: environment
  summary: A disk is full
  advice: Make room where checkpoints and caches are written, and resume from the last whole checkpoint.

# Symptoms.
- id: device-assert
  find: [device-side assert triggered]
  source: CUDA's text, through pytorch/pytorch c10/cuda/CUDAException.cpp
  fallback: true
  kind: data
  rules: [reference-dangling, label-unknown, class-count]
  summary: A GPU kernel met an index out of range, most often a class id that is not below the model's number of classes
  advice: >-
    Check num_classes against the largest id. The traceback points past the fault: run on the CPU, or with
    CUDA_LAUNCH_BLOCKING=1, to see the real place.
- id: job-cancelled
  find: [" CANCELLED AT "]
  pattern: 'JOB \S+ (?:ON \S+ )?CANCELLED AT'
  source: Slurm's slurmstepd, "*** %s ON %s CANCELLED AT %s ***"
  survivable: true
  fallback: true
  aftermath: true
  kind: environment
  summary: The job was cancelled
  advice: "`sacct -j JOB -o State%30` shows by whom. Resume from the last checkpoint."
- id: killed
  find: [Killed]
  pattern: '(?:^ *|[^ :])Killed *$|line \d+: +\d+ Killed|zsh: killed|killed by signal: Killed|task \d+: Killed'
  source: the shell's word for SIGKILL. pytorch/pytorch torch/csrc/DataLoader.cpp, THPModule_errorIfAnyWorkerFails
  survivable: true
  fallback: true
  kind: environment
  summary: The process was killed, which is what the kernel does when the machine runs out of memory (RAM)
  advice: >-
    `dmesg -T | grep -i "killed process"` confirms it. Use fewer loader workers or a smaller batch, and turn image
    caching off.
- id: killed
  find: [Signal 9 (SIGKILL), "exitcode  : -9", "(exitcode: -9)", "died with <Signals.SIGKILL", exited with code 137]
  source: torch 2.10.0 distributed/elastic/multiprocessing/errors/__init__.py:142 and 188. Python 3.12 subprocess.py:142
- id: crashed-on-a-box
  find: [Segmentation fault]
  source: "run: torchvision 0.25.0, whose R-CNNs crash on the CPU"
  generic: true
  survivable: true
  fallback: true
  kind: data
  rules: [box-not-finite]
  summary: Native code crashed, as torchvision's R-CNNs do on a box that is NaN or infinite
  advice: If no box is, suspect an extension that was compiled for another PyTorch; python -X faulthandler shows where.
- id: worker-died
  find: [") exited unexpectedly"]
  source: torch 2.10.0 utils/data/dataloader.py:1324
  survivable: true
  fallback: true
  kind: environment
  summary: A loader's worker died without a word, as it does when memory or shared memory runs out
  advice: Train with num_workers=0 to see the real error. In a container, raise --shm-size.
- id: dlc-dataset-not-made
  find: [in format_training_data]
  source: a frame of the traceback in github.com/DeepLabCut/DeepLabCut/issues/3319
  survivable: true
  fallback: true
  kind: data
  rules: [dlc-predictions, dlc-config-mismatch, keypoint-not-finite, image-missing, image-corrupt]
  summary: DeepLabCut failed on a frame's labels as it made the training dataset
  advice: Refined machine labels can leave a likelihood column among them, which older versions cannot read.
- id: collective-timeout
  find: [Watchdog caught collective operation timeout]
  source: pytorch/pytorch torch/csrc/distributed/c10d/ProcessGroupNCCL.cpp, checkTimeout
  survivable: true
  fallback: true
  aftermath: true
  kind: environment
  summary: One process of a distributed run stopped answering, and the others gave up
  advice: >-
    Read each rank's own log for the first error. Check that every rank takes the same number of steps, and run with
    NCCL_DEBUG=INFO.
- id: bus-error
  find: [Bus error, (SIGBUS)]
  pattern: 'Bus error(?: +\(core dumped\)| *$)|\d Bus error|zsh: bus error|Fatal Python error: Bus|\(SIGBUS\)'
  source: the shell's word for SIGBUS. torch 2.10.0 distributed/elastic/multiprocessing/errors/__init__.py:142
  survivable: true
  fallback: true
  aftermath: true
  kind: environment
  summary: The process died of a bus error, as it does when shared memory runs out or a mapped file is cut short
  advice: Start the container with --shm-size=8g or --ipc=host, or use fewer workers. Check the disk that holds the data.
- id: aborted
  find: [Aborted, Illegal instruction, (core dumped), terminate called, (SIGABRT), (SIGILL), (SIGFPE), (SIGSEGV)]
  pattern: '(?:^ *|[^ :])(?:Aborted|Illegal instruction) *$|(?:line \d+: +\d+|task \d+:|Fatal Python error:) (?:Aborted|Illegal)|\(core dumped\)|terminate called (?:after|without)|Signal \d+ \(SIG'
  unless: [Segmentation fault]
  source: the shell's words for these signals. torch 2.10.0 distributed/elastic/multiprocessing/errors/__init__.py:142
  survivable: true
  fallback: true
  aftermath: true
  kind: environment
  summary: Native code ended the process
  advice: The lines before it may say why, and python -X faulthandler shows where. Suspect a library that was built for another PyTorch, CUDA or processor.
- id: terminated
  find: [Terminated, Hangup, " CANCELLED AT ", (SIGTERM), (SIGHUP), "got signal: "]
  pattern: '(?:^ *|[^ :])(?:Terminated|Hangup) *$|(?:line \d+: +\d+|task \d+:) (?:Terminated|Hangup)|zsh: terminated|STEP \S+ (?:ON \S+ )?CANCELLED AT|Signal \d+ \(SIG|got signal: (?:1|15)\b'
  source: the shell's words for SIGTERM and SIGHUP. Slurm's slurmstepd. torch 2.10.0 distributed/elastic/multiprocessing/errors/__init__.py:142
  survivable: true
  fallback: true
  aftermath: true
  kind: environment
  summary: The process was told to end, by a person, a scheduler or a closed terminal
  advice: Resume from the last checkpoint. Over SSH, train under tmux or nohup.
