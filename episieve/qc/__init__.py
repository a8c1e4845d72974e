"""Filters, LD pruning and principal components."""
