"""An evaluation as a page and a clip. No torch."""
