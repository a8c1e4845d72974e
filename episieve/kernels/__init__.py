"""Back ends: each takes a tile and cutoffs, and returns the sets that may reach them."""
