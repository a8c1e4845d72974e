"""Exhaustive search for interacting SNPs. `search` is the public interface; all else is internal."""

__version__ = "0.1.0"
