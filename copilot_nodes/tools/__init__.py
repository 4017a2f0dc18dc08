"""What runs outside a session: `doctor`, `first-run` and `accept`."""
