"""Bags as datasets that trainers load. `dataset.export` does the work."""

from pkgutil import iter_modules

from copilot_data.export import formats

FORMATS = tuple(module.name for module in iter_modules(formats.__path__))
