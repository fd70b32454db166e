"""A quick start for the processes that Reroll owns. The library leaves a user's process alone."""

import atexit
import gc
import sys


def hurry() -> None:
    """Spare this process some work that imports would do for nothing."""
    gc.set_threshold(50_000)  # Imports make many objects, and leave little garbage to look for.
    atexit.register(gc.freeze)
    # JupyterLab installs this optional checker of web addresses. Notebooks are checked without it,
    # but jsonschema would import it, and that takes half a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
