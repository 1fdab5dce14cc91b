"""The pre-commit hook, the GitHub Action's script, shell completion and the man page."""

import os
import re
import subprocess
from pathlib import Path

from datasets import Image, csv_text
from support import BINARY, ROOT, CliTest

GOOD = ("cat", 10, 10, 90, 60)
TINY = ("dog", 100, 10, 101, 60)
SWAPPED = ("dog", 90, 10, 20, 60)


class IntegrationTest(CliTest):
    def tool(self, *command, status=0, cwd=None, **variables):
        """Runs another program, with the binary under test on its PATH and no git settings."""
        env = {
            "PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}",
            "HOME": str(self.dir.parent),
            "GIT_CONFIG_NOSYSTEM": "1",
            **variables,
        }
        done = subprocess.run(
            command, cwd=cwd or self.dir, env=env, capture_output=True, text=True, timeout=300
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def commit(self, **options):
        self.tool("git", "add", "--all", cwd=options.get("cwd"))
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return self.tool("git", *identity, "commit", "--message", "Change", **options)

    def label(self, *boxes, name="data/boxes.csv"):
        self.write(name, csv_text([Image("a.png", list(boxes))]))

    def test_the_gate_with_pre_commit(self):
        hooks = self.copy(ROOT / ".pre-commit-hooks.yaml", "../hooks/.pre-commit-hooks.yaml").parent
        self.copy(ROOT / "scripts/launch", "../hooks/scripts/launch").chmod(0o755)
        self.tool("git", "init", cwd=hooks)
        self.commit(cwd=hooks)
        revision = self.tool("git", "rev-parse", "HEAD", cwd=hooks).strip()
        self.tool("git", "init")
        self.write(
            ".pre-commit-config.yaml",
            f"repos:\n- repo: {hooks}\n  rev: '{revision}'\n  hooks:\n  - id: dsvalidate\n",
        )
        self.tool("pre-commit", "install")
        settings = "datasets: [data]\nfail-on: warning\n"
        self.write("dsvalidate.yaml", settings)

        self.label(GOOD, TINY)
        self.assertIn("warning[box-too-small]", self.commit(status=1))

        self.write("dsvalidate.yaml", settings + "baseline: known.json\n")
        self.cli("lint", "--write-baseline", "known.json", status=0)
        self.assertIn("Passed", self.commit())

        self.label(GOOD, SWAPPED, TINY)
        refusal = self.commit(status=1)
        self.assertIn("error[box-swapped]", refusal)
        self.assertNotIn("box-too-small", refusal)

        self.cli("fix", "--in-place", status=0)
        self.assertIn("Passed", self.commit())

    def test_the_action_takes_its_inputs_as_text(self):
        name = "-my $(touch made) data.csv"
        self.label(GOOD, TINY, name=name)
        self.label(GOOD, SWAPPED)
        log = self.tool(
            ROOT / "scripts/github-action",
            "lint",
            status=1,
            RUNNER_TEMP=str(self.dir),
            INPUT_PATHS=name + "\n",
            INPUT_FAIL_ON="warning",
            INPUT_REPORT="the report.sarif",
        )
        self.assertIn(f"::warning file={name},line=3", log)
        self.assertEqual({path.name for path in self.dir.iterdir()}, {name, "data", "the report.sarif"})

    def test_the_actions_junit_report_fails_what_fails_the_step(self):
        self.label(GOOD, SWAPPED)
        step = (ROOT / "scripts/github-action", "lint")
        log = self.tool(*step, status=1, RUNNER_TEMP=str(self.dir), INPUT_REPORT="report.xml")
        self.assertIn("::error file=data/boxes.csv", log)
        self.assertIn('failures="1"', (self.dir / "report.xml").read_text())
        self.tool(*step, status=2, RUNNER_TEMP=str(self.dir), INPUT_REPORT="absent/report.xml")

    def test_bash_completion(self):
        script = """source <(dsvalidate completion bash); compopt() { echo "$2"; }
            COMP_WORDS=(dsvalidate "$@"); COMP_CWORD=$#; _dsvalidate; echo "${COMPREPLY[@]}" """
        for words, expected in [
            (["li"], ["lint"]),
            (["lint", "--write"], ["--write-baseline"]),
            (["fix", "data", "--swap"], ["--swap-coords"]),
            (["lint", "--format", "s"], ["sarif"]),
            (["lint", "--fail-on", "=", "n"], ["note", "never"]),
            (["lint", "--ignore", "box-empty,box-sw"], ["box-empty,box-swapped"]),
            (["explain", "split-l"], ["split-leak"]),
            (["lint", "--images", ""], ["dirnames"]),
            (["lint", "--no-config", "da"], ["default"]),
            (["lint", "--jobs", ""], []),
        ]:
            with self.subTest(words):
                self.assertEqual(self.tool("bash", "-c", script, "bash", *words).split(), expected)

    def test_the_man_page_and_zsh_completion_have_every_flag_of_the_help(self):
        page = self.cli("man", status=0).stdout.replace("\\-", "-")
        zsh = self.cli("completion", "zsh", status=0).stdout
        for command in ("lint", "fix", "show"):
            flags = set(re.findall(r"--[a-z-]+", self.cli(command, "--help").stdout)) - {"--help"}
            self.assertIn("--config", flags)
            for flag in flags:
                self.assertIn(f"\\fB{flag}\\fR", page)
                self.assertRegex(zsh, rf"'\*?{flag}=?\[")
