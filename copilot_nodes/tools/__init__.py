"""What runs outside a session: `doctor`, `first-run`, `accept` and `rehearse`."""
