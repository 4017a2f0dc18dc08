"""Making many demonstrations of a few, and writing simulated trials as bags."""
