"""The teleop_input node, which turns any device into the operator's command."""
