"""URLs without a cluster. The reference is the same command on a local copy."""

import functools
import json
import os
import random
import re
import shlex
import sys
import uuid
import zipfile

import dsvalidate
from datasets import broken_images, with_pictures, write_dataset, yolo_text
from services import HOST, running_s3
from shards import train_and_val
from support import SAMPLES, CliTest, tree
from web_server import serving

READER = json.dumps({"key": "reader", "secret": "reader-secret"})
YAML = "train: {}\nval: {}\nnames: [cat, dog]\n"


def pictured(seed, count):
    return with_pictures(broken_images(seed, count=count), first=1000 * seed)


class StorageTest(CliTest):
    """self.root in S3 stands for self.dir, once upload() has run."""

    def setUp(self):
        super().setUp()
        _, self.s3 = running_s3()
        os.environ["DSVALIDATE_PYTHON"] = sys.executable
        self.root = f"s3://records/{uuid.uuid4().hex}"

    def upload(self):
        self.s3.pipe({f"{self.root}/{name}": content for name, content in tree(self.dir).items()})

    def assert_as_local(self, root, paths, *flags, command="lint", remarks=True):
        """Returns the report on the URLs. It runs elsewhere, so that the local files cannot stand in."""
        common = ["--format=json", *(["--max-findings=0"] if command == "lint" else []), *flags]
        local = self.cli(command, *(self.dir / path for path in paths), *common, cwd=self.elsewhere)
        remote = self.cli(command, *(f"{root}/{path}" for path in paths), *common, cwd=self.elsewhere)
        reports = [json.loads(local.stdout.replace(str(self.dir), root)), json.loads(remote.stdout)]
        compared = [{k: v for k, v in report.items() if remarks or k != "remarks"} for report in reports]
        self.assertEqual(*compared)
        self.assertEqual(local.returncode, remote.returncode)
        return reports[1]

    @functools.cached_property
    def elsewhere(self):
        (self.dir.parent / "elsewhere").mkdir()
        return self.dir.parent / "elsewhere"

    def refused(self, *args, says, **options):
        done = self.cli(*args, status=2, **options)
        self.assertEqual(done.stdout, "")
        for words in says:
            self.assertIn(words, done.stderr)
        return done.stderr

    def yolo_with_lists(self, folder="lists"):
        """The first image has no labels, and the last is not there."""
        images = pictured(1, count=12)
        for number, image in enumerate(images):
            if number < len(images) - 1:
                self.write(f"{folder}/images/all/{image.name}", image.picture)
            if number > 0:
                self.write(f"{folder}/labels/all/{image.name.rsplit('.', 1)[0]}.txt", yolo_text(image))
        for split, some in (("train", images[:8]), ("val", images[8:])):
            self.write(f"{folder}/{split}.txt", "".join(f"./images/all/{image.name}\n" for image in some))
        self.write(f"{folder}/data.yaml", YAML.format("train.txt", "val.txt"))
        return f"{folder}/data.yaml"

    def named_files(self):
        """Datasets that can be read without a listing. One image of the COCO file is not there."""
        for name, content in train_and_val(3, 1, broken=(1,)).items():
            self.write(f"records/{name}", content)
        (self.dir / "records/train.record-00002-of-00003").unlink()
        images = pictured(2, count=12)
        images[3].picture = None
        write_dataset(self, "coco", images, "coco")
        self.copy(SAMPLES / "voc/broken", "voc")
        self.copy(SAMPLES / "dlc/broken", "dlc")
        voc = min(self.dir.glob("voc/*.xml")).relative_to(self.dir)
        dlc = "dlc/labeled-data/arena/CollectedData_demo.h5"
        return [self.yolo_with_lists(), "coco/boxes.json", "records/train.record@3", str(voc), dlc]


class Bucket(StorageTest):
    def test_every_format(self):
        for broken in SAMPLES.glob("*/broken"):
            self.copy(broken, f"data/{broken.parent.name}")
        self.yolo_with_lists("data/a b+c%20#é")
        for split, seed in (("train", 3), ("valid", 4)):
            write_dataset(self, "yolo", pictured(seed, count=4), f"data/cats.v3i.yolov8/{split}")
        self.write("data/cats.v3i.yolov8/data.yaml", YAML.format("../train/images", "../valid/images"))
        self.write("data/moved/data.yaml", "path: /content/cats\n" + YAML.format("images", "gone"))
        write_dataset(self, "yolo", pictured(5, count=4), "data/moved")
        for name, content in train_and_val(2, 1).items():
            self.write(f"od/annotations/{name}", content)
        self.write(
            "od/models/pipeline.config",
            "model { ssd { num_classes: 2 } }\n"
            "train_input_reader { label_map_path: 'annotations/label_map.pbtxt'"
            " tf_record_input_reader { input_path: 'annotations/train.record-?????-of-00002' } }",
        )
        with zipfile.ZipFile(self.dir / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in tree(SAMPLES / "dlc/broken").items():
                archive.writestr(name, content)
        self.upload()
        paths = ["data", "od/models/pipeline.config", "od/annotations/val*", "export.zip"]
        report = self.assert_as_local(self.root, paths)
        formats = {dataset["format"] for dataset in report["datasets"]}
        self.assertLessEqual(
            {"yolo", "voc", "coco", "dlc", "tfrecord", "csv", "sleap", "huggingface"}, formats
        )
        self.assert_as_local(self.root, paths, command="stats")

    def test_a_large_file_comes_in_few_requests(self):
        images = pictured(6, count=60)
        noise = random.Random(1)
        for image in images:
            image.picture += noise.randbytes(200_000)
        write_dataset(self, "yolo", images, "yolo")
        with zipfile.ZipFile(self.dir / "big.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
            for name, content in sorted(tree(self.dir / "yolo").items()):
                archive.writestr(name, content)
        for ranges, most in ((True, 30), (False, 4)):
            with serving(self.dir, ranges=ranges) as server:
                self.assert_as_local(server.url, ["big.zip"], "--jobs=1")
                self.assertLess(server.requests.count("GET /big.zip"), most)

    def test_reports_and_baselines(self):
        self.copy(SAMPLES / "yolo/broken", "data")
        self.upload()
        report = dsvalidate.lint(
            f"{self.root}/data", write_baseline=self.dir / "known.json", baseline_all=True
        )
        self.assertGreater(report.summary.baseline.hidden, 0)
        self.cli("lint", f"{self.root}/data", "--baseline=known.json", status=0)
        pages = [self.cli("lint", path, "--format=html").stdout for path in ("data", f"{self.root}/data")]
        pictures = [re.findall(r"data:image/[^\"']+", page) for page in pages]
        self.assertEqual(*pictures)
        self.assertNotEqual(pictures[0], [])
        for path, name in (("data", "local.png"), (f"{self.root}/data", "remote.png")):
            self.cli("show", path, "--image=street_00.png", "-o", name, status=0)
        self.assertGreater((self.dir / "remote.png").stat().st_size, 1000)

    def test_fix_writes_a_local_copy(self):
        for kind in ("yolo", "coco", "tfrecord"):
            write_dataset(self, kind, pictured(7, count=8), kind)
        self.upload()
        before = self.s3.find(self.root, detail=True)
        for path in ("yolo", "coco/boxes.json", "tfrecord/boxes.record"):
            local, remote = (self.elsewhere / (start + path.replace("/", "-")) for start in ("l-", "r-"))
            self.cli("fix", path, "--all", "-o", local)
            self.cli("fix", f"{self.root}/{path}", "--all", "-o", remote, cwd=self.elsewhere)
            self.assertEqual(tree(remote), tree(local))
            self.assertNotEqual(tree(remote), tree(self.dir / path))
        self.refused("fix", f"{self.root}/yolo", "--in-place", says=[f"{self.root}/yolo", "-o"])
        self.assertEqual(self.s3.find(self.root, detail=True), before)

    def test_the_suggested_command_works(self):
        self.copy(SAMPLES / "yolo/broken", "data")
        self.upload()
        command = re.findall(r"dsvalidate (fix .*)", self.cli("lint", f"{self.root}/data").stdout)[-1]
        self.cli(*shlex.split(command))
        self.assertEqual(set(tree(self.dir / "fixed")), set(tree(self.dir / "data")))

    def test_the_suggested_commands_give_each_dataset_its_own_copy(self):
        self.copy(SAMPLES / "coco/broken", "data/coco")
        self.copy(SAMPLES / "csv/broken", "data/csv")
        self.upload()
        line = re.findall(r"dsvalidate (fix .*)", self.cli("lint", f"{self.root}/data").stdout)[-1]
        for command in line.split("; dsvalidate "):
            self.assertLess(self.cli(*shlex.split(command)).returncode, 2)
        self.assertEqual(sorted(file.suffix for file in self.dir.glob("fixed*")), [".csv", ".json", ".json"])

    def test_ci_reports_name_the_url(self):
        self.copy(SAMPLES / "yolo/broken", "my data")
        self.upload()
        url = f"{self.root}/my data"
        results = json.loads(self.cli("lint", url, "--format=sarif").stdout)["runs"][0]["results"]
        self.assertNotEqual(results, [])
        for result in results:
            uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
            self.assertRegex(uri, rf"^{self.root}/my%20data[\w/.-]*$")
        annotations = re.findall(r"^::.*", self.cli("lint", url, "--format=github").stdout, re.MULTILINE)
        self.assertNotEqual(annotations, [])
        for line in annotations:
            self.assertRegex(line, rf"^::\w+ title=[a-z-]+::{url}")

    def test_the_cache_sees_a_replaced_image(self):
        images = pictured(11, count=4)
        write_dataset(self, "coco", images)
        for _ in range(2):
            self.upload()
            self.assert_as_local(self.root, ["data"], "--cache=cache", remarks=False)
            self.write(f"data/images/{images[0].name}", bytes(len(images[0].picture)))

    def test_wrong_credentials_and_none(self):
        self.copy(SAMPLES / "coco/healthy", "data")
        self.upload()
        wrong = {**os.environ, "AWS_SECRET_ACCESS_KEY": "SECRET"}
        for path in ("data", "data/annotations/instances_train.json"):
            url = f"{self.root}/{path}"
            self.assertNotIn("SECRET", self.refused("lint", url, env=wrong, says=[url]))
        none = {name: value for name, value in os.environ.items() if "ACCESS_KEY" not in name}
        self.assertEqual(none["AWS_EC2_METADATA_DISABLED"], "true")
        self.refused("lint", f"{self.root}/data", env=none, says=["credentials", '"anon": true'])

    def test_what_is_not_there(self):
        self.refused("lint", f"{self.root}/absent", says=[f"cannot read {self.root}/absent"])
        self.refused("lint", "s3://no-such-bucket", says=["s3://no-such-bucket"])


class WithoutListing(StorageTest):
    def check(self, root, paths, *flags):
        report = self.assert_as_local(root, paths, "--ignore=frame-unlisted", *flags, remarks=False)
        missing = [each["image"] for each in report["findings"] if each["rule"] == "image-missing"]
        self.assertGreaterEqual(len(missing), 2)
        self.assertEqual(report["summary"]["by_rule"]["shard-missing"], 1)
        self.assertIn("cannot be listed", " ".join(report["remarks"]))

    def test_an_identity_that_may_only_read(self):
        paths = self.named_files()
        self.copy(SAMPLES / "yolo/broken", "folders")
        self.upload()
        self.check(self.root, paths, "--storage-options", READER)
        for path, folder in (("folders", "folders"), ("folders/data.yaml", "folders/images/train")):
            says = [f"cannot list {self.root}/{folder} (", "name a label file"]
            self.refused("lint", f"{self.root}/{path}", "--storage-options", READER, says=says)

    def test_a_roboflow_archive_needs_no_listing(self):
        with zipfile.ZipFile(self.dir / "export.zip", "w") as archive:
            archive.writestr("data.yaml", YAML.format("../train/images", "../valid/images"))
            for split, image in zip(("train", "valid"), pictured(3, count=2)):
                archive.writestr(f"{split}/images/a.png", image.picture)
                archive.writestr(f"{split}/labels/a.txt", yolo_text(image))
        self.upload()
        report = self.assert_as_local(self.root, ["export.zip"], "--storage-options", READER, remarks=False)
        self.assertEqual(report["datasets"][0]["images"], 2)

    def test_a_store_that_refuses_what_is_absent_as_amazon_does(self):
        paths = self.named_files()
        with serving(self.dir.parent, ranges=True, no_file=403) as server:
            options = json.dumps({"endpoint_url": server.url})
            self.check("s3://work", paths, "--storage-options", options)

    def test_a_web_server_without_an_index(self):
        paths = self.named_files()
        with serving(self.dir, ranges=True, no_file=404) as server:
            self.check(server.url, paths)

    def test_a_refused_image_is_not_a_missing_one(self):
        write_dataset(self, "coco", images := pictured(8, count=4))
        name = images[2].name
        with serving(
            self.dir, no_file=404, failure=lambda r: 403 if f"/data/images/{name}" in r.path else None
        ) as server:
            self.refused("lint", f"{server.url}/data/boxes.json", says=[f"data/images/{name}", "403"])

    def test_a_closed_folder_is_not_an_empty_one(self):
        write_dataset(self, "coco", pictured(8, count=4))
        with serving(self.dir, failure=lambda r: 403 if "/data/images/" in r.path else None) as server:
            self.refused("lint", f"{server.url}/data/boxes.json", says=["data/images/", "403"])

    def test_access_that_ends_during_the_run_is_no_missing_image(self):
        write_dataset(self, "coco", pictured(8, count=4))

        def after_the_first_image(request):
            return 403 if any(".png" in each for each in request.server.requests) else None

        with serving(self.dir, no_file=403, failure=after_the_first_image) as server:
            self.refused("lint", f"{server.url}/data/boxes.json", says=[".png", "403"])


class Web(StorageTest):
    def test_the_suggested_commands_give_each_archive_its_own_copy(self):
        inside = tree(SAMPLES / "coco/broken")  # Two datasets.
        for name in ("a.zip", "b.zip"):
            with zipfile.ZipFile(self.dir / name, "w") as archive:
                for member, content in inside.items():
                    archive.writestr(member, content)
        with serving(self.dir, ranges=True) as server:
            report = self.cli("lint", f"{server.url}/a.zip", f"{server.url}/b.zip").stdout
            for command in re.findall(r"dsvalidate (fix .*)", report)[-1].split("; dsvalidate "):
                self.assertLess(self.cli(*shlex.split(command)).returncode, 2)
        copies = [tree(folder) for folder in self.dir.glob("fixed*")]
        self.assertEqual([set(copy) for copy in copies], [set(inside)] * 2)
        self.assertNotIn(inside, copies)

    def test_secrets_reach_the_server_and_nothing_else(self):
        self.copy(SAMPLES / "yolo/broken", "my data")
        self.copy(SAMPLES / "tfrecord/broken", "my data/records")

        def unless_allowed(request):
            signed = request.path.endswith("?sig=SECRET%2B1")
            return None if signed and request.headers["Authorization"] == "Basic bWU6U0VDUkVU" else 401

        with serving(self.dir, failure=unless_allowed) as server:
            url = server.url.replace("://", "://me:SECRET@") + "/my%20data?sig=SECRET%2B1"
            flags = ["--cache=cache", "-o", "report.sarif", "--write-baseline=known.json"]
            done = self.cli("lint", url, *flags, cwd=self.elsewhere, status=1)
            server.failure = lambda _request: 500
            failure = self.refused("lint", url, says=[f"{server.url}/my data", "500"])
        for text in (done.stdout, done.stderr, failure, *map(str, tree(self.elsewhere).values())):
            self.assertNotIn("SECRET", text)
        results = json.loads((self.elsewhere / "report.sarif").read_text())["runs"][0]["results"]
        uris = {result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results}
        self.assertIn(f"http://{HOST}:{server.server_port}/my%20data/records/train.record", uris)

    def test_a_failure_names_the_object_and_is_no_finding(self):
        self.copy(SAMPLES / "coco/healthy", "data")
        for name in ("images/street_01.png", "images/", "annotations/instances_train.json"):
            with serving(self.dir, failure=lambda r, n=name: 503 if r.path.endswith(n) else None) as server:
                self.refused("lint", f"{server.url}/data", says=[f"/data/{name.rstrip('/')}: ", "503"])

    def test_an_answer_that_is_cut_off_is_no_finding(self):
        write_dataset(self, "coco", images := pictured(12, count=4))
        for name in ("boxes.json", images[2].name):
            with serving(self.dir.parent, ranges=True, no_file=403, cut=name) as server:
                self.refused("lint", f"{server.url}/work/data/boxes.json", says=[f"{name}: "])
                options = json.dumps({"endpoint_url": server.url})
                self.refused("lint", "s3://work/data/boxes.json", "--storage-options", options, says=[name])

    def test_a_file_that_grows_is_not_read_in_part(self):
        file = write_dataset(self, "csv", pictured(9, count=4))

        def grow(request):
            if request.headers.get("Range", "bytes=0-0") != "bytes=0-0":
                file.write_bytes(file.read_bytes() + b"\n")

        with serving(self.dir, ranges=True, failure=grow) as server:
            self.refused("lint", f"{server.url}/data/boxes.csv", says=["boxes.csv changed"])

    def test_a_dataset_leads_to_no_other_host(self):
        with serving(self.dir) as named, serving(self.dir) as other:
            far = f"{other.url}/far"
            write_dataset(self, "yolo", pictured(10, count=4), "far")
            images = pictured(10, count=4)
            for image, start in zip(images, (far, f"x::{far}", f"../../../{far[7:]}", far[5:])):
                image.name, image.picture = f"{start}/images/{image.name}", None
            write_dataset(self, "coco", images, "data")
            self.write("data/data.yaml", f"path: {far}\n" + YAML.format(f"{far}/images", "list.txt"))
            self.write("data/list.txt", "".join(f"{image.name}\n" for image in images))
            reader = f"tf_record_input_reader {{ input_path: '{far}/*' }} label_map_path: '{far}/map.pbtxt'"
            self.write("data/pipeline.config", f"model {{ ssd {{ }} }} train_input_reader {{ {reader} }}")
            self.assertIn("config-path-missing", self.rules(f"{named.url}/data"))
            self.assertEqual(other.requests, [])

    def test_nothing_is_imported_from_the_current_folder(self):
        for module in ("dsvalidate/__init__", "fsspec", "json", "signal", "linecache"):
            self.write(f"{module}.py", "open('imported', 'w')")
        with serving(SAMPLES) as server:
            self.cli("lint", f"{server.url}/tfrecord/healthy", status=0)
        self.assertFalse((self.dir / "imported").exists())
