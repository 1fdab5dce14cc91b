"""`cmake --install`, and the project of docs/library.md built against it."""

import re

from installed import BARE, ROOT, InstalledTest, run


def example(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)[1]


class CMakeInstall(InstalledTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run("cmake", "--install", ROOT / "build/release", "--prefix", cls.home / "first", env=BARE)
        cls.prefix = (cls.home / "first").rename(cls.home / "moved")

    def test_the_program_lints_and_fixes(self):
        self.assert_lints_and_fixes(self.prefix / "bin/dsvalidate")

    def test_another_project_finds_and_links_the_library(self):
        (self.dir / "CMakeLists.txt").write_text(example("cmake"))
        (self.dir / "main.cpp").write_text(example("cpp"))
        self.use("cmake", "-S", ".", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.use("cmake", "--build", "build")
        output = run(self.dir / "build/my_tool", cwd=self.dir / "tfrecord", env=BARE)
        self.assertIn("box-swapped: ", output)
        self.assertIn("wrote train.fixed.record", output)

    def test_the_exported_files_do_not_lead_back_to_the_checkout(self):
        files = list(self.prefix.glob("**/cmake/dsvalidate/*.cmake"))
        self.assertTrue(files)
        for path in files:
            self.assertNotIn(f"{ROOT}/", path.read_text(), path)
