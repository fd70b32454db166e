"""A learned restart policy: it decides at each checkpoint, and is stored as a JSON file."""

import json
import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reroll.errors import InputError
from reroll.policies.bars import apply_bars
from reroll.policies.curves import Curves, as_checkpoints, as_signals
from reroll.policies.forecast import DEPTH, Layers, predict
from reroll.restarts import RunTimes
from reroll.storage import write_whole

FORMAT, VERSION = "reroll-policy", 1
MAX_FILE_BYTES = 100_000_000
CHUNK = 2048  # Runs scored at once, which bounds the memory.


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """Go on while a run's score clears the bar at each checkpoint; otherwise start again.

    Get one from `learn_policy` or `Policy.load`.

    Attributes
    ----------
    checkpoints, bars
        When a run is judged, and the score that it needs there.
    cutoff
        The time at which every run is abandoned: nothing was recorded beyond it.
    names
        The signals that the policy reads, in order.
    centre, scale
        Shape (checkpoints, 2 × signals): what standardises the signals and their changes.
    models
        The forecasting networks, whose scores are averaged.
    expected_time
        The cross-validated time to a success, abandoned attempts included.
    fixed_time
        The same for the best fixed cutoff on the recorded runs.
    learning_time
        The time that the recorded runs took.
    context
        What the runs were made with, so that the policy is not used on something else.
    """

    checkpoints: NDArray
    bars: NDArray
    cutoff: float
    names: tuple[str, ...]
    centre: NDArray
    scale: NDArray
    models: list[Layers]
    expected_time: float
    fixed_time: float
    learning_time: float
    context: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Policy: {len(self.checkpoints)} checkpoints, cutoff {self.cutoff:g}>"

    @property
    def payback(self) -> float:
        """The trainings after which the saving over the fixed cutoff has paid for the record."""
        saving = self.fixed_time - self.expected_time
        return self.learning_time / saving if saving > 0 else math.inf

    def keeps(self, time: float, signals: ArrayLike, previous: ArrayLike | None = None) -> NDArray:
        """Return whether each unfinished run should go on, after ``time``.

        ``signals`` has shape (runs, signals) or (runs, parts, signals). ``previous`` holds the
        same at the checkpoint before; the first checkpoint needs none. Between checkpoints
        every run goes on, and from the cutoff none does.
        """
        now = as_signals(signals, axes=1)
        if now.shape[-1] != len(self.names):
            raise InputError(f"the policy reads {len(self.names)} signals, not {now.shape[-1]}")
        if time >= self.cutoff or time not in self.checkpoints:
            return np.full(len(now), time < self.cutoff)
        k = int(np.searchsorted(self.checkpoints, time))
        before = now if k == 0 else None if previous is None else as_signals(previous, axes=1)
        if before is None or before.shape != now.shape:
            raise InputError(
                f"at {time:g} the policy also needs the same runs' signals at "
                f"{self.checkpoints[k - 1]:g}: give them as previous"
            )
        return self.score(k, now, before) >= self.bars[k]

    def score(self, k: int | NDArray, now: NDArray, before: NDArray) -> NDArray:
        """Score runs at the checkpoints numbered ``k``. Higher promises a sooner finish."""
        inputs = standardise(describe(now, before), k, self.centre, self.scale)
        return np.mean([predict(model, inputs) for model in self.models], axis=0, dtype=float)

    def scores(self, curves: Curves) -> NDArray:
        """Return the scores of recorded runs, with shape (runs, checkpoints)."""
        curves = curves.select(self.names).at(self.checkpoints)
        scores, (runs, ks) = np.full(curves.running.shape, np.nan), np.nonzero(curves.running)
        for start in range(0, len(runs), CHUNK):
            run, k = runs[start : start + CHUNK], ks[start : start + CHUNK]
            now, before = curves.signals[run, k], curves.signals[run, np.maximum(k - 1, 0)]
            scores[run, k] = self.score(k, now, before)
        return scores

    def replay(self, curves: Curves) -> RunTimes:
        """Return the time that each recorded run would have been given, and whether it finished.

        Pass the result to `time_per_success`. Use runs that the policy did not learn from.
        """
        judged = apply_bars(curves.at(self.checkpoints), self.scores(curves), self.bars)
        return curves.stopped_at(np.minimum(judged.times, self.cutoff))

    def to_json(self) -> str:
        """Return the text of the policy's file, one key on each line."""
        content = {"format": FORMAT, "version": VERSION}
        content |= {item.name: getattr(self, item.name) for item in fields(self)}
        lines = (
            f'"{key}": {json.dumps(value, default=np.ndarray.tolist, allow_nan=False)}'
            for key, value in sorted(content.items(), key=lambda item: item[0] in _BULKY)
        )
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: str | Path) -> None:
        """Write the policy as JSON. The file holds numbers and names, and no code."""
        write_whole(path, self.to_json())

    @classmethod
    def load(cls, path: str | Path) -> "Policy":
        """Read a policy's file, and refuse one that is damaged or of a later format."""
        try:
            with open(path, "rb") as file:
                text = file.read(MAX_FILE_BYTES + 1)
            if len(text) > MAX_FILE_BYTES:
                raise ValueError(f"it is larger than {MAX_FILE_BYTES // 10**6} MB")
            content = json.loads(text)
        except OSError as error:
            raise InputError(f"cannot read the policy {path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a policy's JSON file: {error}") from None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(f"{path} is not a policy: make one with `reroll learn`")
        if content.get("version") != VERSION:
            raise InputError(
                f"{path} has format version {content.get('version')!r}, and this release reads "
                f"version {VERSION}: upgrade Reroll, or learn the policy again"
            )
        try:
            return cls(**_checked(content))
        except KeyError as error:
            raise InputError(f"the policy {path} is damaged: it has no {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the policy {path} is damaged: {error}") from None


def describe(now: NDArray, before: NDArray) -> NDArray:
    """Put each signal's latest change beside it. What is not a finite number becomes NaN."""
    with np.errstate(invalid="ignore", over="ignore"):
        features = np.concatenate([now, now - before], axis=-1)
    return np.where(np.isfinite(features), features, np.nan)


def standardise(features: NDArray, k: int | NDArray, centre: NDArray, scale: NDArray) -> NDArray:
    """Return a model's inputs: how each feature compares with the recorded runs', and the time."""
    inputs = np.empty((*features.shape[:-1], features.shape[-1] + 1), dtype=np.float32)
    with np.errstate(over="ignore"):
        inputs[..., :-1] = np.clip((features - centre[k, None]) / scale[k, None], -4, 4)
    inputs[..., -1] = np.reshape(3 * (k + 0.5) / len(centre) - 1.5, (-1, 1))
    inputs[np.isnan(inputs)] = 0
    return inputs


_BULKY = "centre", "scale", "models"


def _checked(content: dict[str, Any]) -> dict[str, Any]:
    """Return a policy's fields from the content of its file."""
    checkpoints, names = as_checkpoints(content["checkpoints"]), content["names"]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError("names must be a list of texts")
    if not isinstance(content["context"], dict):
        raise ValueError("context must be a JSON object")
    values: dict[str, Any] = {"checkpoints": checkpoints, "names": tuple(names)}
    values["context"] = content["context"]
    values["bars"] = _array("bars", content["bars"], checkpoints.shape, float)
    for name in "centre", "scale":
        values[name] = _array(name, content[name], (len(checkpoints), 2 * len(names)), np.float32)
    for name in "cutoff", "expected_time", "fixed_time", "learning_time":
        values[name] = float(_array(name, content[name], (), float))
    if values["cutoff"] <= checkpoints[-1] or (values["scale"] <= 0).any():
        raise ValueError("the cutoff must follow the checkpoints, and scale must be positive")
    if not content["models"] or any(len(model) != DEPTH for model in content["models"]):
        raise ValueError(f"models must list networks of {DEPTH} layers")
    values["models"] = []
    for model in content["models"]:
        inputs = [2 * len(names) + 1, *(len(layer) - 1 for layer in model[1:]), 1]
        shapes = [(inputs[k] + 1, inputs[k + 1]) for k in range(DEPTH)]
        layers = zip(model, shapes, strict=True)
        values["models"].append([_array("a layer", *layer, np.float32) for layer in layers])
    return values


def _array(name: str, values: Any, shape: tuple, kind: type) -> NDArray:
    with np.errstate(over="ignore"):
        array: NDArray = np.asarray(values, dtype=kind)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers in the shape {shape}")
    return array
