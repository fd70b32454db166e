"""A randomized backtracking search, as an example of run times that come from no network."""

import numpy as np

from reroll.restarts import Attempt


def place_queens(size: int, cutoff: float, rng: np.random.Generator) -> Attempt:
    """Put ``size`` queens on a board so that none attacks another, within ``cutoff`` steps.

    Rows are filled from the top, each trying its safe squares in a random order. A row with
    none left sends the search back to the row above. One step is one queen put down.

    Examples
    --------
    >>> place_queens(4, 1000, np.random.default_rng(0)).value in ([1, 3, 0, 2], [2, 0, 3, 1])
    True
    """
    orders = [rng.permutation(size).tolist() for _ in range(size)]
    board: list[int] = []
    steps = 0

    def extend(columns: int, left: int, right: int) -> bool:
        """The arguments hold one bit for each square of this row that is under attack."""
        nonlocal steps
        if len(board) == size:
            return True
        attacked = columns | left | right
        for column in orders[len(board)]:
            square = 1 << column
            if not attacked & square and steps < cutoff:
                steps += 1
                board.append(column)
                if extend(columns | square, (left | square) << 1, (right | square) >> 1):
                    return True
                board.pop()
        return False

    solved = extend(0, 0, 0)
    return Attempt(steps, solved, board if solved else None)
