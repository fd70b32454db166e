"""The ``reroll`` command. Each subcommand imports its heavy libraries only when it runs."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version

from reroll.cli import analyze, build, cache, learn, notebooks, sample
from reroll.errors import InputError

COMMANDS = (build, notebooks, sample, learn, analyze, cache)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="reroll", description="Rerun two papers on randomness in learning."
    )
    parser.add_argument("--version", action="version", version=f"reroll {version('reroll')}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        name = command.__name__.rpartition(".")[2]
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except (InputError, OSError) as error:
        print(f"reroll: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nreroll: interrupted. Run the same command to go on from here.", file=sys.stderr)
        return 130
