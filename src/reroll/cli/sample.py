"""Train many networks and write the epochs that each one needed."""

import argparse
import itertools
import sys

from reroll.cli.flags import add_training_flags, read_training_flags
from reroll.storage import write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE", help="CSV file to write. Default: print it.")
    add_training_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    dataset, recipe, workers, values = read_training_flags(arguments)

    from reroll.networks import sample_runs

    sample = sample_runs(dataset, recipe, values["runs"], seed=values["seed"], workers=workers)
    rows = enumerate(zip(sample.times, sample.finished, strict=True))
    lines = itertools.chain(
        ["run,time,finished\n"], (f"{run},{time},{int(done)}\n" for run, (time, done) in rows)
    )
    if arguments.out:
        write_whole(arguments.out, lines)
    else:
        sys.stdout.writelines(lines)
    print(f"{sample.finished.sum():,} of {len(sample.times):,} runs finished.", file=sys.stderr)
