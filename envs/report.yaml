# Figures and the report.
channels: [conda-forge]
dependencies:
  - python==3.12.15
  - numpy==2.4.6
  - pandas==2.3.3
  - jinja2==3.1.6
  - matplotlib-base==3.11.2
