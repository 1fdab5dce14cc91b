"""Real TensorFlow writes records, reads what `fix` makes of them, and sees only the named changes."""

import copy

import tensorflow as tf
from support import CliTest, png

OBJECT = "image/object/"


def features(number):
    """A healthy box, a swapped one, one that sticks out and one that is NaN. The numbers are exact floats."""
    return {
        "image/encoded": [png(64, 64, number)],
        "image/width": [64],
        "image/height": [64],
        "our/own/key": [-(2**40), number],
        OBJECT + "bbox/xmin": [0.125, 0.75, 0.5, float("nan")],
        OBJECT + "bbox/xmax": [0.625, 0.25, 1.25, 0.5],
        OBJECT + "bbox/ymin": [0.125, 0.25, 0.375, 0.5],
        OBJECT + "bbox/ymax": [0.5, 0.625, 0.75, 0.875],
        OBJECT + "class/label": [1, 2, 1, 2],
        OBJECT + "class/text": [b"cat", b"dog", b"cat", b"dog"],
        OBJECT + "our/pairs": [1, 1, 2, 2, 3, 3, 4, 4],
    }


def serialised(record):
    message = tf.train.Example()
    for key, values in record.items():
        kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
        getattr(message.features.feature[key], kind).value.extend(values)
    return message.SerializeToString()


def comparable(record):
    """As text, in which NaN equals NaN."""
    return {key: repr(list(values)) for key, values in record.items()}


def swap(record):
    record[OBJECT + "bbox/xmin"][1], record[OBJECT + "bbox/xmax"][1] = 0.25, 0.75


def clip(record):
    record[OBJECT + "bbox/xmax"][2] = 1.0


def drop_last(record):
    for key, values in record.items():
        if key.startswith(OBJECT):
            del values[len(values) * 3 // 4 :]


class TensorFlow(CliTest):
    def store(self, name, records, compression=""):
        with tf.io.TFRecordWriter(str(self.dir / name), compression) as writer:
            for record in records:
                writer.write(serialised(record))

    def assert_holds(self, name, expected, compression=""):
        found = []
        for raw in tf.data.TFRecordDataset(str(self.dir / name), compression):
            stored = tf.train.Example.FromString(raw.numpy()).features.feature
            record = {key: getattr(f, f.WhichOneof("kind")).value for key, f in stored.items()}
            # Trainers use this parser, which is not protobuf's.
            types = {"bytes_list": tf.string, "float_list": tf.float32, "int64_list": tf.int64}
            spec = {key: tf.io.VarLenFeature(types[f.WhichOneof("kind")]) for key, f in stored.items()}
            parsed = {k: v.values.numpy().tolist() for k, v in tf.io.parse_single_example(raw, spec).items()}
            self.assertEqual(comparable(parsed), comparable(record))
            found.append(comparable(record))
        self.assertEqual(found, [comparable(record) for record in expected])

    def test_each_flag_changes_only_what_it_names(self):
        cases = {"--swap-coords": [swap], "--clip": [clip], "--drop-invalid": [drop_last]}
        for compression in ("", "GZIP", "ZLIB"):
            self.store("in.record", [features(0), features(1)], compression)
            for flag, changes in {**cases, "--all": [swap, clip, drop_last]}.items():
                with self.subTest(compression=compression, flag=flag):
                    self.cli("fix", "in.record", flag, "-o", "out.record", "--force")
                    expected = [features(0), features(1)]
                    for change in changes:
                        for record in expected:
                            change(record)
                    self.assert_holds("out.record", expected, compression)

    def test_a_shard_set(self):
        broken, healthy = features(0), features(1)
        for change in (swap, clip, drop_last):
            change(healthy)
        self.store("a-00000-of-00002", [broken])
        self.store("a-00001-of-00002", [healthy])
        self.cli("fix", "a@2", "--swap-coords")
        swap(broken)
        self.assert_holds("a.fixed/a-00000-of-00002", [broken])
        self.assert_holds("a.fixed/a-00001-of-00002", [healthy])

    def test_pixels_become_fractions(self):
        expected = [features(number) for number in range(5)]
        for record in expected:
            for change in (swap, clip, drop_last):
                change(record)
        in_pixels = copy.deepcopy(expected)
        for record in in_pixels:
            record.update({key: [64 * v for v in values] for key, values in record.items() if "bbox" in key})
        self.store("a.record", in_pixels)
        self.cli("fix", "a.record", "--normalize", status=0)
        self.assert_holds("a.fixed.record", expected)

    def test_a_damaged_record_stays_unreadable_until_it_is_dropped(self):
        self.store("a.record", [features(0), features(1)])
        self.write("a.record", (self.dir / "a.record").read_bytes()[:-9])
        self.cli("fix", "a.record", "--in-place", status=1)
        with self.assertRaises(tf.errors.DataLossError):
            list(tf.data.TFRecordDataset(str(self.dir / "a.record")))
        self.cli("fix", "a.record", "--in-place", "--drop-invalid", status=0)
        expected = features(0)
        for change in (swap, clip, drop_last):
            change(expected)
        self.assert_holds("a.record", [expected])
