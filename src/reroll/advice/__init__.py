"""Should you restart? Advice from a sample of run times, checked on runs that it did not see."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
