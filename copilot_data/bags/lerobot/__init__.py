"""A LeRobot dataset, read as if each of its episodes were a bag."""
