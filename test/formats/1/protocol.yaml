# The published study. Add a line to `methods` for each further copilot.
version: 1
methods:                  # the first is what the others are compared with
  unassisted: none
  copilot: "{task}"       # a shipped copilot, or a folder such as copilots/{task}-seed0
tasks:                    # trials of each method
  gear: 10
  peg: 8
  nut: 5
warm_up: 300              # seconds on each task, unassisted and unrecorded
forms: true               # NASA-TLX and satisfaction, for each method
