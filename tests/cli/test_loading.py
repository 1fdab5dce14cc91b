"""Which shared libraries the program loads, and from where."""

import os
import shutil

from support import SAMPLES, CliTest, late_libraries


class Loading(CliTest):
    def test_a_library_in_the_current_folder_is_not_loaded(self):
        # The program starts in other people's folders. The loader would stop at either of these.
        for name in ["libc.so.6", "libz.so.1"]:
            self.write(name, "text")
        self.assertIn("box-swapped", self.cli("rules").stdout)

    def test_a_broken_library_stops_only_the_runs_that_need_it(self):
        late = late_libraries()
        if not late:
            self.skipTest("this build loads every library at its start")
        for soname in late:
            self.write(f"broken/{soname}", "text")
        broken = {"env": {**os.environ, "LD_LIBRARY_PATH": str(self.dir / "broken")}}
        data = self.copy(SAMPLES / "yolo/broken", "data")
        shutil.make_archive(self.dir / "data", "zip", data)
        self.assertEqual(self.cli("lint", data, status=1, **broken).stdout, self.cli("lint", data).stdout)
        for args, library in (
            (["lint", "data.zip"], "libzip"),
            (["show", data, "-o", "shown"], "lib(f|opencv)"),
        ):
            told = self.cli(*args, status=2, **broken).stderr
            self.assertRegex(told, rf"cannot load a library: .*{library}")
