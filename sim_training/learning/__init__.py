"""Training a copilot. The only package that imports torch."""
