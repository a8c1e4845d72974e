"""The CPU's sweep of pairs. One SNP is the pivot, its partners are in the lanes, and responses take turns."""
