"""A diffusion policy, as it is stored and run. `sim_training.imitation` trains one."""
