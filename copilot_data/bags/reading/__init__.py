"""From the bytes of storage files to messages and their numbers."""
