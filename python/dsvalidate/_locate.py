"""Finds the binary. The command imports this on every start, so it imports next to nothing."""

import os

from ._errors import Error

VARIABLE = "DSVALIDATE"


def find_binary() -> str:
    """The absolute path of the one that $DSVALIDATE names, else of the package's own, else from the PATH."""
    if named := os.environ.get(VARIABLE):
        if not _is_executable(named):
            raise Error(f"{VARIABLE} is {named}, which is not an executable file")
        return os.path.abspath(named)
    bundled = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "dsvalidate")
    if os.path.isfile(bundled):
        return bundled
    for folder in os.get_exec_path():
        candidate = os.path.join(folder, "dsvalidate")
        # A script is this package's own command, or a shim that leads to it.
        if _is_executable(candidate) and not _is_script(candidate):
            return os.path.abspath(candidate)
    raise Error(
        f"the dsvalidate binary is neither at {bundled} nor on the PATH; "
        f"install the wheel, or set {VARIABLE} to the binary's path"
    )


def _is_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _is_script(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(2) == b"#!"
    except OSError:
        return False  # A script could not run unread.
