# The operators of peg.yaml, on a part that they start in its hole and then push flush.
version: 1
skill: press
like: peg
