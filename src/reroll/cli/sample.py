"""Train many networks and write the epochs that each one needed."""

import argparse
import sys

from reroll.cli.flags import add_training_flags, read_training_flags, write_output
from reroll.parameters.training import BUDGET, BUDGET_CAPS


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
    dataset, recipe, workers, values = read_training_flags(arguments)

    from reroll.networks import restart_runs
    from reroll.restarts.intervals import mean_time

    strategy, runs, seed = arguments.strategy, values["runs"], values["seed"]
    result = restart_runs(
        dataset, recipe, strategy, runs, budget=budget, seed=seed, workers=workers
    )
    write_output(arguments.out, result.times.csv_lines())

    summary = f"{result.finished.sum():,} of {runs:,} runs finished"
    restarting = strategy.strip().lower() != "none"
    diverged = 0 if restarting else result.diverged.sum()
    if diverged:
        summary += f"; {diverged:,} diverged"
    if stopped := result.times.censored - diverged:
        limit = "budget" if restarting or result.epochs.max() < recipe.max_epochs else "cap"
        summary += f"; the {limit} of {result.epochs.max():,} epochs stopped {stopped:,}"
    if result.finished.any():
        mean = mean_time(result.epochs, "{:,.1f}".format, "epochs")
        summary += f". The mean is {'at least ' * (not result.finished.all())}{mean}"
    print(summary + ".", file=sys.stderr)
