"""Reading and writing files: configs, presets, size limits, and outputs that appear whole."""
