"""Models of the operator."""
