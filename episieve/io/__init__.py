"""PLINK, VCF and phenotype tables in; result tables out."""
