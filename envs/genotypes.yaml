# Reading and filtering genotypes.
channels: [conda-forge]
dependencies:
  - python==3.12.15
  - numpy==2.4.6
  - pandas==2.3.3
  - scipy==1.17.1
  # conda-forge has no build for this Python of the release in pyproject.toml.
  - pandas-plink==2.3.2
  - scikit-allel==1.3.13
