"""The geometry that live nodes need for every command, traced for a batch of one."""

import numpy as np

from copilot_core import command, geometry
from copilot_core.tracing import traced

POSE = geometry.Pose(np.zeros((1, 3)), np.array([[0.0, 0.0, 0.0, 1.0]]))
SIX = np.zeros((1, 6))

displace = traced(geometry.displace, POSE, SIX)
displacement = traced(geometry.displacement, POSE, POSE)
clip_offset = traced(command.clip_offset, SIX, 1.0, 1.0)
clamp_pose = traced(command.clamp_pose, POSE, POSE, 1.0, 1.0)
integrate_rate = traced(command.integrate_rate, POSE, SIX, POSE, SIX, (1.0, 1.0))
