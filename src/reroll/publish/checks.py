"""Refuse at once what a chapter would refuse minutes later."""

import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from reroll.data import load_dataset
from reroll.errors import InputError
from reroll.networks import Recipe, Trainer, Workers
from reroll.networks.scheduling import duration_warning


def check_inputs(values: Mapping[str, Any], workers: Workers, used: Collection[str]) -> None:
    """Try the files and the networks that the parameters in ``used`` name. Warn of a long wait."""
    recipe = Recipe.from_mapping(values)
    dataset = load_dataset(values["data"], values["label"], values["drop"])
    if "runtimes" in used and values["runtimes"]:
        try:
            _check_runtimes(values)
        except InputError as error:  # Its advice names the flags of `reroll analyze`.
            flags = r"--(column|finished|cap|by)[ =]"
            raise InputError(re.sub(flags, r"-p runtimes_\1=", str(error))) from None
    for name in {"table_widths", "map_widths"}.intersection(used):
        Trainer(dataset, replace(recipe, hidden=max(values[name])), workers)
    if "runs" in used:
        trainer = Trainer(dataset, recipe, workers)
        if warning := duration_warning(trainer, values["runs"], recipe.max_epochs):
            logging.getLogger("reroll").warning(warning)


def _check_runtimes(values: Mapping[str, Any]) -> None:
    from reroll.advice.piles import check_pile
    from reroll.data import is_own_format, read_runs
    from reroll.restarts import RunTimes

    options = {name: values[f"runtimes_{name}"] for name in ("column", "finished", "cap", "by")}
    times, finished, _ = read_runs(values["runtimes"], **options)
    sample = RunTimes(times, finished)
    if options["cap"] is None and not is_own_format(values["runtimes"]):
        check_pile(sample, values["runtimes"].name)
