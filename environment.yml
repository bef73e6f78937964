# The conda route: `micromamba create -f environment.yml`, from the root of the checkout.
name: benign-overfitting
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - c-compiler # builds immutables, which Snakemake needs
  - pip:
      # The locked wheels draw the same pixels as the baselines; conda's FreeType would not.
      - --constraint requirements.lock
      - --editable .[dev,slurm,torch]
