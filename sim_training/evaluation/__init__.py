"""Judging copilots."""
