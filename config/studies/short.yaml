# Does the copilot help this operator? Twenty trials, with no hint of which are assisted.
version: 1
methods:
  unassisted: none
  copilot: "{task}"
tasks:
  peg: 10
warm_up: 60
forms: false
