"""pip builds the last commit from a clone of its own."""

import os
from pathlib import Path

from installed import BARE, CONDA_ENV, ROOT, InstalledTest, loaded_libraries, run

IN_CONDA = [CONDA_ENV, "build", "--file", ROOT / "environment.yml"]


class GitUrl(InstalledTest):
    def install(self, *launcher):
        venv = self.dir / "venv"
        # scikit-build-core is the environment's, so that the test needs no package index.
        run(*IN_CONDA, "python", "-m", "venv", "--system-site-packages", venv)
        pip = [venv / "bin/python", "-m", "pip", "install", "--no-build-isolation", "--no-index"]
        run(*launcher, *pip, f"git+{ROOT.as_uri()}", cwd=self.home)
        self.assert_python_lints_and_fixes(venv)
        return loaded_libraries(venv / "bin/dsvalidate").values()

    def test_in_the_environment_of_environment_yml(self):
        self.install(*IN_CONDA)

    def test_the_systems_compiler_takes_no_library_from_a_conda_environment(self):
        prefix = Path(run(*IN_CONDA).strip()).resolve()
        path = os.pathsep.join([str(prefix / "bin"), BARE["PATH"]])
        libraries = self.install("env", f"PATH={path}", f"CONDA_PREFIX={prefix}")
        self.assertEqual([library for library in libraries if library.is_relative_to(prefix)], [])
