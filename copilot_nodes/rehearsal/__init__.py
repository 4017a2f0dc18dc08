"""A MuJoCo arm in a process of its own, which speaks a real robot's ROS 2 interfaces."""
