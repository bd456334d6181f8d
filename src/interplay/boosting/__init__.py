"""Boosting as a zero-sum game between examples and hypotheses.

Names are imported on first use, because only `BoostClassifier` needs scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
