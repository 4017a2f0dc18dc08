"""Jobs on a Ray cluster. Nothing imports this, or Ray, unless `--ray` is given."""
