"""Restart policies that watch a run's learning curve, for curves from any framework."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
