"""The replay node, which plays a recorded episode as the operator's command."""
