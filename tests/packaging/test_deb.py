"""The Debian package, unpacked under a folder of the test's own, which takes no root."""

import gzip
import re

from installed import InstalledTest, loaded_libraries, package, run
from support import late_libraries


class Deb(InstalledTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run("dpkg-deb", "--extract", package("deb"), cls.home / "root")
        cls.program = cls.home / "root/usr/bin/dsvalidate"
        cls.share = cls.home / "root/usr/share"

    def test_it_lints_and_fixes(self):
        self.assert_lints_and_fixes(self.program)

    def test_depends_names_the_packages_of_its_libraries_and_no_others(self):
        loaded = loaded_libraries(self.program)
        needed = re.findall(r"\(NEEDED\).*\[(lib.*)\]", run("readelf", "--dynamic", self.program))
        # dpkg knows some files by their paths from before /lib became /usr/lib.
        patterns = ["*" + str(loaded[soname]).removeprefix("/usr") for soname in needed]
        patterns += [f"*/{soname}" for soname in late_libraries(self.program)]
        owners = {line.split(":")[0] for line in run("dpkg-query", "--search", *patterns).splitlines()}
        depends = run("dpkg-deb", "--field", package("deb"), "Depends").split(",")
        self.assertEqual({entry.split()[0] for entry in depends}, owners)

    def test_the_man_page_and_completions_are_where_debian_looks(self):
        self.assertIn(
            b".TH DSVALIDATE", gzip.decompress((self.share / "man/man1/dsvalidate.1.gz").read_bytes())
        )
        self.assertTrue(
            (self.share / "zsh/vendor-completions/_dsvalidate").read_text().startswith("#compdef")
        )
        completion = self.share / "bash-completion/completions/dsvalidate.bash"
        self.assertRegex(self.use("bash", "-c", 'source "$0" && complete -p', completion), r" dsvalidate\n")

    def test_the_notices_of_what_is_compiled_in_come_with_it(self):
        doc = self.share / "doc/dsvalidate"
        for name, words in {
            "libcli11-dev": "University of Cincinnati",
            "libhdf5-dev": "The HDF Group",
            "libprotobuf-dev": "Google",
            "nlohmann-json3-dev": "Niels Lohmann",
        }.items():
            self.assertIn(words, (doc / "licenses" / name).read_text())
            self.assertIn(f"  {name} ", (doc / "copyright").read_text())

    def test_every_file_is_roots_and_only_root_may_write_it(self):
        for line in run("dpkg-deb", "--contents", package("deb")).splitlines():
            self.assertRegex(line, r"^[d-](rwxr-xr-x|rw-r--r--) root/root ")
