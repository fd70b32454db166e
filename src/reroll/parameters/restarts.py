"""Parameters of Part I."""

from reroll.parameters.spec import Parameter

PARAMETERS: tuple[Parameter, ...] = ()
