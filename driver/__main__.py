"""`python -m tilehist` is the `tilehist` command."""

import sys

from tilehist.cli import main

if __name__ == "__main__":
    sys.exit(main())
