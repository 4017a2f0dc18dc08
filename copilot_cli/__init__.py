"""The `teleop-copilot` command: one small module for each thing that it does."""
