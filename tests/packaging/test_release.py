"""The hook, the action and the GitLab job, in a clone of a YOLO repository. dist/ is the release."""

import contextlib
import re
import shutil
import xml.etree.ElementTree as ET

import yaml
from installed import BARE, ROOT, InstalledTest, package, run
from release_page import serving

GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
UNKNOWN_CLASS = "7 0.5 0.5 0.2 0.2\n"


def example(start):
    return re.search(f"```yaml\n({start}.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)[1]


def commit_all(folder):
    for command in (["init"], ["add", "--all"], ["commit", "--message", "Start"]):
        run(*GIT, *command, cwd=folder, env=BARE)


class Release(InstalledTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        if shutil.which("dsvalidate", path=BARE["PATH"]):
            raise AssertionError("These tests need a machine without dsvalidate in /usr/bin.")
        cls.tag = "v" + package("whl").name.split("-")[1]
        cls.source = cls.home / "host/team/dsvalidate"
        for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]:
            (cls.source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, cls.source / name)
        # What is tested is that none of the three builds.
        (cls.source / "scripts/build").write_text("#!/bin/sh\nexit 1\n")
        commit_all(cls.source)
        run("git", "tag", cls.tag, cwd=cls.source)
        shutil.copytree(ROOT / "dist", cls.source / "releases/download" / cls.tag)
        commit_all(shutil.copytree(ROOT / "sample_data/yolo/healthy", cls.home / "host/team/streets"))
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.host = stack.enter_context(serving(cls.home / "host"))
        cls.repository = f"{cls.host.url}/team/dsvalidate"

    def setUp(self):
        self.user = self.home / self._testMethodName
        self.dir = self.user / "streets"
        run("git", "clone", f"{self.host.url}/team/streets", self.dir, env=BARE)
        self.env = {**BARE, "HOME": str(self.user)}

    def shell(self, script, status=0, **variables):
        return run(
            "bash", "-ec", f"exec 2>&1\n{script}", status=status, cwd=self.dir, env=self.env | variables
        )

    def break_a_label(self):
        (self.dir / "labels/train/street_00.txt").write_text(UNKNOWN_CLASS)

    def test_pre_commit(self):
        config = example("repos:").replace("URL_OR_PATH_OF_THIS_REPOSITORY", self.repository)
        (self.dir / ".pre-commit-config.yaml").write_text(config.replace("A_TAG_OR_COMMIT", self.tag))
        commit = f"git add --all && {' '.join(GIT)} commit --message Change"
        self.assertIn("Passed", self.shell(f"pre-commit install && {commit}"))
        self.break_a_label()
        self.assertIn("error[label-unknown]", self.shell(commit, status=1))

    def action(self, status, **inputs):
        """Runs the steps of action.yml as a runner does, from a checkout that has no .git."""
        checkout, files = self.user / "action", self.user / "runner"
        if not checkout.exists():
            shutil.copytree(self.source, checkout, ignore=shutil.ignore_patterns(".git", "releases"))
        shutil.rmtree(files, ignore_errors=True)
        files.mkdir()
        runner = {"GITHUB_ACTION_PATH": str(checkout), "RUNNER_TEMP": str(files)}
        for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"):
            (files / name).touch()
            runner[name] = str(files / name)

        action = yaml.safe_load((checkout / "action.yml").read_text())
        values = {
            f"inputs.{name}": inputs.get(name, entry["default"]) for name, entry in action["inputs"].items()
        }
        values["github.action_repository"] = self.repository
        fetch, *builds, lint = action["runs"]["steps"]

        def perform(step, status):
            # Each expression's first term decides it here.
            variables = {name: values[expression.split()[1]] for name, expression in step["env"].items()}
            path = ":".join([*(files / "GITHUB_PATH").read_text().splitlines(), BARE["PATH"]])
            return self.shell(step["run"], status, PATH=path, **runner, **variables)

        perform(fetch, 0)
        self.assertEqual((files / "GITHUB_OUTPUT").read_text(), "")
        self.assertTrue(all(".outputs." in step["if"] for step in builds))
        return perform(lint, status)

    def test_the_action(self):
        self.action(0, report="found.sarif")
        self.assertTrue((self.dir / "found.sarif").is_file())
        self.break_a_label()
        self.host.asked.clear()
        self.assertIn(
            "::error file=labels/train/street_00.txt,line=1", self.action(1, wheel=str(package("whl")))
        )
        self.assertEqual(self.host.asked, [])

    def test_the_gitlab_job(self):
        job = yaml.safe_load(example("datasets:"))["datasets"]
        variables = dict(zip(job["variables"], (self.repository, self.tag)))
        self.break_a_label()
        self.shell("\n".join(job["script"]), status=1, **variables)
        report = ET.parse(self.dir / job["artifacts"]["reports"]["junit"])
        self.assertIn(b"label-unknown", ET.tostring(report.find(".//testcase[failure]")))
