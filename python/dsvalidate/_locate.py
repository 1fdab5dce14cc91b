"""Finds the binary. `python -m dsvalidate` imports this on every start, so it imports next to nothing."""

import os

from ._errors import Error

VARIABLE = "DSVALIDATE"


def find_binary() -> str:
    """The absolute path of the one that $DSVALIDATE names, else of the package's own, else from the PATH."""
    if named := os.environ.get(VARIABLE):
        if not _is_executable(named):
            raise Error(f"{VARIABLE} is {named}, which is not an executable file")
        return os.path.abspath(named)
    own = _own_folder()
    for folder in (own, *os.get_exec_path()):
        candidate = os.path.join(folder, "dsvalidate")
        # A script is a shim, which may lead back to this package.
        if _is_executable(candidate) and not _is_script(candidate):
            return os.path.abspath(candidate)
    raise Error(
        f"the dsvalidate binary is neither in {own} nor on the PATH; "
        f"install the wheel, or set {VARIABLE} to the binary's path"
    )


def _own_folder() -> str:
    """Where this copy of the package has its command, which need not be in this Python's bin/."""
    site = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    beside = os.path.join(site, "bin")  # By `pip install --target`.
    if os.path.isfile(os.path.join(beside, "dsvalidate")) or not site.endswith("-packages"):
        return beside
    # PREFIX/lib/python3.N/site-packages. A venv's lib64, or a Debian's dist-packages, is as deep.
    return os.path.normpath(os.path.join(site, "../../../bin"))


def _is_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _is_script(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(2) == b"#!"
    except OSError:
        return False  # A script could not run unread.
