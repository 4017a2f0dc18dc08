"""CSV logs as people save them, read into streams."""
