"""neural-tangents on the problem that kernels.py saves: prints its seconds and its test risks."""

import json
import sys
import time

import jax
import neural_tangents as nt
import numpy as np
from neural_tangents import stax

jax.config.update("jax_enable_x64", True)
data = np.load(sys.argv[1])
x, y, x_test = data["x_train"], data["y_train"][:, None], data["x_test"]
kernel_fn = stax.serial(stax.Dense(1), stax.Relu(), stax.Dense(1))[2]


@jax.jit
def hidden_layer_kernel(a, b):
    """Only the hidden layer trains, and our inputs are not divided by √d."""
    kernels = kernel_fn(a, b, ("nngp", "ntk"))
    return (kernels.ntk - kernels.nngp) * x.shape[1]


start = time.perf_counter()
# Their loss is half of ours, so their rate is twice our 0.1.
predict = nt.predict.gradient_descent_mse(hidden_layer_kernel(x, x), y, learning_rate=0.2)
fitted = predict(data["iterations"] * 1.0, 0.0, 0.0, hidden_layer_kernel(x_test, x))[1]
risks = np.mean((np.asarray(fitted)[..., 0] - data["y_test"]) ** 2, axis=1)
print(json.dumps([time.perf_counter() - start, risks.tolist()]))
