"""Parameters of the chapter on a reader's own run times."""

from reroll.parameters.spec import Parameter

PARAMETERS: tuple[Parameter, ...] = ()
