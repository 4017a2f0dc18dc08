"""The copilot_filter node: a copilot alone, between a lab's own command and its own controller."""
