"""Show where finished runs and executed chapters are kept, or clear them."""

import argparse
import shutil

from reroll.storage import cache_folder

# Only these are Reroll's own: $REROLL_CACHE may name a folder that holds other things too.
PARTS = ("runs", "chapters")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="Delete what is kept.")


def run(arguments: argparse.Namespace) -> None:
    parts = [cache_folder() / name for name in PARTS if (cache_folder() / name).is_dir()]
    size = sum(path.stat().st_size for part in parts for path in part.rglob("*") if path.is_file())
    if arguments.clear:
        for part in parts:
            shutil.rmtree(part)
    print(f"{cache_folder()}: {size / 1e6:,.1f} MB {'cleared' if arguments.clear else 'kept'}")
