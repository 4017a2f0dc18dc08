"""A lab's own insertion: its dimensions or meshes, and the task that follows from them."""

KINDS = ("round", "rectangular", "keyed", "mesh")
"""The kinds of part whose task file may leave out all that can be derived."""
