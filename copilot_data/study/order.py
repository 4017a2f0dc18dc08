"""Counterbalanced orders."""

import numpy as np


def balanced_orders(count: int) -> list[list[int]]:
    """Return Williams's design: each item is as often in each place, and after each other item."""
    zigzag = [(i + 1) // 2 if i % 2 else -(i // 2) for i in range(count)]
    rows = [[(step + shift) % count for step in zigzag] for shift in range(count)]
    return rows + [row[::-1] for row in rows] * (count % 2)


def interleaved(count: int, rounds: int, participant: int, seed: int) -> list[int]:
    """Return one participant's trials: every round has each item once.

    A participant meets every order before any again, shuffled so that none can be foreseen. In
    each round, participants who follow each other get the orders in turn.
    """
    rows, rng = balanced_orders(count), np.random.default_rng(seed)
    drawn = np.concatenate([rng.permutation(len(rows)) for _ in range(0, rounds, len(rows))])
    return [item for row in drawn[:rounds] for item in rows[(row + participant) % len(rows)]]
