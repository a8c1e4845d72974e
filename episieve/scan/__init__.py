"""The exhaustive search: tiles and shards, permutations, and keeping the best."""
