# The simulated study that is analysed when no `genotypes` is configured.
seed: 1
samples: 3000
snps: 120
chromosomes: 6
frequencies: [0.03, 0.5]  # of the minor allele, uniform
ld_block: 6               # SNPs
ld_correlation: 0.85
missing: 0.005
poorly_called: [17, 101]  # these SNPs lose a fifth of their calls, for QC to find

# Each adds `log_odds` times the product of its SNPs' centred allele counts. SNPs are given as ID: row.
effects:
  - {snps: {main: 9}, frequency: 0.3, log_odds: 0.4}
  - {snps: {pair_a: 27, pair_b: 81}, frequency: 0.35, log_odds: 0.85}
  - {snps: {triple_a: 44, triple_b: 68, triple_c: 111}, frequency: 0.4, log_odds: 1.35}
