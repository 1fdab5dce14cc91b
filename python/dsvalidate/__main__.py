"""`python -m dsvalidate`: this process becomes the binary."""

import os
import sys

from ._errors import Error
from ._locate import VARIABLE, find_binary


def main() -> None:
    os.environ.setdefault("DSVALIDATE_PYTHON", sys.executable)
    try:
        binary = find_binary()
        # If the variable names a script that leads here, the second round looks elsewhere.
        os.environ.pop(VARIABLE, None)
        try:
            os.execv(binary, [binary, *sys.argv[1:]])
        except OSError as error:
            raise Error(f"cannot run {binary}: {error.strerror}") from error
    except Error as error:
        print(f"dsvalidate: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
