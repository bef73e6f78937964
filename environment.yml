# The conda route: `micromamba create -f environment.yml`, from the root of the checkout.
name: benign-overfitting
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pytorch-cpu=2.13.0
  - pip:
      # The locked wheels draw the same pixels as the baselines; conda's FreeType would not.
      - --constraint requirements.lock
      - --editable .[dev,slurm]
