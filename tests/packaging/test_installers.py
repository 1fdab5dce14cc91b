"""The program finds its libraries, and the package its program, wherever an installer puts them."""

from pathlib import Path

from installed import BARE, CONDA_ENV, InstalledTest, loaded_libraries, package, run
from release_page import serving

FIRST_RULE = "import dsvalidate; print(dsvalidate.lint('csv', select=['box-swapped']).findings[0].rule)"


class Installers(InstalledTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.tools = Path(run(CONDA_ENV, "installers", "python=3.12", "pip", "pipx", "uv").strip()) / "bin"
        cls.python = cls.tools / "python"
        cls.path = f"{cls.tools}:{BARE['PATH']}"

    def setUp(self):
        super().setUp()
        self.user = self.dir / "user"
        self.env = {
            **BARE,
            "HOME": str(self.user),
            "PIP_NO_INDEX": "1",
            "UV_OFFLINE": "1",
            "UV_NO_INDEX": "1",
        }

    def install(self, tool, *arguments):
        run(self.tools / tool, *arguments, package("whl"), env=self.env)

    def assert_works(self, command, python, **variables):
        self.assertEqual(command.read_bytes()[:4], b"\x7fELF")
        self.assertTrue(loaded_libraries(command.resolve())["libstdc++.so.6"].is_relative_to(self.user))
        self.assertIn("error[box-swapped]", self.use(command, "lint", "csv", status=1))
        self.assertEqual(
            run(python, "-c", FIRST_RULE, cwd=self.dir, env=self.env | variables), "box-swapped\n"
        )
        # Only the package can tell that it is fsspec that is missing.
        with serving(self.dir) as host:
            lint = ["sh", "-c", '"$0" lint "$1" 2>&1', command, f"{host.url}/csv/train_labels.csv"]
            said = run(*lint, status=2, env=self.env | variables)
        self.assertIn("fsspec", said)
        self.assertNotIn("needs the Python package", said)

    def test_pip_user(self):
        self.install("pip", "install", "--user")
        self.assert_works(self.user / ".local/bin/dsvalidate", self.python, PATH=self.path)
        run(self.tools / "pip", "uninstall", "--yes", "dsvalidate", env=self.env)
        self.assertEqual([path for path in (self.user / ".local").rglob("*") if path.is_file()], [])

    def test_pip_target(self):
        self.install("pip", "install", "--target", self.user)
        self.assert_works(
            self.user / "bin/dsvalidate", self.python, PATH=self.path, PYTHONPATH=str(self.user)
        )

    def test_pipx(self):
        # It first installs pip for itself.
        (pip,) = self.tools.parent.glob("lib/python3.12/ensurepip/_bundled/pip-*.whl")
        self.env["PIP_FIND_LINKS"] = pip.parent.as_uri()
        self.install("pipx", "install")
        command = self.user / ".local/bin/dsvalidate"
        self.assert_works(command, command.resolve().with_name("python"))

    def test_uv_tool(self):
        for mode in ("hardlink", "symlink"):
            with self.subTest(mode):
                self.install(
                    "uv", "tool", "install", "--reinstall", "--python", self.python, "--link-mode", mode
                )
                python = self.user / ".local/share/uv/tools/dsvalidate/bin/python"
                # Behind a symbolic link, the program is in uv's cache, with no Python beside it.
                named = {"DSVALIDATE_PYTHON": str(python)} if mode == "symlink" else {}
                self.assert_works(self.user / ".local/bin/dsvalidate", python, **named)
