"""The real binary meets signals, a full disk, links and other fixes, and no label is lost."""

import fcntl
import os
import resource
import shutil
import signal
import struct
import subprocess
import unittest

from datasets import Image, csv_text, records, voc_xml, write_dataset
from support import BINARY, DATA, SAMPLES, CliTest, tree

NOBODY = 65534
SWAPPED = [Image(f"{name}.png", [("cat", 150, 20, 50, 80)]) for name in "abc"]
RIGHT = [Image(f"{name}.png", [("cat", 50, 20, 150, 80)]) for name in "abc"]
OLD, NEW = ({f"Annotations/{i.name[0]}.xml": voc_xml(i).encode() for i in s} for s in (SWAPPED, RIGHT))
SSD = DATA / "anchors/ssd_mobilenet_v1_300.config"
CUT_OFF = "cut off half way"


class SafetyTest(CliTest):
    def setUp(self):
        super().setUp()
        self.data = write_dataset(self, "voc", SWAPPED)

    def names(self):
        return sorted(str(path.relative_to(self.dir)) for path in self.dir.rglob("*"))

    def assert_refused(self, cause, *args, **options):
        before = tree(self.dir), self.names()
        self.assertIn(cause, self.cli("fix", *args, status=2, **options).stderr)
        self.assertEqual((tree(self.dir), self.names()), before)


@unittest.skipUnless(hasattr(fcntl, "F_NOTIFY"), "needs Linux")
class SignalTest(SafetyTest):
    def start(self, number, folder, *args, event="DN_CREATE"):
        """Starts a fix that gets a signal when it first adds a name to `folder`.

        The kernel sends it from inside that very system call, so nothing here depends on timing.
        """
        watch = os.open(folder, os.O_RDONLY)
        self.addCleanup(os.close, watch)
        try:
            fcntl.fcntl(watch, fcntl.F_NOTIFY, getattr(fcntl, event))
        except OSError:
            self.skipTest("this kernel has no directory notices")

        def aim_at_self():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            fcntl.fcntl(watch, fcntl.F_SETOWN, os.getpid())
            fcntl.fcntl(watch, fcntl.F_SETSIG, number)

        process = subprocess.Popen(
            [BINARY, "fix", "--jobs", "1", *map(str, args)],
            cwd=self.dir,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=[watch],
            preexec_fn=aim_at_self,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def die(self, number, folder, *args, **options):
        self.assertEqual(self.start(number, folder, *args, **options).wait(300), -number)


class Interruptions(SignalTest):
    def pause_with_the_lock(self):
        process = self.start(signal.SIGSTOP, self.data, "data", "--in-place")
        self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
        return process

    def kill_after_the_first_move(self):
        self.die(signal.SIGKILL, self.data / "Annotations", "data", "--in-place")
        now = {name: (self.data / name).read_bytes() for name in OLD}
        self.assertEqual(now, {**OLD, "Annotations/a.xml": NEW["Annotations/a.xml"]})

    def assert_fixed_in_place(self):
        self.assertEqual((tree(self.data), os.listdir(self.data / ".dsvalidate-backup")), (NEW, ["1"]))
        self.assertEqual({n: (self.data / ".dsvalidate-backup/1" / n).read_bytes() for n in OLD}, OLD)
        self.assertFalse((self.data / ".dsvalidate-staging").exists())

    def test_ctrl_c_while_staging_leaves_no_trace(self):
        before = self.names()
        self.die(signal.SIGINT, self.data, "data", "--in-place")
        self.die(signal.SIGTERM, self.dir, "data")
        self.assertEqual((tree(self.data), self.names()), (OLD, before))

    def test_ctrl_c_after_the_first_move_completes_the_set(self):
        self.start(signal.SIGINT, self.data / "Annotations", "data", "--in-place").wait(300)
        self.assert_fixed_in_place()

    def test_a_kill_while_staging_leaves_the_old_files(self):
        self.die(signal.SIGKILL, self.data, "data", "--in-place")
        self.assertEqual(tree(self.data), OLD)
        self.cli("fix", "data", "--in-place", status=0)
        self.assert_fixed_in_place()

    def test_a_half_done_set_is_named_by_every_path_that_reaches_it(self):
        self.kill_after_the_first_move()
        for path in (".", "data", "data/Annotations", "data/Annotations/a.xml", "data/Annotations/*.xml"):
            self.assertIn(CUT_OFF, self.cli("lint", path).stdout, path)
        self.assertIn(CUT_OFF, self.cli("fix", "data", "--dry-run").stdout)
        self.assertNotIn(CUT_OFF, self.cli("lint", self.write("other/a.xml", voc_xml(RIGHT[0]))).stdout)
        self.assertIn("finished an interrupted fix", self.cli("fix", "data/Annotations/c.xml").stdout)
        self.assert_fixed_in_place()

    def test_a_half_done_pair_is_finished_by_a_fix_of_its_project(self):
        project = self.copy(SAMPLES / "dlc/broken", "project")
        folder = project / "labeled-data/arena"
        labels = folder / "CollectedData_demo.csv"
        self.write(folder / ".dsvalidate-staging/keep", "")  # So that the first new name is a label file's.
        self.die(signal.SIGKILL, folder, labels, "--in-place")
        self.assertIn("dlc-h5-mismatch", self.rules(project))
        self.assertIn(CUT_OFF, self.cli("lint", project).stdout)
        self.cli("fix", project, "--in-place", "--ignore", "keypoint-out-of-bounds", status=0)
        self.assertNotIn("dlc-h5-mismatch", self.rules(project))

    def test_a_copy_that_force_had_moved_aside_is_completed(self):
        self.write("data.fixed/Annotations/a.xml", "")
        self.die(signal.SIGKILL, self.dir, "data", "--force", event="DN_DELETE")
        self.assertIn(CUT_OFF, self.cli("lint", "data").stdout)
        self.assertIn(CUT_OFF, self.cli("lint", "data.fixed", status=2).stderr)
        self.assertIn("finished an interrupted fix", self.cli("fix", "data", status=2).stderr)
        self.assertEqual((tree(self.dir / "data.fixed"), tree(self.data)), (NEW, OLD))
        self.assertEqual(sorted(os.listdir(self.dir)), [".dsvalidate-backup", "data", "data.fixed"])

    def test_the_second_of_two_fixes_is_refused(self):
        first = self.pause_with_the_lock()
        self.assert_refused("another fix", "data", "--in-place")
        first.send_signal(signal.SIGCONT)
        self.assertEqual(first.wait(300), 0)
        self.assert_fixed_in_place()

    def test_an_edit_made_during_the_run_survives(self):
        process = self.pause_with_the_lock()
        edited = OLD["Annotations/a.xml"] + b"<!-- checked -->\n"
        self.write("data/Annotations/a.xml", edited)
        process.send_signal(signal.SIGCONT)
        self.assertIn(b"changed while", process.communicate(timeout=300)[1])
        self.assertEqual((process.returncode, tree(self.data)), (2, {**OLD, "Annotations/a.xml": edited}))


class ManyDatasets(SignalTest):
    """More than a process may have file handles for."""

    CLIPS = [f"clips/{number:03}" for number in range(100)]

    def setUp(self):
        super().setUp()
        before = resource.getrlimit(resource.RLIMIT_NOFILE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, before)
        resource.setrlimit(resource.RLIMIT_NOFILE, (96, before[1]))
        for clip in self.CLIPS:
            write_dataset(self, "csv", SWAPPED, clip)

    def texts(self, name):
        return {(self.dir / clip / name).read_text() for clip in self.CLIPS}

    def assert_all_fixed(self):
        self.assertEqual(self.texts("boxes.csv"), {csv_text(RIGHT)})
        self.assertEqual(self.texts(".dsvalidate-backup/1/boxes.csv"), {csv_text(SWAPPED)})
        self.assertEqual(list(self.dir.rglob(".dsvalidate-staging")), [])

    def pause_before_the_last(self):
        process = self.start(signal.SIGSTOP, self.dir / self.CLIPS[-1], "clips", "--in-place")
        self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
        return process

    def test_few_file_handles_serve_any_number(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

        for flags in ([], ["--force"], ["--in-place"]):
            self.cli("fix", "clips", *flags, status=0, preexec_fn=limit)
        self.assertEqual(self.texts("boxes.fixed.csv"), {csv_text(RIGHT)})
        self.assert_all_fixed()

    def test_each_is_kept_from_another_fix(self):
        first = self.pause_before_the_last()
        for clip in (self.CLIPS[0], self.CLIPS[24], self.CLIPS[-2]):
            self.assert_refused("another fix", clip, "--in-place")
        first.send_signal(signal.SIGCONT)
        self.assertEqual(first.wait(300), 0)
        self.assert_all_fixed()

    def test_a_killed_fix_keeps_nobody_out(self):
        self.die(signal.SIGKILL, self.dir / self.CLIPS[-1], "clips", "--in-place")
        self.assertEqual(self.texts("boxes.csv"), {csv_text(SWAPPED)})
        self.cli("fix", self.CLIPS[-2], "--in-place", status=0)
        self.cli("fix", "clips", "--in-place", status=0)
        self.assert_all_fixed()

    def test_an_edit_to_any_one_stops_them_all(self):
        process = self.pause_before_the_last()
        edited = csv_text(SWAPPED[:2])
        self.write(f"{self.CLIPS[0]}/boxes.csv", edited)
        process.send_signal(signal.SIGCONT)
        self.assertIn(b"changed while", process.communicate(timeout=300)[1])
        self.assertEqual(self.texts("boxes.csv"), {csv_text(SWAPPED), edited})
        self.assertEqual(list(self.dir.rglob(".dsvalidate-*")), [])


class Obstacles(SafetyTest):
    def test_a_full_disk(self):
        self.write("a.record", records(SWAPPED))

        def shrink():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        for args in (["data"], ["data", "--in-place"], ["a.record"], ["a.record", "--in-place"]):
            self.assert_refused("File too large", *args, preexec_fn=shrink)

    def test_a_read_only_folder(self):
        options = {}
        if os.geteuid() == 0:
            # Root may write anywhere, and another user may be unable to reach the build folder.
            options = {"user": NOBODY, "executable": shutil.copy(BINARY, self.dir.parent)}
            self.dir.parent.chmod(0o755)
        for folder, args in ((self.dir, []), (self.data, ["--in-place"])):
            folder.chmod(0o555)
            self.assert_refused("Permission denied", "data", *args, **options)
            folder.chmod(0o755)

    def test_a_closed_pipe_ends_quietly_and_spoils_no_file(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for args in (["lint", "data"], ["fix", "data", "--in-place"]):
            done = subprocess.run([BINARY, *args], cwd=self.dir, stdout=writer, stderr=subprocess.PIPE)
            self.assertEqual((done.returncode, done.stderr), (2, b""))
        self.assertEqual(tree(self.data), NEW)

    def test_an_output_that_is_the_input_by_another_name(self):
        (self.dir / "alias").symlink_to("data")
        self.assert_refused("would replace the input", "data", "-o", "alias", "--force")
        self.assert_refused("would replace the input", "alias", "-o", "data/Annotations", "--force")

    def test_a_file_is_not_written_under_a_folders_name(self):
        self.write("boxes.csv", csv_text(SWAPPED))
        self.assert_refused("as in fixed/boxes.csv", "boxes.csv", "-o", "fixed/")

    def test_a_folder_that_is_no_earlier_copy_is_never_replaced(self):
        self.write("precious/notes", "a year's work")
        for flags in ([], ["--force"]):
            self.assert_refused("such as precious/data.fixed", "data", "-o", "precious", *flags)

    def test_no_room_for_the_copy_is_said_before_it_is_begun(self):
        if (
            subprocess.run(
                ["cp", "--reflink", self.write("probe", "x"), self.dir / "clone"], capture_output=True
            ).returncode
            == 0
        ):
            self.skipTest("a copy takes no room here")
        os.truncate(self.write("data/film.mp4", ""), 2 * shutil.disk_usage(self.dir).total)
        names = self.names()
        self.assertRegex(self.cli("fix", "data", status=2).stderr, "data.fixed needs .* --in-place")
        self.assertEqual(self.names(), names)
        self.cli("fix", "data", "--in-place", status=0)

    def test_a_fix_of_a_folder_yields_to_a_fix_of_a_file_in_it(self):
        folder = os.open(self.data / "Annotations", os.O_RDONLY)
        self.addCleanup(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        self.assert_refused("another fix", "data/Annotations/a.xml", "--in-place")
        self.assert_refused("another fix", "data", "--in-place")

    def test_no_command_writes_over_a_file_of_the_dataset(self):
        self.copy(SAMPLES / "yolo/healthy", "yolo")
        self.copy(SAMPLES / "tfrecord/broken", "records")
        empty = [self.write(f"yolo/{name}", "") for name in ("labels/train/street_00.txt", "classes.txt")]
        picture = self.dir / "yolo/images/train/street_00.png"
        shard = self.write("records/empty.record", "")
        anchors = ("anchors", "records/train.record", "--pipeline", SSD, "--force")
        unlisted = self.copy(picture, "data/images/unlisted.png")
        self.copy(picture, "data/images/a.png")
        runs = [
            ("lint", "yolo", flag, file) for flag in ("-o", "--write-baseline") for file in (*empty, picture)
        ]
        runs += [
            ("lint", "records", "--partial", shard),
            ("show", "data", "-o", unlisted),
            ("show", "yolo", "-o", picture),
            ("fix", "records/train.record", "--force", "-o", picture),
            ("fix", "records/train.record", "--force", "-o", empty[1]),
            (*anchors, "--write-config", "records/train.record"),
            (*anchors, "--write-config", "records/label_map.pbtxt"),
        ]
        before = tree(self.dir)
        for args in runs:
            with self.subTest(args):
                self.assertRegex(self.cli(*args, status=2).stderr, "name another output|not replaced")
                self.assertEqual(tree(self.dir), before)

    def test_nor_over_one_that_the_run_does_not_read(self):
        self.copy(SAMPLES / "yolo/healthy", "yolo")
        self.copy(SAMPLES / "dlc/healthy", "dlc")
        self.copy(SAMPLES / "tfrecord/broken", "records")
        other = self.copy(self.dir / "records/train.record", "records/val.record")
        files = [other, self.write("yolo/obj.data", "classes = 2\n"), *(self.dir / "dlc").rglob("*.*")]
        files += [self.dir / "yolo" / name for name in ("data.yaml", "labels/val/street_02.txt")]
        writers = [
            ("lint", "records/train.record", "-o"),
            ("lint", "records/train.record", "--write-baseline"),
            ("lint", "records/train.record", "--partial"),
            ("fix", "records/train.record", "--force", "-o"),
            ("anchors", "records/train.record", "--pipeline", SSD, "--force", "--write-config"),
        ]
        runs = [(*writer, file) for writer in writers for file in files]
        runs.append(("show", "yolo/labels/train", "-o", "yolo/images/val/street_02.png"))
        before = tree(self.dir)
        for args in runs:
            with self.subTest(args):
                self.assertRegex(self.cli(*args, status=2).stderr, "name another output|not replaced")
        self.assertEqual(tree(self.dir), before)

    def test_an_output_folder_that_holds_the_pictures(self):
        self.copy(SAMPLES / "voc/broken/street_00.png", "data/JPEGImages/a.png")
        self.assert_refused("no earlier copy", "data", "-o", "data/JPEGImages", "--force")
        self.assert_refused("no earlier copy", "data/Annotations", "-o", "data/JPEGImages", "--force")
        (self.data / "JPEGImages").rename(self.dir / "store.fixed")
        unread = ["-o", "store.fixed", "--force", "--image-check=none"]
        self.assert_refused("the input", "data", "--images", "store.fixed", *unread)
        (self.data / "JPEGImages").symlink_to("../store.fixed")
        self.assert_refused("the input", "data", *unread)

    def test_an_output_file_that_the_labels_depend_on(self):
        self.copy(SAMPLES / "tfrecord/broken", "records")
        self.copy(SAMPLES / "csv/broken", "table")
        self.write("dsvalidate.yaml", "version: 1\n")
        for dataset, output in (
            ("records", "records/label_map.pbtxt"),
            ("records", "dsvalidate.yaml"),
            ("table", "table/images/street_00.png"),
        ):
            self.assert_refused("would replace the input", dataset, "-o", output, "--force")


class LinksAndPermissions(SafetyTest):
    def link_out(self):
        store = (self.data / "Annotations/a.xml").rename(self.dir / "store.xml")
        (self.data / "Annotations/a.xml").symlink_to(store)
        return store

    def test_in_place_keeps_a_link_and_replaces_its_target(self):
        store = self.link_out()
        self.cli("fix", "data", "--in-place", status=0)
        self.assertEqual((tree(self.data), (self.data / "Annotations/a.xml").readlink()), (NEW, store))

    def test_in_place_replaces_a_link_into_a_store(self):
        stored = {"a": self.dir / "read-only", "b": self.dir / ("3f" * 20)}
        for name, file in stored.items():
            (self.data / f"Annotations/{name}.xml").rename(file)
            (self.data / f"Annotations/{name}.xml").symlink_to(file)
        stored["a"].chmod(0o444)
        self.cli("fix", "data", "--in-place", status=0)
        self.assertEqual(tree(self.data), NEW)
        for name, file in stored.items():
            self.assertEqual(file.read_bytes(), OLD[f"Annotations/{name}.xml"])
            self.assertEqual((self.data / f".dsvalidate-backup/1/Annotations/{name}.xml").readlink(), file)

    def test_in_place_refuses_a_store_behind_a_linked_folder(self):
        (self.data / "Annotations/b.xml").chmod(0o444)
        (self.data / "Annotations").rename(self.dir / "store")
        (self.data / "Annotations").symlink_to("../store")
        self.assert_refused("shared store", "data", "--in-place")

    def test_a_record_and_a_link_to_it_are_fixed_once(self):
        for link in ("m/link.record", "a/link.record", "z/link.record"):
            for step in (1, -1):
                record = self.write("m/train.record", records(SWAPPED))
                (self.dir / link).parent.mkdir(exist_ok=True)
                (self.dir / link).symlink_to(record)
                self.cli("fix", *["m/train.record", link][::step], "--in-place", status=0)
                self.assertEqual(
                    (record.read_bytes(), (self.dir / link).readlink()), (records(RIGHT), record)
                )
                (self.dir / link).unlink()

    def test_what_a_folder_shields_stays_shielded(self):
        self.write("vault/images/a.txt", "a patient's name")
        (self.data / "scans").symlink_to("../vault/images")
        for folder, mode in (("vault", 0o700), ("data", 0o750), ("data/Annotations", 0o700)):
            (self.dir / folder).chmod(mode)
        self.cli("fix", "data", status=0, umask=0o022)
        self.cli("fix", "data/Annotations/a.xml", "-o", "a.xml", status=0, umask=0o022)
        self.cli("fix", "data", "--in-place", status=0, umask=0o022)
        modes = {
            "data.fixed": 0o750,
            "data.fixed/Annotations": 0o700,
            "data.fixed/scans": 0o700,
            "a.xml": 0o600,
        }
        modes["data/.dsvalidate-backup/1/Annotations"] = 0o700
        self.assertEqual({name: (self.dir / name).stat().st_mode & 0o777 for name in modes}, modes)

    @unittest.skipUnless(hasattr(os, "setxattr"), "needs Linux")
    def test_acls_are_kept_and_none_is_inherited(self):
        # The owner may do all, one more user may read, and the group nothing: see linux/posix_acl_xattr.h.
        entries = ((1, 7, -1), (2, 5, NOBODY), (4, 0, -1), (16, 5, -1), (32, 0, -1))
        acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
        try:
            os.setxattr(self.data / "Annotations/a.xml", "system.posix_acl_access", acl)
            for folder in (self.dir, self.data):
                os.setxattr(folder, "system.posix_acl_default", acl)
        except OSError:
            self.skipTest("this file system has no ACLs")
        self.cli("fix", "data", status=0)
        self.cli("fix", "data", "--in-place", status=0)
        for folder in (self.dir / "data.fixed/Annotations", self.data / "Annotations"):
            self.assertEqual(os.getxattr(folder / "a.xml", "system.posix_acl_access"), acl)
            self.assertNotIn("system.posix_acl_access", os.listxattr(folder / "b.xml"))

    def test_a_copy_never_writes_through_a_link(self):
        self.link_out()
        (self.data / "Annotations").rename(self.dir / "elsewhere")
        (self.data / "Annotations").symlink_to("../elsewhere")
        self.cli("fix", "data", status=0)
        self.assertEqual(tree(self.dir / "data.fixed"), NEW)
        self.assertEqual({name: (self.data / name).read_bytes() for name in OLD}, OLD)

    def test_force_replaces_a_link_and_not_what_it_leads_to(self):
        precious = self.write("precious/notes", "a year's work")
        (self.dir / "data.fixed").symlink_to("precious")
        self.cli("fix", "data", "--force", status=0)
        self.assertEqual((tree(self.dir / "data.fixed"), precious.read_text()), (NEW, "a year's work"))

    def test_permissions_are_kept(self):
        modes = dict(zip(OLD, (0o600, 0o444, 0o775), strict=True))
        for name, mode in modes.items():
            (self.data / name).chmod(mode)
        self.cli("fix", "data", status=0)
        self.cli("fix", "data", "--in-place", status=0)
        for folder in ("data.fixed", "data", "data/.dsvalidate-backup/1"):
            self.assertEqual({n: (self.dir / folder / n).stat().st_mode & 0o777 for n in modes}, modes)

    @unittest.skipUnless(os.geteuid() == 0, "needs root")
    def test_neither_root_nor_a_colleague_locks_the_team_out(self):
        owner, team = 4001, 4002
        self.dir.parent.chmod(0o755)
        colleague = {"user": NOBODY, "group": NOBODY, "extra_groups": [team]}
        for user, options in ((owner, {}), (NOBODY, colleague)):
            shutil.rmtree(self.data)
            write_dataset(self, "voc", SWAPPED)
            for path in [self.data, *self.data.rglob("*")]:
                os.chown(path, owner, team)
                path.chmod(0o770 if path.is_dir() else 0o660)
            binary = shutil.copy(BINARY, self.dir.parent)
            self.cli("fix", "data", "--in-place", status=0, executable=binary, **options)
            for name, mode in (("Annotations/a.xml", 0o660), (".dsvalidate-backup", 0o770)):
                status = (self.data / name).stat()
                self.assertEqual((status.st_uid, status.st_gid, status.st_mode & 0o777), (user, team, mode))

    def test_the_documented_way_back(self):
        page = (SAMPLES.parent / "docs/safety.md").read_text()
        command = next(line for line in page.splitlines() if line.startswith("tar -C .dsvalidate-backup/1"))
        (self.data / "Annotations").rename(self.dir / "elsewhere")
        (self.data / "Annotations").symlink_to("../elsewhere")
        self.cli("fix", "data", "--in-place", status=0)
        subprocess.run(command, shell=True, cwd=self.data, check=True)
        self.assertEqual({f"Annotations/{n}": text for n, text in tree(self.dir / "elsewhere").items()}, OLD)

    def test_a_name_inside_a_dataset_leads_no_write_out_of_the_copy(self):
        outside = self.copy(SAMPLES / "yolo/broken", "outside")
        picture = outside / "images/train/street_00.png"
        names = ["../../outside/new.png", str(outside / "new.png"), str(picture)]
        images = [Image(name, SWAPPED[0].boxes) for name in names]
        for kind in ("tfrecord", "coco", "csv"):
            write_dataset(self, kind, images, f"{kind}/set")
        for number, image in enumerate(images):
            self.write(f"voc/set/Annotations/{number}.xml", voc_xml(image))
        self.write("voc/set/ImageSets/Main/train.txt", "0\n../../../data/Annotations/a\n")
        self.write("yolo/set/data.yaml", "train: ../../outside/images/train\nval: list.txt\nnames: [a, b]\n")
        self.write("yolo/set/list.txt", f"{picture}\n")
        before = tree(self.dir)
        for kind in ("tfrecord", "coco", "csv", "voc", "yolo"):
            for flags in (["--all"], ["--drop", "image-missing,box-swapped,box-out-of-bounds"]):
                self.cli("fix", f"{kind}/set", *flags, "-o", "out", status=(0, 1, 2))
                after = {name: data for name, data in tree(self.dir).items() if name.split("/")[0] != "out"}
                self.assertEqual(after, before, kind)
                out = self.dir / "out"
                shutil.rmtree(out) if out.is_dir() else out.unlink(missing_ok=True)
