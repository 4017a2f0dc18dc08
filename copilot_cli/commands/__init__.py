"""One module for each command, with `EXAMPLE`, `configure(parser)` and `execute(arguments)`."""
