"""The published experiments, and an ablation of ours: what each needs, and its table."""
