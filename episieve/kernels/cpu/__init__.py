"""The CPU back end: explicit SIMD in Numba."""
