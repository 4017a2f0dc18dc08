"""The part_poses node, which publishes where the parts are. Only `node` needs ROS."""
