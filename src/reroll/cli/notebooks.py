"""Write the chapters as notebooks to edit and run."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="Where to write. No file is overwritten.")
    parser.add_argument("--student", action="store_true", help="Leave out the solutions.")


def run(arguments: argparse.Namespace) -> None:
    from reroll.publish.handouts import write_notebooks

    matches = write_notebooks(Path(arguments.folder).expanduser(), student=arguments.student)
    for name in (name for name, same in matches.items() if not same):
        print(f"Kept {name}: it was there already, and differs from the one that was asked for.")
    print(f"{sum(matches.values())} of {len(matches)} notebooks are ready in {arguments.folder}")
