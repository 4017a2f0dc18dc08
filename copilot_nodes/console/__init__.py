"""The console node: a web page from which one person runs a session. Only `node` needs ROS."""
