# The operators of peg.yaml, on a nut. The two factors are fixed: they put unassisted success
# within 0.1 of the 0.50 that people reached in the published study.
version: 1
skill: thread
like: peg
misjudgement: 1.0
tilt_error: 2.3
