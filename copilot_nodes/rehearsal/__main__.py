"""Runs the rehearsal arm."""

import sys

from copilot_nodes.ros.node import run_node
from copilot_nodes.rehearsal.arm import RehearsalNode

sys.exit(run_node(RehearsalNode))
