"""Passages from two novels, as a text classification problem."""

import pandas as pd

from reroll.data.datasets import BUNDLED


def austen() -> pd.DataFrame:
    """Return 150-word passages from Jane Austen's *Emma* and *Pride and Prejudice*.

    The text is in the public domain, and comes from Julia Silge's R package ``janeaustenr``.

    Examples
    --------
    >>> austen()["novel"].value_counts().to_dict()
    {'Emma': 300, 'Pride and Prejudice': 300}
    """
    return pd.read_csv(BUNDLED / "austen.csv.gz")
