"""From a genotype table to a statistic, and the follow-up of hits."""
