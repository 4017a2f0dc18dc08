"""The surrogate: a k-nearest-neighbour model of an operator, fitted to their demonstrations."""
