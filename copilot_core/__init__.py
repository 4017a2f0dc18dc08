"""What training and the robot must agree on. No torch, MuJoCo or ROS."""

__version__ = "0.1.0"
