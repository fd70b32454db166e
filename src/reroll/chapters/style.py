"""The one look that all figures share."""

import seaborn as sns

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#595959"


def use_style() -> None:
    """Apply the book's style to every later Matplotlib figure."""
    sns.set_theme(
        style="ticks",
        palette=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY],
        rc={
            "figure.figsize": (6.8, 3.8),
            "figure.constrained_layout.use": True,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "image.cmap": "viridis",
        },
    )
