"""What the nodes share of ROS: a base class, an executor, messages, and the DDS set-up."""
