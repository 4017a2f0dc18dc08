"""Recordings: writing bags, reading them without ROS, and resampling them into episodes."""
