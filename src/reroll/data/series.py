"""A long yearly series to forecast."""

import pandas as pd

from reroll.data.datasets import BUNDLED


def sunspots() -> pd.Series:
    """Return yearly sunspot numbers (National Geophysical Data Center; public domain).

    Examples
    --------
    >>> sunspots().index[[0, -1]].tolist()
    [1700, 2008]
    """
    return pd.read_csv(BUNDLED / "sunspots.csv", index_col="year")["sunspots"]
