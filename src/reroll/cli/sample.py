"""Train many networks and write the epochs that each one needed."""

import argparse
import itertools
import sys
from pathlib import Path

from reroll.cli.flags import add_training_flags, read_training_flags
from reroll.errors import InputError
from reroll.parameters.dynamic import BUDGET, BUDGET_CAPS
from reroll.storage import write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE", help="CSV file to write. Default: print it.")
    parser.add_argument(
        "--strategy",
        default="none",
        help="When to restart: none, fixed:T, luby, luby:UNIT, walsh:G, poisson:MEAN, or a file "
        "from `reroll learn`. Each time is then the total of all attempts. Default: none.",
    )
    parser.add_argument(
        "--budget", metavar="N", help=f"{BUDGET.help} Default: {BUDGET_CAPS} times --max-epochs."
    )
    add_training_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    budget = BUDGET.check(arguments.budget)
    if arguments.out and Path(arguments.out).resolve() == Path(arguments.strategy).resolve():
        raise InputError(f"--out would overwrite the policy in {arguments.out}")
    dataset, recipe, workers, values = read_training_flags(arguments)

    from reroll.networks import restart_runs

    strategy, runs, seed = arguments.strategy, values["runs"], values["seed"]
    sample = restart_runs(
        dataset, recipe, strategy, runs, budget=budget, seed=seed, workers=workers
    ).times
    rows = enumerate(zip(sample.times, sample.finished, strict=True))
    lines = itertools.chain(
        ["run,time,finished\n"], (f"{run},{time},{int(done)}\n" for run, (time, done) in rows)
    )
    if arguments.out:
        write_whole(arguments.out, lines)
    else:
        sys.stdout.writelines(lines)
    summary = f"{sample.finished.sum():,} of {len(sample):,} runs finished"
    if sample.censored:
        restarting = strategy.strip().lower() != "none"
        limit = "budget" if restarting or sample.times.max() < recipe.max_epochs else "cap"
        summary += f"; the {limit} of {sample.times.max():,} epochs stopped {sample.censored:,}"
    else:
        summary += f", in {sample.times.mean():,.1f} epochs on average"
    print(summary + ".", file=sys.stderr)
