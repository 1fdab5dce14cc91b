"""The wheel, in a new virtual environment of the oldest Python that it serves."""

import email
import platform
import re

from installed import BARE, CONDA_ENV, InstalledTest, loaded_libraries, package, run

GLIBC = {"libc", "libdl", "libm", "libpthread", "libresolv", "librt"}


class Wheel(InstalledTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.venv = cls.home / "venv"
        run(run(CONDA_ENV, "oldest-python", "python=3.9").strip() + "/bin/python", "-m", "venv", cls.venv)
        run(cls.venv / "bin/python", "-m", "pip", "install", "--no-index", package("whl"), env=BARE)
        cls.site = cls.venv / "lib/python3.9/site-packages"
        cls.program = cls.venv / "bin/dsvalidate"
        (cls.info,) = cls.site.glob("dsvalidate-*.dist-info")

    def test_it_lints_and_fixes(self):
        self.assert_python_lints_and_fixes(self.venv)

    def test_the_command_is_the_program_and_the_module_runs_it(self):
        self.assertEqual(self.program.read_bytes()[:4], b"\x7fELF")
        by_module = self.use(self.venv / "bin/python", "-m", "dsvalidate", "lint", "voc", status=1)
        self.assertEqual(by_module, self.use(self.program, "lint", "voc", status=1))

    def test_libraries_on_the_users_library_path_do_not_replace_its_own(self):
        for library in (self.venv / "libexec/dsvalidate").iterdir():
            (self.dir / library.name).write_text("not a library")
        run(self.program, "--version", env={"LD_LIBRARY_PATH": str(self.dir)})

    def test_every_module_is_valid_in_that_python_and_marked_as_typed(self):
        self.use(self.venv / "bin/python", "-m", "compileall", "-q", "-f", self.site / "dsvalidate")
        self.assertTrue((self.site / "dsvalidate/py.typed").is_file())

    def test_the_dask_command_names_the_extra_that_it_lacks(self):
        said = self.use("sh", "-c", '"$0" lint tfrecord 2>&1', self.venv / "bin/dsvalidate-dask", status=2)
        self.assertIn("install dsvalidate[dask]", said)

    def test_its_name_has_the_programs_version_and_suits_any_python(self):
        version = self.use(self.program, "--version").split()[-1]
        tags = f"py3-none-manylinux_2_28_{platform.machine()}"
        self.assertEqual(package("whl").name, f"dsvalidate-{version}-{tags}.whl")

    def test_only_extras_have_dependencies(self):
        metadata = email.message_from_string((self.info / "METADATA").read_text("utf-8"))
        extras = {re.search(r'extra == "(\w+)"|$', line)[1] for line in metadata.get_all("Requires-Dist")}
        self.assertEqual(extras, {"dask", "s3", "gcs", "http", "pandas"})

    def test_it_takes_nothing_from_the_system_but_glibc_2_28(self):
        loaded = loaded_libraries(self.program)
        bundled = [path for path in loaded.values() if path.is_relative_to(self.venv)]
        self.assertLessEqual({name.split(".")[0] for name in loaded if loaded[name] not in bundled}, GLIBC)
        versions = run("readelf", "--version-info", self.program, *bundled)
        self.assertLessEqual(max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", versions))), 28)

    def test_the_licences_of_what_it_bundles_come_with_it(self):
        for name, words in {
            "libopencv": "Apache License",
            "hdf5": "The HDF Group",
            "libstdcxx": "GNU GENERAL PUBLIC LICENSE",
            "libprotobuf-static": "Google",
            "nlohmann_json": "Niels Lohmann",
        }.items():
            notices = (self.info / "licenses/bundled" / name).iterdir()
            self.assertTrue(any(words.encode() in path.read_bytes() for path in notices), name)
