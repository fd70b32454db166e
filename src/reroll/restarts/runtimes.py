"""A sample of run times that knows which runs were stopped before they finished."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, init=False, eq=False)
class RunTimes:
    """Run times, each with a flag that says whether the run finished."""

    times: NDArray
    finished: NDArray[np.bool_]

    def __init__(self, times: ArrayLike, finished: ArrayLike) -> None:
        object.__setattr__(self, "times", np.asarray(times))
        object.__setattr__(self, "finished", np.asarray(finished, dtype=bool))
