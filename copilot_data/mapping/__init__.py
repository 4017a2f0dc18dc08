"""Other people's topics, frames and units, turned into ours."""
