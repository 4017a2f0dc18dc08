"""Marker boards: printing them, finding them, and calibrating a camera by one."""
