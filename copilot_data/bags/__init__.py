"""Bags: finding, selecting, reading and writing them, without ROS."""
