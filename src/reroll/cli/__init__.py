"""The ``reroll`` command. Each subcommand imports its heavy libraries only when it runs."""

import argparse
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from reroll.cli import analyze, build, cache, learn, notebooks, run, sample, sweep, time
from reroll.cli.stopping import stopping_cleanly
from reroll.errors import InputError
from reroll.startup import hurry

COMMANDS = (build, notebooks, sample, sweep, learn, time, analyze, run, cache)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # Not every console has every character.
            stream.reconfigure(errors="backslashreplace")
    hurry()
    with stopping_cleanly() as signals:
        try:
            arguments = make_parser().parse_args(argv)
            status = arguments.run(arguments) or 0
            print(end="", flush=True)  # A full disk or a closed pipe shows only now.
            return status
        except BaseException as error:
            # A library may turn an interruption into an error of its own.
            if signals or isinstance(error, KeyboardInterrupt):
                return _interrupted(signals)
            if not isinstance(error, InputError | OSError | MemoryError):
                raise
            return _failed(error)


def make_parser() -> argparse.ArgumentParser:
    """Return the parser of every subcommand."""
    parser = argparse.ArgumentParser(
        prog="reroll", description="Rerun two papers on randomness in learning."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="Show the version and exit.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        name = command.__name__.rpartition(".")[2]
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # It is slow to import.

        print(f"reroll {version('reroll')}")
        parser.exit()


def _interrupted(signals: list[int]) -> int:
    status = 128 + (signals[0] if signals else signal.SIGINT)
    with suppress(OSError):  # The terminal may have gone.
        print("\nreroll: interrupted. Run the same command to go on from here.", file=sys.stderr)
    if signals and any(thread.name == "reroll" for thread in threading.enumerate()):
        os._exit(status)  # All is saved, and Python would wait for this task to end.
    return status


def _failed(error: BaseException) -> int:
    try:
        print(end="", flush=True)
    except OSError:  # Python would try again as it exits, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if isinstance(error, BrokenPipeError):  # A reader such as `head` has seen enough.
        return 141
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: " * bool(error.filename) + error.strerror
    else:
        message = "there is not enough memory" if isinstance(error, MemoryError) else str(error)
    print(f"reroll: {message}", file=sys.stderr)
    return 2
