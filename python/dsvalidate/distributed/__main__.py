"""`python -m dsvalidate.distributed` is dsvalidate-dask."""

import sys

from .cli import main

sys.exit(main())
