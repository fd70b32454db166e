"""Parameters of the chapters on policies and on where restarts pay."""

from reroll.parameters.spec import Parameter

# These two belong to the commands and the library, not to the book.
BUDGET_CAPS = 10  # The default budget, in multiples of max_epochs.
BUDGET = Parameter(
    "budget", None, "Total epochs after which a restarted run is given up.", low=1, high=10**12
)

HORIZON = Parameter(
    "horizon", None, "The most epochs that a run is recorded for.", low=2, high=10_000_000
)

PARAMETERS: tuple[Parameter, ...] = ()
