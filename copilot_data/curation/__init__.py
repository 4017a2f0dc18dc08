"""Measuring, labelling, choosing and splitting bags, none of which changes one."""
