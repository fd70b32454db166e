"""Parameters of Part I."""

from reroll.parameters.spec import Parameter

PARAMETERS: tuple[Parameter, ...] = (
    Parameter(
        "gammas", [2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0],
        "Growth factors of Walsh's schedule.", float, 1.01, 1000, many=True,
    ),
    Parameter("trials", 1000, "Simulated jobs in each Monte Carlo estimate.", low=2, high=100_000),
    Parameter(
        "table_widths", [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
        "Hidden units of the networks in the cross-validation table.",
        low=0, high=4096, many=True, quick=[1, 3, 6],
    ),
    Parameter(
        "table_repeats", 10, "Repeats of the cross-validation in that table.",
        low=1, high=10_000, quick=1,
    ),
)  # fmt: skip
