"""Sharded records whose faults no single shard shows."""

import random

from datasets import broken_images, example, features_of, framed, healthy_images

LABEL_MAP = "item { id: 1 name: 'cat' }\nitem { id: 2 name: 'dog' }\n"
PIPELINE = """model { ssd {
  num_classes: 2
  image_resizer { fixed_shape_resizer { height: 300 width: 300 } }
  feature_extractor { type: "ssd_mobilenet_v2_keras" }
  anchor_generator { ssd_anchor_generator { aspect_ratios: [1.0, 2.0, 0.5] } }
} }
train_config { max_number_of_boxes: 3 }
train_input_reader {
  label_map_path: "label_map.pbtxt"
  tf_record_input_reader { input_path: "train.record-*" }
}
eval_input_reader {
  label_map_path: "label_map.pbtxt"
  tf_record_input_reader { input_path: "val.record-*" }
}
"""
IMAGES_IN_SHARD = 4


def shard_name(stem, number, count):
    return f"{stem}.record-{number:05}-of-{count:05}"


def examples(count, first=0, broken=(), divide=True):
    """The features of each record of each shard. No two have the same name or picture."""
    shards = []
    for number in range(count):
        make = broken_images if number in broken else healthy_images
        shard = []
        for i, image in enumerate(make(first + number, IMAGES_IN_SHARD)):
            serial = (first + number) * IMAGES_IN_SHARD + i
            image.name = f"img{serial:05}.png"
            shard.append(features_of(image, serial, divide))
        shards.append(shard)
    return shards


def files_of(stem, shards):
    return {
        shard_name(stem, number, len(shards)): b"".join(framed(example(features)) for features in shard)
        for number, shard in enumerate(shards)
    }


def train_and_val(train=6, val=2, broken=(0, 3)):
    """Besides the boxes of the `broken` training shards:

    - the last training shard repeats a picture of the first;
    - the last validation shard has a picture of the second training shard.
    """
    training, validation = examples(train, broken=broken), examples(val, first=train)
    training[-1][2]["image/encoded"] = training[0][1]["image/encoded"]
    validation[-1][3]["image/encoded"] = training[1][0]["image/encoded"]
    return {
        **files_of("train", training),
        **files_of("val", validation),
        "label_map.pbtxt": LABEL_MAP.encode(),
    }


def with_keypoints(count=5):
    """One animal an image, its four points in a row. In the last shard, one tail has strayed."""
    rng = random.Random(1)
    shards = examples(count)
    for features in (features for shard in shards for features in shard):
        for key in [key for key in features if key.startswith("image/object/")]:
            features[key] = features[key][:1]
        x, y = rng.uniform(0.1, 0.2), rng.uniform(0.1, 0.2)
        features["image/object/keypoint/x"] = [x + 0.05 * k for k in range(4)]
        features["image/object/keypoint/y"] = [y + rng.uniform(0, 0.01) for _ in range(4)]
        features["image/object/keypoint/visibility"] = [2] * 4
        features["image/object/keypoint/text"] = ["nose", "ear", "hip", "tail"]
    stray = shards[-1][1]
    stray["image/object/keypoint/x"][3] = stray["image/object/keypoint/y"][3] = 0.95
    return files_of("pose", shards)
