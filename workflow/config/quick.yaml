# The whole graph, small. These are not the paper's widths, and their verdicts mean nothing.

output: figures/quick

figure2: { width: 2000, sizes: [100, 200], iterations: 1000, max_iterations: 5000 }
figure4: { width: 4000, sizes: [25, 50], iterations: 5000, max_iterations: 50000 }
figure5: { seeds: 2 }
figure6: { width: 2000, sizes: [100], iterations: 1000, max_iterations: 5000 }
figure7: { seeds: 2 }
figure8: { width: 2000, sizes: [100, 200], iterations: 1000, max_iterations: 5000 }
figure_krr:
  sizes: { sphere: [25, 50], abalone: [100] }

figure_draws:
  experiments:
    figure2: { draws: 2 }
    figure2_one_test_set: { draws: 1 }
    figure2_shuffled: { draws: 1 }
    figure4: { draws: 2 }
    figure8: { draws: 1 }
    figure6: { draws: 1 }

figure1: { width: 2000, sizes: [25, 50], iterations: 5000 }
figure_robustness:
  abalone: { sizes: [100, 200], draws: 2 }
  wine: { sizes: [100, 200], draws: 1 }
  sphere: { sizes: [25, 50], draws: 2 }
  readings: [100]
figure_scaling:
  dims: [3, 5]
  sizes: [25, 50, 100]
  draws: 2
  interpolation_sizes: [25, 50]
  network_sizes: [10, 20]
  width: 10000
figure_spectrum: { sizes: [5, 20, 200], widths: [100, 1000] }
figure_bounds: { sizes: [50, 100], draws: 2, network_sizes: [100, 1000], widths: [100] }
figure_width: { widths: [500, 5000], n: 25, iterations: 5000 }

figure_double_descent: { sizes: [10, 20], draws: 30 }
figure_implicit_bias: { iterations: 5000, draws: 1 }
figure_random_labels: { width: 2000, n: 50, iterations: 10000, draws: 1 }
figure_sgd: { epochs: 30, draws: 1 }
