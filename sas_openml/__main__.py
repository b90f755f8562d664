"""`python -m sas_openml` is the `sas-openml` command."""

import sys

from sas_openml._cli import main

if __name__ == "__main__":
    sys.exit(main())
