"""Runs the rehearsal arm."""

import sys

from copilot_nodes.rehearsal.arm import RehearsalNode
from copilot_nodes.ros.node import run_node

sys.exit(run_node(RehearsalNode))
