"""The studies and benchmarks behind every published figure."""
