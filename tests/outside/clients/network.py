"""The forward and backward pass of a small network in tinygrad equal numpy's."""

import numpy as np
from tinygrad import Device, Tensor

assert Device.DEFAULT == "CL"
random = np.random.default_rng(2)
x, first, second = (random.standard_normal(shape).astype(np.float32) for shape in [(16, 24), (24, 32), (32, 10)])
labels = np.eye(10, dtype=np.float32)[random.integers(0, 10, 16)]

weights = [Tensor(first), Tensor(second)]
loss = -((Tensor(x) @ weights[0]).relu().dot(weights[1]).log_softmax() * Tensor(labels)).sum() / 16
gradients = loss.gradient(*weights)

hidden = np.maximum(x @ first, 0)
logits = hidden @ second
logits -= logits.max(1, keepdims=True)
logs = logits - np.log(np.exp(logits).sum(1, keepdims=True))
error = (np.exp(logs) - labels) / 16
np.testing.assert_allclose(loss.numpy(), -(logs * labels).sum() / 16, rtol=1e-4)
np.testing.assert_allclose(gradients[1].numpy(), hidden.T @ error, atol=1e-4)
np.testing.assert_allclose(gradients[0].numpy(), x.T @ (error @ second.T * (hidden > 0)), atol=1e-4)
