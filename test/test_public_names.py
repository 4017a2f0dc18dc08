"""Every Python name that a released manual has shown stays where it was."""

from functools import reduce
from importlib import import_module

import pytest

NAMES = {
    "copilot_core.arrays": "namespace",
    "copilot_core.command": "POLICY_RATE Command",
    "copilot_core.errors": "UserError",
    "copilot_core.geometry": "Pose",
    "copilot_core.pilot": "Pilot.act Pilot.reset View.lead",
    "copilot_core.policy_step": "OBSERVATION_LAYOUT",
    "copilot_core.robot": "load_robot",
    "copilot_core.task_file": "load_task",
    "copilot_data.export.formats.hdf5": "Writer",
    "copilot_data.export.model": "Writer Layout Feature Take",
    "copilot_nodes.devices.drivers.joy": "Settings connect",
    "copilot_nodes.devices.drivers.pedal": "Settings connect",
    "copilot_nodes.devices.listening": "Listener",
    "copilot_nodes.devices.plugged": "Plugged",
    "copilot_nodes.devices.source": "Source.put Report DriverSettings",
    "copilot_nodes.robots": "Hardware RobotState",
    "copilot_nodes.robots.drivers.ros2": "connect",
    "copilot_nodes.robots.tool": "Tool",
    "sim_training.evaluation.replay": "replay_residuals",
    "sim_training.evaluation.trials": "run_trials",
    "sim_training.gym": "ID PolicyAssistant Problem.judge",
    "sim_training.learning.problem": "PolicyAssistant",
    "sim_training.world.assembly": "Parts.assess",
    "sim_training.world.parts.peg": "Model",
    "sim_training.world.realtime": "RealTimeCell",
    "sim_training.world.views": "Views",
    "teleop_copilot": (
        "Copilot.step Copilot.reset Status UserError read_episodes fit train evaluate"
    ),
}


@pytest.mark.parametrize("module", NAMES)
def test_a_documented_name_is_where_the_manual_showed_it(module):
    for name in NAMES[module].split():
        assert reduce(getattr, name.split("."), import_module(module)) is not None
