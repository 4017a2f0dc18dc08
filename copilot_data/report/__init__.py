"""`inspect`'s report: pages with no script and nothing to fetch, and the cameras' video."""
