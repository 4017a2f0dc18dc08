"""The live stack: thin rclpy nodes around plain classes."""
