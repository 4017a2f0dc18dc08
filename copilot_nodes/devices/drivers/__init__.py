"""One module for each kind of hardware, with `Settings` and `connect(settings, host) -> Source`.

A module imports its library only inside `connect`, so that any preset can be read without it.
"""
