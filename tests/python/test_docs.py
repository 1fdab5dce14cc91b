"""The examples in docs/python.md."""

import doctest
import importlib.util
import os
import re
import unittest

from package_support import PackageTest
from support import ROOT, SAMPLES


@unittest.skipUnless(importlib.util.find_spec("pandas"), "needs pandas")
class DocsTest(PackageTest):
    def test_the_examples_print_what_the_page_says(self):
        os.chdir(self.copy(SAMPLES / "tfrecord/broken"))
        blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
        examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "python.md", None, 0)
        differences = []
        result = doctest.DocTestRunner().run(examples, out=differences.append)
        self.assertGreater(result.attempted, 0)
        self.assertEqual(result.failed, 0, "".join(differences))
