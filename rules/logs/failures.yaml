# Failures that a line of the log names outright. clues.yaml explains find, pattern and unless.
#
#   kind        data, environment, optimizer or config; without one, the entry only adds a way to find its id
#   rules       the findings that would bear it out, whole-dataset causes first
#   survivable  it is no failure if finite losses follow
#   warning     training goes on without some data, so it explains no other failure

# Boxes.
- id: box-reversed
  find: ["assertion failed: [["]
  pattern: 'assertion failed: \[\[[-\d.e]+\][^ ]* \[\[[-\d.e]+\]'
  kind: data
  rules: [coords-wrong-convention, box-swapped]
  summary: A box's minimum is greater than its maximum
  advice: The numbers in the message are only the image's first boxes, so the bad one may not be among them.
- id: box-without-area
  find: [bounding boxes should have positive height and width, x_max is less than or equal to x_min, y_max is less than or equal to y_min]
  kind: data
  rules: [coords-wrong-convention, box-swapped, box-empty]
  summary: A box is swapped or has no area
  advice: Check too that the loader passes corners, not x, y, width and height.
- id: box-outside
  find: [maximum box coordinate value is larger than]
  kind: data
  rules: [coords-not-normalized, size-transposed, box-out-of-bounds, box-not-finite]
  summary: A box coordinate is far outside the image, or is not a number
  advice: Coordinates must be fractions from 0 to 1. A flip turns a negative one into one above 1.
- id: box-nan-in-crop
  find: [All bounding box coordinates must be in]
  kind: data
  rules: [coords-not-normalized, box-not-finite, box-out-of-bounds]
  summary: A random crop met a box coordinate that is NaN or outside the image
  advice: Coordinates must be fractions from 0 to 1.
- id: box-negative-size
  find: [invalid value encountered in log, invalid value encountered in sqrt]
  pattern: '(?:bbox_transform|yolo[\w\\/]*data|yolo[\w\\/]*train)\.py'
  kind: data
  rules: [box-swapped, box-out-of-bounds]
  summary: The loader met a box with a negative size
  advice: >-
    py-faster-rcnn also gets one from a VOC coordinate of 0, since it subtracts 1 and wraps around. Delete the
    loader's cache after any change.

# Keypoints.
- id: keypoint-outside
  find: [maximum keypoint coordinate value is larger than]
  kind: data
  rules: [keypoint-not-finite, keypoint-out-of-bounds]
  summary: A keypoint is infinite or outside the image
  advice: Keypoints in a TFRecord must be fractions from 0 to 1.
- id: label-nan
  find: [cannot convert float NaN to integer]
  kind: data
  rules: [keypoint-not-finite, box-not-finite]
  summary: A NaN was used as a position, as happens with a labelled point or box that is NaN
  advice: Look at the traceback to see that it came from loading or encoding the labels.
- id: keypoint-number
  find: ["points, but metadata contains"]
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
  kind: data
  rules: [list-length-mismatch, field-missing]
  summary: A record's four coordinate lists differ in length
  advice: The message counts them in the order ymin, xmin, ymax, xmax.
- id: labels-too-few
  find: ["is not in [0, "]
  pattern: 'indices\[\d+\] = \d+ is not in \[0, \d+\)'
  kind: data
  rules: [list-length-mismatch, field-missing]
  summary: An index ran past a list, as happens when a record has fewer classes or weights than boxes
  advice: The exporter must write one class for each box.
- id: labels-and-boxes
  find: [Condition x == y did not hold element-wise, Groundtruth boxes and labels have incompatible shapes]
  kind: data
  rules: [list-length-mismatch, field-missing]
  summary: Two shapes differ, as happens when a record's classes and boxes differ in number
  advice: The exporter must write one class for each box.
- id: list-does-not-divide
  find: [but the requested shape requires a multiple of]
  kind: data
  rules: [list-length-mismatch, keypoint-count]
  summary: A list cannot be shared among the objects, as happens with too few flags or keypoints
  advice: Each per-object list must be empty or complete, and num_keypoints must be the record's.
- id: feature-type
  find: [Data types don't match, Can't parse serialized Example]
  kind: data
  rules: [field-type]
  summary: A feature of a record has the wrong type or number of values
  advice: The message names the key. For masks stored as PNG, set mask_type to PNG_MASKS.
- id: record-unreadable
  find: [corrupted record at]
  kind: data
  rules: [record-compressed, record-corrupt, record-truncated, file-malformed]
  summary: An input file is damaged, is compressed or is not a TFRecord
  advice: >-
    At offset 0, check that input_path names a record and that it is not compressed. Further in, copy or
    generate the file again.
- id: record-cut
  find: [truncated record at]
  kind: data
  rules: [record-truncated, record-corrupt]
  summary: A TFRecord ends in the middle of a record
  advice: To get the lost records back, copy or generate the file again, and close its writer.
- id: not-an-example
  find: [Could not parse example input]
  kind: data
  rules: [record-corrupt, file-malformed]
  summary: A record does not hold a tf.Example
  advice: Check that the exporter writes example.SerializeToString().
- id: not-utf8
  find: [codec can't decode byte]
  kind: data
  survivable: true
  rules: [record-corrupt, file-malformed, label-map-invalid, config-path-missing]
  summary: Something that was read as text is not UTF-8
  advice: >-
    The traceback shows which file. In TensorFlow this can also hide the message of a record that is not a
    tf.Example.

# Images.
- id: image-absent
  find: [Input is empty.]
  kind: data
  rules: [record-layout, image-missing, field-missing]
  summary: A record has no image under image/encoded
  advice: Export again with the images included.
- id: image-kind
  find: [Unknown image file format, Unable to decode bytes as JPEG, got unknown format starting with]
  kind: data
  rules: [image-format, image-corrupt]
  summary: An image is of a kind that TensorFlow cannot decode
  advice: To keep such an image, encode it again as JPEG or PNG. Renaming it does nothing.
- id: image-damaged
  find: [Invalid JPEG data, Invalid PNG data, UnidentifiedImageError, image file is truncated]
  kind: data
  survivable: true
  rules: [image-corrupt, image-format]
  summary: An image is damaged
  advice: Damage in the middle of a file shows only with --image-check decode.
- id: image-gif
  find: ["input must be 4-dimensional[1,1,", "Input shape axis 0 must equal 4, got shape [5]"]
  kind: data
  rules: [image-format]
  summary: An image has one dimension too many, as a GIF has
  advice: To keep such an image, encode it again as JPEG or PNG.
- id: image-file-missing
  find: [No such file, Image Not Found]
  pattern: '(?:FileNotFoundError|AssertionError).*\.(?:png|jpe?g|PNG|JPE?G|bmp|tiff?)\b'
  kind: data
  survivable: true
  rules: [image-missing]
  summary: An image that the labels name is not there
  advice: If every image is missing, the path to them is wrong.
- id: image-size
  find: [SizeMismatchError, Mismatched image shape]
  kind: data
  rules: [size-transposed, image-size-mismatch, image-exif-rotated, image-size-invalid]
  summary: An image does not have the size that its annotation declares
  advice: If width and height are exchanged, look for an EXIF rotation.
- id: divided-by-zero
  find: ["ZeroDivisionError: float division by zero"]
  kind: data
  survivable: true
  rules: [image-size-invalid, box-empty]
  summary: Something was divided by zero, as happens with an image size or a box side of 0
  advice: Look at the traceback to see that it came from loading the labels.
- id: anchors-pruned
  find: [Reduction axis 1 is empty in shape]
  kind: data
  rules: [image-no-anchor]
  summary: No Faster R-CNN anchor fits inside an image, as happens with a very elongated one
  advice: Set clip_anchors_to_image to true. Linting finds the image only with --pipeline or --model.

# Classes and ids.
- id: label-map-ids
  find: [Label map id 0 is reserved, Label map ids should be]
  kind: config
  rules: [label-map-invalid]
  summary: The label map has an id below 1
  advice: Count the ids from 1, in the label map and in the records.
- id: label-map-syntax
  find: ["TypeError: expected bytes, str found", StringIntLabelMapItem" has no field]
  kind: config
  rules: [label-map-invalid]
  summary: The label map did not parse, if the traceback passes through label_map_util.py
  advice: Use straight quotes around the names, and save it as UTF-8 without a byte order mark.
- id: class-without-id
  find: ["None has type NoneType, but expected one of"]
  kind: data
  rules: [label-unknown, label-spelling]
  summary: The conversion script met a class that it has no id for
  advice: Add the class. Do not return 0 for it, which means background.
- id: class-too-high
  find: [exceeds nc=, exceeds dataset class count]
  kind: data
  survivable: true
  rules: [label-unknown, class-count]
  summary: A label's class id is not below the number of classes
  advice: YOLO counts classes from 0.
- id: ids-repeated
  find: [are not unique!]
  kind: data
  rules: [id-duplicate]
  summary: Annotation ids are used twice
  advice: Give every annotation its own id.
- id: images-skipped
  find: [ignoring corrupt image, Ignoring corrupted image, non-normalized or out of bounds coordinate, columns each]
  kind: data
  warning: true
  rules: [coords-not-normalized, box-out-of-bounds, keypoint-out-of-bounds, keypoint-count, box-not-finite, label-unknown, image-corrupt, file-malformed]
  summary: The trainer drops each image that has one bad label
  advice: Delete the trainer's .cache files once the labels are mended.

# DeepLabCut projects.
- id: dlc-negative-point
  find: ["!ssize.empty() in function"]
  kind: data
  rules: [keypoint-out-of-bounds, image-missing, image-corrupt]
  summary: An empty image was resized. An unreadable file does that, and so did a negative point before DeepLabCut 2.1.4
  advice: In DeepLabCut, create the training dataset again after any change.
- id: dlc-bodyparts
  find: [all the input array dimensions]
  pattern: 'concatenation axis must match exactly'
  kind: data
  rules: [dlc-config-mismatch]
  summary: Arrays of different sizes were joined, as happens in DeepLabCut when config.yaml lists a body part that the labels lack
  advice: The body parts of the config and of the labels must agree letter for letter.
- id: dlc-labels-skipped
  find: [labeled by a different scorer, does not appear to have labeled data]
  kind: data
  warning: true
  rules: [dlc-config-mismatch, dlc-file-name, dlc-h5-missing]
  summary: DeepLabCut passed over a folder's labels
  advice: The scorer in config.yaml, in the file's name and in its header must be the same.

# The set-up.
- id: input-not-found
  find: [Did not find any input files matching the glob pattern]
  kind: config
  rules: [config-path-missing, shard-spec-unsupported]
  summary: The config's input_path matches no file
  advice: Correct the path. Write shards as name-?????-of-00010, since name@10 is not expanded.
- id: input-not-found
  find: [PATH_TO_BE_CONFIGURED]
  pattern: 'NotFoundError|No such file|cannot find'
- id: batch-of-one
  find: [Expected more than 1 value per channel when training]
  kind: config
  summary: Batch norm got a batch of one
  advice: Use a batch size of 2 or more and drop the last partial batch (drop_last=True), or freeze batch norm.
- id: out-of-memory
  find: [CUDA out of memory, OOM when allocating tensor]
  kind: config
  survivable: true
  summary: The device ran out of memory
  advice: Lower the batch size or the input size, and check that nothing else is using the GPU.
- id: gpu-unsupported
  find: [is not compatible with the current PyTorch installation, no kernel image is available for execution]
  kind: environment
  survivable: true
  summary: This build of the framework has no code for this GPU
  advice: Install a build whose CUDA version supports the GPU. A newer GPU needs a newer CUDA.
