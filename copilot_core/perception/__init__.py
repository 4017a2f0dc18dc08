"""Where the parts are: the parts file, marker boards, and hand-eye calibration."""
