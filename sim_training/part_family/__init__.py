"""Generated insertions: those that the copilot `any` trains on, and those that it is judged on."""
