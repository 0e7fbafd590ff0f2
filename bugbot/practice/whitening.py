"""Neighbouring readings say almost the same thing, which makes a net slow to learn. Whitening mixes the
inputs into new ones that are unrelated and of one size.
"""

import copy

import numpy as np

from bugbot.learn.net import Array, Net

_FLOOR = 0.01  # a mixture that varies less than this is mostly noise, and is left small


class Whitening:
    """Learnt from example rows."""

    def __init__(self, examples: Array) -> None:
        rows = examples.reshape(-1, examples.shape[-1])
        variances, mixtures = np.linalg.eigh(np.cov(rows.T))
        self._mean = rows.mean(axis=0, dtype=np.float32)
        self._matrix = (mixtures / np.sqrt(variances + _FLOOR)).astype(np.float32)

    def __call__(self, rows: Array) -> Array:
        return np.asarray((rows.astype(np.float32) - self._mean) @ self._matrix)

    def for_plain_rows(self, net: Net) -> Net:
        """Whitening only multiplies and adds, so a net's first layer can do it for itself."""
        plain = copy.deepcopy(net)
        plain.w1[:] = self._matrix @ net.w1
        plain.b1 -= self._mean @ plain.w1
        return plain

    def for_white_rows(self, net: Net) -> Net:
        """The reverse of `for_plain_rows`."""
        white = copy.deepcopy(net)
        white.w1[:] = np.linalg.solve(self._matrix, net.w1)
        white.b1 += self._mean @ net.w1
        return white
