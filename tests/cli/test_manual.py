"""The README and the first page of the manual print what they say, and the pages' links lead somewhere."""

import doctest
import re
import shlex

from support import ROOT, SAMPLES, CliTest


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(CliTest):
    def follow(self, page):
        """Runs a page's console blocks, in which a line of three dots stands for any lines."""
        self.copy(SAMPLES / "yolo", "sample_data/yolo")
        session = "".join(re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
        self.assertGreater(len(steps), 1)
        folder = self.dir
        for command, shown in steps:
            program, *words = shlex.split(command)
            if program == "cd":
                folder /= words[0]
                continue
            printed = self.cli(*words, cwd=folder).stdout
            if not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
                self.assertEqual(shown, printed, command)

    def test_the_readme(self):
        self.follow("README.md")

    def test_a_first_run(self):
        self.follow("docs/first-run.md")

    def test_links(self):
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("rules/*.md")]:
            for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
