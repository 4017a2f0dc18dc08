"""The live stack. Each node has a folder, in which `node.py` is a thin shell around its logic."""
