"""The error that Reroll raises when the remedy is in the caller's hands."""


class InputError(ValueError):
    """A file, parameter or argument cannot be used. The message names the cause."""
