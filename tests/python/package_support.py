"""What the package's tests share. They need python/ and tests/cli/ on $PYTHONPATH."""

import os
from unittest import mock

from datasets import Image, write_dataset
from support import BINARY, CliTest, png

SWAPPED, STICKS_OUT, GOOD = (90, 10, 20, 60), (100, 20, 240, 90), (10, 10, 110, 60)


class PackageTest(CliTest):
    """Each test runs with its own empty folder as the working folder."""

    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.dir)
        self.set_environment(DSVALIDATE=BINARY)

    def set_environment(self, **values):
        patch = mock.patch.dict(os.environ, values)
        patch.start()
        self.addCleanup(patch.stop)

    def boxes(self, *boxes, kind="csv", label="cat", folder="data"):
        """A dataset with a 200x100 image for each box. Returns its relative path."""
        images = [Image(f"{i}.png", [(label, *box)], picture=png(200, 100, i)) for i, box in enumerate(boxes)]
        return str(write_dataset(self, kind, images, folder).relative_to(self.dir))
