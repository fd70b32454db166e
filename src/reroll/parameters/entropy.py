"""Parameters of Part II."""

from reroll.parameters.spec import Parameter

PARAMETERS: tuple[Parameter, ...] = ()
