"""`python -m copilot_cli` is `teleop-copilot`, under a chosen Python."""

import sys

from copilot_cli.main import main

sys.exit(main())
