"""Where the parts are, behind the part_poses node. Nothing here imports ROS."""
