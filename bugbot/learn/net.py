"""One small neural net: inputs -> a hidden layer of tanh units -> outputs.

The outputs are plain sums. A loss decides what they mean: `softmax_loss` makes them votes for labels,
`squared_loss` leaves them as numbers, and `tanh_loss` squashes them, as ALVINN does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.errors import ModelError
from bugbot.learn.model_file import numbers

Array = NDArray[Any]
# Takes (outputs, targets). Gives the loss, and its slope against each output. It may overwrite `outputs`.
Loss = Callable[[Array, Array], tuple[float, Array]]

_FEW_OUTPUTS = 32


class Net:
    """The weights, and the two passes that use them.

    w1 is (inputs, hidden) and w2 is (hidden, outputs); b1 and b2 are their biases. All four are views of
    the one flat array `weights`, so that a training step can move them all at once.
    """

    def __init__(self, inputs: int, hidden: int, outputs: int, dtype: type = np.float32) -> None:
        self.inputs, self.hidden, self.outputs = inputs, hidden, outputs
        self.weights: Array = np.zeros((inputs + 1) * hidden + (hidden + 1) * outputs, dtype)
        self.gradient: Array = np.zeros_like(self.weights)
        self.w1, self.b1, self.w2, self.b2 = self.layers(self.weights)
        self._slopes = self.layers(self.gradient)

    @classmethod
    def random(cls, inputs: int, hidden: int, outputs: int, rng: np.random.Generator) -> "Net":
        """A net ready to train, with weights small enough that tanh starts on its slope."""
        net = cls(inputs, hidden, outputs)
        net.w1[:] = rng.standard_normal(net.w1.shape) / np.sqrt(inputs)
        net.w2[:] = rng.standard_normal(net.w2.shape) / np.sqrt(hidden)
        return net

    def layers(self, flat: Array) -> tuple[Array, Array, Array, Array]:
        """Views of an array laid out like `weights`, in the shapes of w1, b1, w2 and b2."""
        split = (self.inputs + 1) * self.hidden
        first, second = flat[:split].reshape(-1, self.hidden), flat[split:].reshape(-1, self.outputs)
        return first[:-1], first[-1], second[:-1], second[-1]

    def forward(self, x: Array) -> tuple[Array, Array]:
        """The hidden activations and the outputs, for one row of inputs or for (rows, inputs)."""
        hidden = x.dot(self.w1)
        hidden += self.b1
        np.tanh(hidden, hidden)
        if x.ndim == 1 or self.outputs > _FEW_OUTPUTS:
            outputs = hidden.dot(self.w2)
        else:  # the same, stored an output at a time: sums across short rows are then far quicker
            outputs = self.w2.T.dot(hidden.T).T
        outputs += self.b2
        return hidden, outputs

    def backward(self, x: Array, hidden: Array, output_slope: Array, flat_spot: float = 0.0) -> None:
        """Fill `gradient` with the loss's slope against each weight, by the chain rule.

        `flat_spot` is added to tanh's slope, so that a saturated unit still learns (ALVINN's DerivIncr).
        """
        w1_slope, b1_slope, w2_slope, b2_slope = self._slopes

        # A weight's slope is what went into it, times the slope of what came out, added up over the rows.
        w2_slope[:] = hidden.T @ output_slope  # (hidden, rows) @ (rows, outputs)
        b2_slope[:] = _sum_rows(output_slope)

        # Each hidden unit takes the blame that its weights passed on, less where its tanh is flat.
        hidden_slope = output_slope @ self.w2.T  # (rows, hidden)
        hidden_slope *= 1 - hidden**2 + flat_spot

        w1_slope[:] = x.T @ hidden_slope  # (inputs, rows) @ (rows, hidden)
        b1_slope[:] = _sum_rows(hidden_slope)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name).tolist() for name in ("w1", "b1", "w2", "b2")}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Net":
        w1 = numbers(stored, "w1", (None, None))
        w2 = numbers(stored, "w2", (w1.shape[1], None))
        net = cls(w1.shape[0], w1.shape[1], w2.shape[1])
        b1, b2 = numbers(stored, "b1", (net.hidden,)), numbers(stored, "b2", (net.outputs,))
        if max(np.abs(part).max() for part in (w1, b1, w2, b2)) > 1e12:
            raise ModelError("its weights are impossibly large")
        net.w1[:], net.b1[:], net.w2[:], net.b2[:] = w1, b1, w2, b2
        return net

    def __reduce__(self) -> tuple[Any, ...]:
        # A plain copy would cut the views loose from `weights`.
        return Net, (self.inputs, self.hidden, self.outputs, self.weights.dtype.type), self.weights

    def __setstate__(self, weights: Array) -> None:
        self.weights[:] = weights


def _sum_rows(rows: Array) -> Array:
    """The same as rows.sum(axis=0), but several times quicker."""
    return np.ones(len(rows), rows.dtype) @ rows


def softmax(outputs: Array) -> Array:
    """Turn each row of outputs into shares that add up to 1, in place."""
    outputs -= np.maximum.reduce(outputs, -1, keepdims=True)
    np.exp(outputs, outputs)
    outputs /= np.add.reduce(outputs, -1, keepdims=True)
    return outputs


def softmax_loss(outputs: Array, classes: Array) -> tuple[float, Array]:
    """The mean of -log(the share given to the right output). `classes` holds that output's number."""
    rows = len(classes)
    slope = softmax(outputs).T.ravel()
    places = classes * rows + np.arange(rows)
    shares = slope[places]
    slope[places] = shares - 1
    slope *= 1 / rows
    return -float(np.add.reduce(np.log(shares + 1e-9))) / rows, slope.reshape(-1, rows).T


def squared_loss(outputs: Array, targets: Array) -> tuple[float, Array]:
    """The sum of a row's squared errors, averaged over the rows."""
    outputs -= targets
    return squared_errors(outputs)


def squared_errors(errors: Array) -> tuple[float, Array]:
    """`squared_loss`, for outputs from which the targets have been taken already."""
    flat = errors.ravel("K")
    loss = float(flat.dot(flat)) / len(errors)
    errors *= 2 / len(errors)
    return loss, errors


def tanh_loss(outputs: Array, targets: Array, flat_spot: float = 0.0) -> tuple[float, Array]:
    """Half the squared error of tanh(outputs), summed over all rows, as in the ALVINN homework."""
    squashed = np.tanh(outputs)
    errors = squashed - targets.astype(outputs.dtype, copy=False)
    return float(np.sum(errors * errors)) / 2, errors * (1 + flat_spot - squashed * squashed)
