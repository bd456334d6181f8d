"""Rank, solve and simulate agents that play and learn against each other.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so that
``import interplay`` does not wait for SciPy, Numba, DuckDB or Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
