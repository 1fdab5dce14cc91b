"""Reads the name of a record file from each line of input, and answers with what TensorFlow makes of it.

It is a process of its own, with capped memory, because TensorFlow trusts lengths and image sizes.
"""

import json
import resource
import sys

import tensorflow as tf

OBJECT = "image/object/"
# What the Object Detection API's decoder asks for.
FEATURES = {
    **{
        f"image/{key}": tf.io.FixedLenFeature((), tf.string, "")
        for key in ("encoded", "format", "filename", "source_id", "key/sha256")
    },
    **{f"image/{key}": tf.io.FixedLenFeature((), tf.int64, 1) for key in ("width", "height")},
    **{
        OBJECT + key: tf.io.VarLenFeature(tf.float32)
        for key in ("bbox/xmin", "bbox/ymin", "bbox/xmax", "bbox/ymax", "area", "weight")
    },
    **{
        OBJECT + key: tf.io.VarLenFeature(tf.int64)
        for key in ("class/label", "is_crowd", "difficult", "group_of")
    },
    OBJECT + "class/text": tf.io.VarLenFeature(tf.string),
}


@tf.function(input_signature=[tf.TensorSpec((), tf.string)], autograph=False)
def decode(record):
    parsed = tf.io.parse_single_example(record, FEATURES)
    corners = [parsed[f"{OBJECT}bbox/{name}"].values for name in ("ymin", "xmin", "ymax", "xmax")]
    return tf.stack(corners), tf.io.decode_image(parsed["image/encoded"], channels=3)


def refusal(path):
    try:
        for record in tf.compat.v1.io.tf_record_iterator(path, "GZIP" if path.endswith(".gz") else ""):
            decode(tf.constant(record))
    # The second is raised for a message that quotes damaged bytes.
    except (tf.errors.OpError, UnicodeDecodeError) as error:
        return " ".join(str(error).split())[-200:]
    return None


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    for line in sys.stdin:
        print(json.dumps(refusal(line.rstrip("\n"))), flush=True)
