"""`python -m copilot_nodes.console`."""

import sys

from copilot_nodes.console import main

sys.exit(main())
