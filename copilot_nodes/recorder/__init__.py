"""The recorder node, which writes one bag for each episode."""
