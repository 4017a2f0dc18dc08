"""MuJoCo scenes and batched physics. No torch."""
