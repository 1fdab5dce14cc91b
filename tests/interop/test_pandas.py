"""Real pandas writes DeepLabCut projects, and reads what `fix` makes of them."""

import itertools
import json
import shutil
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import tables
from support import BINARY, DATA, png

LABELS = "labeled-data/vid/CollectedData_lab"
PARTS = ["nose", "öra 耳", "tail"]
KEY = "df_with_missing"


def run(*args):
    command = [BINARY, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def labels(names, three_levels=False):
    columns = pd.MultiIndex.from_product(
        [["lab"], PARTS, ["x", "y"]], names=["scorer", "bodyparts", "coords"]
    )
    paths = [("labeled-data", "vid", name) for name in names]
    index = pd.MultiIndex.from_tuples(paths) if three_levels else ["/".join(path) for path in paths]
    values = np.random.default_rng(len(names)).uniform(10, 90, (len(names), len(columns)))
    return pd.DataFrame(values, index=index, columns=columns)


def cleared(frame):
    """Both cells of a point are empty unless both are finite."""
    values = frame.to_numpy(dtype=float, copy=True).reshape(len(frame), -1, 2)
    values[~np.isfinite(values).all(axis=2)] = np.nan
    return pd.DataFrame(values.reshape(len(frame), -1), index=frame.index, columns=frame.columns)


class PandasTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.numbers = itertools.count()

    def project(self, frame, **options):
        """Returns the path of the .h5, which has its CSV and its frames beside it."""
        h5 = self.scratch / str(next(self.numbers)) / f"{LABELS}.h5"
        h5.parent.mkdir(parents=True)
        frame.to_hdf(h5, key=KEY, **options)
        frame.to_csv(h5.with_suffix(".csv"))
        for number, path in enumerate(frame.index):
            name = path[-1] if isinstance(path, tuple) else Path(path).name
            (h5.parent / name).write_bytes(png(100, 100 + number))
        return h5

    def stored_forms(self):
        forms = [("fixed", False), ("fixed", True), ("table", False)]
        for (layout, three_levels), level in itertools.product(forms, (0, 5)):
            yield labels(["a.png", "b.png", "c.png"], three_levels), {"format": layout, "complevel": level}

    def fix(self, *args):
        done = run("fix", *args)
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout)

    def findings(self, path):
        done = run("lint", path, "--format", "json")
        self.assertEqual(done.stderr, "")
        return {finding["rule"]: finding for finding in json.loads(done.stdout)["findings"]}

    def assert_holds(self, h5, expected):
        pd.testing.assert_frame_equal(pd.read_hdf(h5), expected, check_dtype=False, check_exact=True)

    def test_only_the_broken_points_are_cleared(self):
        sources = sorted(DATA.glob("dlc/*-*"))
        self.assertEqual(len(sources), 8)
        for source, named in itertools.product(sources, ("csv", "h5")):
            with self.subTest(source=source.name, named=named):
                root = shutil.copytree(source, self.scratch / f"{source.name}-{named}")
                self.fix(root / f"{LABELS}.{named}", "--clear-keypoints")
                expected = cleared(pd.read_hdf(root / f"{LABELS}.h5"))
                self.assert_holds(root / f"{LABELS}.fixed.h5", expected)
                csv = pd.read_csv(
                    root / f"{LABELS}.fixed.csv",
                    header=list(range(expected.columns.nlevels)),
                    index_col=list(range(expected.index.nlevels)),
                )
                np.testing.assert_array_equal(csv.to_numpy(dtype=float), expected.to_numpy())

    def test_other_types_and_nodes_survive(self):
        for (frame, options), dtype in itertools.product(self.stored_forms(), ("int64", "uint8", "float32")):
            with self.subTest(dtype=dtype, **options):
                mixed = frame.astype({frame.columns[0]: dtype, frame.columns[4]: "int16"})
                mixed.iloc[1, 1] = np.inf
                h5 = self.project(mixed, **options)
                with tables.open_file(h5, "a") as file:
                    file.create_array("/", "extra", [1, 2, 3])
                self.fix(h5, "--in-place")
                self.assert_holds(h5, cleared(mixed))
                self.assertEqual(pd.read_hdf(h5).dtypes.iloc[4], "int16")
                with tables.open_file(h5) as file:
                    self.assertEqual(list(file.root.extra.read()), [1, 2, 3])

    def test_rows_of_deleted_and_corrupt_frames_are_removed(self):
        for frame, options in self.stored_forms():
            with self.subTest(**options):
                h5 = self.project(frame, **options)
                (h5.parent / "a.png").unlink()
                (h5.parent / "c.png").write_bytes(b"")
                self.assertLessEqual({"image-missing", "image-corrupt"}, self.findings(h5).keys())
                self.fix(h5, "--in-place", "--drop", "image-missing,image-corrupt", "--force")
                self.assert_holds(h5, frame.iloc[[1]])

    def test_points_outside_the_frame_are_emptied_only_on_request(self):
        frame = labels(["a.png", "b.png"])
        frame.iloc[0, 0], frame.iloc[1, 2] = -40, 100
        h5 = self.project(frame)
        self.fix(h5, "--in-place", "--all", "--fail-on", "never")
        self.assert_holds(h5, frame)
        self.fix(h5, "--in-place", "--drop", "keypoint-out-of-bounds", "--force")
        frame.iloc[0, 0:2] = frame.iloc[1, 2:4] = np.nan
        self.assert_holds(h5, frame)

    def test_the_h5_takes_the_rows_of_its_csv(self):
        for frame, options in self.stored_forms():
            with self.subTest(**options):
                h5 = self.project(frame, **options)
                names = ["c.png", *(f"a longer name {i}.png" for i in range(200))]
                newer = labels(names, frame.index.nlevels == 3)
                newer.to_csv(h5.with_suffix(".csv"))
                self.fix(
                    h5,
                    "--in-place",
                    "--sync-from",
                    "csv",
                    "--image-check",
                    "none",
                    "--ignore",
                    "image-missing",
                )
                self.assert_holds(h5, newer)

    def test_a_point_outside_the_frame_in_the_h5_alone_is_reported(self):
        frame = labels(["a.png"])
        h5 = self.project(frame)
        frame.iloc[0, 0] = 500
        frame.to_hdf(h5, key=KEY, mode="w")
        self.assertEqual(self.findings(h5)["keypoint-out-of-bounds"]["file"], str(h5))

    def test_a_frame_with_no_rows_is_empty_and_not_damaged(self):
        h5 = self.project(labels(["a.png"]).iloc[:0])
        self.assertEqual(self.findings(h5).keys(), {"dataset-empty"})

    def test_files_that_hold_no_plain_labels_are_findings(self):
        frame = labels(["a.png", "b.png"])

        def linked(h5):
            other = self.project(frame)
            with tables.open_file(h5, "a") as file:
                file.remove_node(f"/{KEY}/block0_values")
                file.create_external_link(f"/{KEY}", "block0_values", f"{other}:/{KEY}/block0_values")

        causes = {
            "several tables": lambda h5: frame.to_hdf(h5, key="second"),
            "never unpickled": lambda h5: frame.astype(object).to_hdf(h5, key=KEY, mode="w"),
            "filter": lambda h5: frame.to_hdf(h5, key=KEY, mode="w", complib="blosc", complevel=5),
            "not named by scorer": lambda h5: pd.DataFrame({"a": [1.0]}).to_hdf(h5, key=KEY, mode="w"),
            "block0_values": linked,
        }
        for cause, spoil in causes.items():
            with self.subTest(cause), warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
                h5 = self.project(frame)
                spoil(h5)
                self.assertIn(cause, self.findings(h5)["file-malformed"]["message"])
