# The operators of peg.yaml, on a gear. The two factors are fixed: they put unassisted success
# within 0.1 of the 0.69 that people reached in the published study.
version: 1
skill: mesh
like: peg
misjudgement: 0.85
tilt_error: 1.0
