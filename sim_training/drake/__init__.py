"""A second physics engine, in which copilots are judged and nothing is trained or tuned."""
