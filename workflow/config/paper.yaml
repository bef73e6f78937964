# The paper's experiments. docs/protocol.md says which values are the paper's and which are ours.
# A file given with --configfile is merged over this one: mappings merge, lists replace.

output: figures
source: bundled # or uci, to download the tables
uci: { api_url: null, timeout: 30, attempts: 3 } # timeout: seconds of silence
device: cpu # or cuda
backend: null # torch runs the PyTorch passes on the CPU too
method: leap # or step
learning_rate: 0.1
seed: 0 # of the data, the noise and the first initialisation
# For a paper of your own: a matplotlib style file, a width in inches, and whether to have titles.
style: { file: null, width: null, title: true }

datasets:
  abalone: { table: abalone, shuffle: false, test_rows: null, standardise: table }
  wine: { table: wine, shuffle: true, test_rows: 3497, standardise: table }
  sphere: { dim: 3, test_rows: 4000 }

# An entry with `data` is a figure of risk curves, and one with `repeats` shows their crossings over
# initialisations. Add one of either kind under any name that starts with `figure`.
# A run lasts for `iterations`, and then on, at most to `max_iterations`, until its crossing is
# confirmed.
figure2:
  data: abalone
  width: 100000
  sizes: [1000, 2000, 3000]
  noise: [0.2]
  iterations: 50000
  max_iterations: 2000000
figure4:
  data: sphere
  width: 750000
  sizes: [25, 50, 100, 200, 400]
  noise: [0.2]
  iterations: 50000
  max_iterations: 5000000
figure5: { repeats: figure4, seeds: 10 }
figure6:
  data: abalone
  width: 10000
  sizes: [1000, 2000, 3000]
  noise: [0.1, 0.2, 0.3]
  noise_column: true # even if only one level is left
  iterations: 50000
  max_iterations: 2000000
figure7: { repeats: figure2, seeds: 10 }
figure8:
  data: wine
  width: 100000
  sizes: [500, 1000, 2000, 3000]
  noise: [0.2]
  iterations: 100000
  max_iterations: 2000000
figure_krr:
  sizes:
    sphere: [25, 50, 100, 200, 400, 800, 1600, 3200]
    abalone: [1000, 2000, 3000]
  noise: 0.2
  smallest_gamma: 1.0e-8
  largest_gamma: 10

# The same experiments over many draws, on which the verdicts rest. A trend in n is judged on one
# test set. Any figure of curves above also takes `draws`, and then shows medians with bands.
figure_draws:
  experiments:
    figure2: { draws: 20 }
    figure2_one_test_set: { figure: figure2, draws: 20, one_test_set: true }
    figure2_shuffled: { figure: figure2, draws: 20, shuffle: true }
    figure4: { draws: 20 }
    figure8: { draws: 10 }
    figure6: { draws: 10 }
figure_draws_curves: { medians_of: figure_draws }

# Studies beyond the paper's figures: docs/replication.md.
figure1: { width: 20000, sizes: [50, 200, 800], iterations: 200000, noise: 0.2 }
figure_robustness:
  noise: 0.2
  abalone: { sizes: [500, 1000, 1500, 2000, 2500, 3000], draws: 20 }
  wine: { sizes: [500, 1000, 2000, 3000], draws: 5 }
  sphere: { sizes: [25, 50, 100, 200, 400, 800], draws: 20 }
  readings: [1000, 3000]
figure_scaling:
  dims: [3, 5, 11, 30]
  sizes: [25, 100, 400, 1600, 6400, 50000]
  largest_n: { 3: 20000, 5: 20000 } # low dimensions need many more products with the kernel
  draws: 5
  noise: 0.2
  interpolation_sizes: [50, 200, 800, 3200]
  network_sizes: [50, 100, 200, 400]
  width: 100000
figure_spectrum: { sizes: [5, 10, 20, 50, 100, 200, 500, 1000], widths: [100, 1000, 10000] }
figure_bounds:
  sizes: [500, 1000]
  draws: 10
  network_sizes: [1000, 10000, 100000, 300000]
  widths: [100, 4000]
figure_width: { widths: [1000, 10000, 100000, 750000], n: 100, iterations: 200000, noise: 0.2 }

# The lecture's companion figures.
figure_double_descent: { sizes: [20, 40, 60], draws: 200 }
figure_implicit_bias: { iterations: 200000, draws: 5 }
figure_random_labels: { width: 20000, n: 300, iterations: 100000, draws: 5 }
figure_sgd: { epochs: 300, draws: 5 }

# Each entry NAME: {data: FILE, target: COLUMN} adds figure_NAME. It takes the options of
# `benign sweep`: docs/own-data.md.
own_data: {}
