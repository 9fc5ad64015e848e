"""Active class selection and 1D classifiers.

The names in ``__init__.pyi`` are the public surface; every submodule is private. They load on
first use, so that ``acs --help`` does not wait for scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
