"""The sim_cameras node, which renders the simulator's cameras."""
