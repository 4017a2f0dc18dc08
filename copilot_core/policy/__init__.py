"""The parts of the policy step: its state, the gate, its doubts, and what the network sees."""
