"""What training and the robot must agree on. No torch, MuJoCo or ROS."""
