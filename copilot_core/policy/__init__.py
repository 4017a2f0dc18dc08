"""The parts of the policy step: its state, engagement rules, input checks and observation."""
