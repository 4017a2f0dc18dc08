"""Bags on disk, written so that a cut at any moment can be recovered."""
