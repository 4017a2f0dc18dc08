"""What the bridge and the copilot decide. Runs without ROS."""
