"""A lab's own parts in the simulator: solids, their convex pieces, and the holder."""
