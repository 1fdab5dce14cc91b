"""Which program the hook, the action and a CI job run. Each candidate here only says which one it is.

tests/packaging/test_release.py does the same with the real wheel.
"""

import contextlib
import hashlib
import os
import platform
import runpy
import shutil
import subprocess
import sys
import zipfile

from release_page import serving
from support import ROOT, CliTest

WHEEL = f"dsvalidate-1.2.3-py3-none-manylinux_2_28_{platform.machine()}.whl"
RELEASE = "host/team/dsvalidate/releases/download/v1.2.3"


def program(name):
    return f'#!/bin/sh\necho {name} "$@"\n'


class LaunchTest(CliTest):
    def setUp(self):
        super().setUp()
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.host = stack.enter_context(serving(self.dir / "host"))
        # Only these tools, so that a dsvalidate of the machine's is not found.
        self.path = self.dir / "tools"
        self.path.mkdir()
        (self.path / "python3").symlink_to(sys.executable)
        tools = (
            "bash cat cut dirname find flock git install mkdir mktemp mv sha256sum sort stat tee uname xargs"
        )
        for tool in tools.split():
            (self.path / tool).symlink_to(shutil.which(tool))

        for name in ("launch", "fetch-wheel", "source-digest", "github-action"):
            self.script(f"my checkout/scripts/{name}", (ROOT / "scripts" / name).read_text())
        self.script("my checkout/scripts/build", "#!/bin/sh\necho compiling\n")
        self.script("my checkout/build/release/dsvalidate", program("built"))
        self.write("my checkout/CMakeLists.txt", "project(dsvalidate VERSION 1.2.3 LANGUAGES CXX)\n")
        for folder in ("cmake", "include", "proto", "rules", "src"):
            self.write(f"my checkout/{folder}/file", folder)
        self.scripts = self.dir / "my checkout/scripts"
        self.cloned_from(f"{self.host.url}/team/dsvalidate.git")

    def script(self, name, text):
        self.write(name, text).chmod(0o755)

    def cloned_from(self, origin):
        self.write("my checkout/.git/config", f'[remote "origin"]\n  url = {origin}\n')

    def wheel(self, name, text):
        path = self.write(name, "")
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("dsvalidate-1.2.3.data/scripts/dsvalidate", text)
        return hashlib.sha256(path.read_bytes()).hexdigest()

    def release(self, folder=RELEASE, name=WHEEL, text=None):
        checksum = self.wheel(f"{folder}/{name}", text or program("released"))
        self.write(f"{folder}/SHA256SUMS", f"{checksum}  {name}\n")
        self.write(f"{folder}/SOURCES", subprocess.check_output([self.scripts / "source-digest"], text=True))

    def start(self, script, *args, status=0, **variables):
        env = {"PATH": str(self.path), **variables}
        options = {"capture_output": True, "text": True, "start_new_session": True, "timeout": 300}
        done = subprocess.run([self.scripts / script, *args], cwd=self.dir, env=env, **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done

    def assert_runs(self, which, **variables):
        done = self.start("launch", "lint", "a b", **variables)
        self.assertEqual(done.stdout, f"{which} lint a b\n")
        return done.stderr

    def assert_refuses(self, cause, **variables):
        done = self.start("launch", "lint", status=2, **variables)
        self.assertIn(cause, done.stderr)
        self.assertIn("DSVALIDATE_WHEEL", done.stderr)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def test_a_named_wheel_comes_before_the_path_and_that_before_the_release(self):
        self.release()
        self.assert_runs("released")
        self.script("tools/dsvalidate", program("installed"))
        self.assert_runs("installed")
        self.wheel("my #1.whl", program("named"))
        self.assert_runs("named", DSVALIDATE_WHEEL="my #1.whl")
        self.wheel("my #1.whl", program("replaced"))
        self.assert_runs("replaced", DSVALIDATE_WHEEL="my #1.whl")

    def test_the_release_is_fetched_once(self):
        self.release()
        self.assertEqual(self.assert_runs("released"), "")
        self.host.asked.clear()
        self.assert_runs("released")
        self.assertEqual(self.host.asked, [])

    def test_a_passing_fault_of_the_host_starts_no_build(self):
        self.release()
        self.host.failures += [502, 503]
        self.assert_runs("released")

    def test_a_replaced_wheel_at_a_file_url_is_taken(self):
        for name in ("first", "second"):
            self.wheel("a.whl", program(name))
            self.assert_runs(name, DSVALIDATE_WHEEL=f"file://{self.dir}/a.whl")

    def test_it_builds_without_python(self):
        (self.path / "python3").unlink()
        self.assertIn("no python3", self.assert_runs("built"))

    def test_after_findings_it_tells_how_to_run_the_suggested_commands(self):
        self.release(text=program("released") + '[ "$1" != lint ]\n')
        alias = self.start("launch", "lint", status=1).stderr.partition("yourself: ")[2]
        script = f"shopt -s expand_aliases\n{alias}dsvalidate fix"
        done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
        self.assertEqual(done.stdout, "released fix\n")

    def test_a_repository_on_disk_has_its_release_in_dist(self):
        self.release("the original/dist")
        self.cloned_from(self.dir / "the original")
        self.assert_runs("released")

    def test_it_builds_once_where_there_is_no_release(self):
        self.assertIn("SOURCES: File not found", self.assert_runs("built"))
        self.assertEqual(self.assert_runs("built"), "")

    def test_other_sources_do_not_get_the_releases_wheel(self):
        self.release()
        self.write("my checkout/README.md", "No part of the program.")
        self.assert_runs("released")
        self.write("my checkout/rules/file", "changed")
        self.assertIn("built from other sources", self.assert_runs("built"))

    def test_it_builds_where_the_wheel_is_for_another_processor(self):
        self.release(name="dsvalidate-1.2.3-py3-none-manylinux_2_28_vax.whl")
        self.assertIn(f"no wheel for {platform.machine()}", self.assert_runs("built"))

    def test_it_builds_where_the_wheels_program_does_not_start(self):
        self.release(text="#!/absent/loader\n")
        self.assertIn("does not run on this machine", self.assert_runs("built"))

    def test_a_failed_build_says_what_to_do_and_is_tried_again(self):
        self.script("my checkout/scripts/build", "#!/bin/sh\nexit 1\n")
        self.assert_refuses(f"{self.scripts}/setup")
        self.release()
        self.assert_runs("released")

    def test_a_wheel_that_is_not_the_listed_one_is_never_run(self):
        self.release()
        self.wheel(f"{RELEASE}/{WHEEL}", program("other"))
        self.assert_refuses("not the expected sha256=")

    def test_a_named_url_may_carry_its_checksum(self):
        checksum = self.wheel("host/a.whl", program("named"))
        self.assert_runs("named", DSVALIDATE_WHEEL=f"{self.host.url}/a.whl#sha256={checksum}")
        self.assert_refuses("not the expected", DSVALIDATE_WHEEL=f"{self.host.url}/a.whl#sha256={'0' * 64}")

    def test_nothing_stands_in_for_a_named_wheel(self):
        self.release()
        self.write("page.whl", "<html>Sign in</html>")
        zipfile.ZipFile(self.dir / "empty.whl", "w").close()
        self.assert_refuses("absent.whl: No such file", DSVALIDATE_WHEEL="absent.whl")
        self.assert_refuses("page.whl is not a wheel", DSVALIDATE_WHEEL="page.whl")
        self.assert_refuses("does not hold the dsvalidate program", DSVALIDATE_WHEEL="empty.whl")

    def test_no_secret_of_a_url_is_printed(self):
        url = self.host.url.replace("://", "://me:secret@")
        self.assertNotIn("secret", self.assert_refuses("a.whl", DSVALIDATE_WHEEL=f"{url}/a.whl?key=secret"))
        self.cloned_from(f"{url}/team/dsvalidate")
        self.assertNotIn("secret", self.assert_runs("built"))

    def test_every_spelling_of_a_repository_leads_to_its_release(self):
        release_url = runpy.run_path(str(ROOT / "scripts/fetch-wheel"))["release_url"]
        for origin in (
            "https://host.invalid/team/tool",
            "https://host.invalid/team/tool.git/",
            "https://me:token@host.invalid/team/tool.git",
            "git@host.invalid:team/tool.git",
            "ssh://git@host.invalid:2222/team/tool.git",
        ):
            self.assertEqual(
                release_url(origin, "1.0"), "https://host.invalid/team/tool/releases/download/v1.0"
            )

    def test_the_action_asks_for_a_build_only_where_there_is_no_wheel(self):
        output, path = self.write("output", ""), self.write("path", "")
        runner = {"RUNNER_TEMP": str(self.dir), "GITHUB_OUTPUT": str(output), "GITHUB_PATH": str(path)}
        self.start("github-action", "fetch", **runner)
        self.assertRegex(output.read_text(), r"^key=dsvalidate-\w+-[0-9a-f]{64}\n$")
        self.assertEqual(path.read_text(), "")

        output.write_text("")
        self.release()
        self.start("github-action", "fetch", **runner)
        self.assertEqual(output.read_text(), "")
        self.assertEqual(os.listdir(path.read_text().strip()), ["dsvalidate"])
        self.start("github-action", "fetch", status=2, DSVALIDATE_WHEEL="absent.whl", **runner)
