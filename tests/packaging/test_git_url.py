"""pip builds the last commit from a clone of its own, in the environment of environment.yml."""

from installed import CONDA_ENV, ROOT, InstalledTest, run


class GitUrl(InstalledTest):
    def test_it_lints_and_fixes(self):
        in_conda = [CONDA_ENV, "build", "--file", ROOT / "environment.yml"]
        venv = self.home / "venv"
        # scikit-build-core is the environment's, so that the test needs no package index.
        run(*in_conda, "python", "-m", "venv", "--system-site-packages", venv)
        pip = [venv / "bin/python", "-m", "pip", "install", "--no-build-isolation", "--no-index"]
        run(*in_conda, *pip, f"git+{ROOT.as_uri()}", cwd=self.home)
        self.assert_python_lints_and_fixes(venv)
