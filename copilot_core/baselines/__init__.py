"""Copilots to compare ours with. `bundle.Copilot` runs each of them, by its manifest's kind."""
