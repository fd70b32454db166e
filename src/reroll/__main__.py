"""Run the command as ``python -m reroll``."""

import sys

from reroll.cli import main

if __name__ == "__main__":
    sys.exit(main())
