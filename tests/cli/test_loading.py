"""The program starts in other people's folders, so the loader must take nothing from there."""

from support import CliTest


class Loading(CliTest):
    def test_a_library_in_the_current_folder_is_not_loaded(self):
        # The loader would stop at either, since neither is a library.
        for name in ["libc.so.6", "libz.so.1"]:
            self.write(name, "text")
        self.assertIn("box-swapped", self.cli("rules").stdout)
