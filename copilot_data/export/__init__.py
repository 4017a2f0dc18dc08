"""Bags as datasets that trainers load.

`dataset.export` does the work. Each format is the module of its name, with a class `Writer` that
meets `model.Writer`.
"""

FORMATS = ("lerobot", "rlds", "hdf5")
