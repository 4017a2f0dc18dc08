"""The copilot node, which adds a learned correction to the operator's command."""
