"""Parameters of the chapters on policies and on where restarts pay."""

from reroll.parameters.spec import Parameter

PARAMETERS: tuple[Parameter, ...] = ()
