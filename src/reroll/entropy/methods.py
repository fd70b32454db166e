"""Which way a fit takes its integrals, and how large a problem sampling accepts."""

from reroll.entropy.problem import Problem
from reroll.entropy.quadrature import MOST_PARAMETERS
from reroll.errors import InputError

MOST_SAMPLED_PARAMETERS = 2000
MOST_SAMPLED_BALANCES = 200_000


def candidates(problem: Problem, method: str) -> list[str]:
    """Return the numerical methods to try, in order."""
    d = problem.box.low.size
    if method not in ("auto", "quadrature", "smc"):
        raise InputError(f"method must be 'auto', 'quadrature' or 'smc', not {method!r}")
    require_size(d, problem.y.size)
    if method != "auto":
        return [method]
    return ["quadrature", "smc"] if d <= MOST_PARAMETERS else ["smc"]


def require_size(parameters: int, balances: int) -> None:
    """Refuse a problem that is too large to integrate numerically."""
    if parameters > MOST_SAMPLED_PARAMETERS or balances > MOST_SAMPLED_BALANCES:
        raise InputError(
            f"{parameters:,} parameters and {balances:,} observed numbers are too many: except "
            f"for hard linear fits, the limits are {MOST_SAMPLED_PARAMETERS:,} and "
            f"{MOST_SAMPLED_BALANCES:,}"
        )
