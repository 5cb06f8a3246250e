"""Analyse a user study that compares recommender systems.

Load a study with `load_study`, and pass it to an analysis such as `contrasts`, or to `write_report`.
"""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi load on first use, since the libraries behind them take seconds to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
