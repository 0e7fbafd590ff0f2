"""The same net, with one tanh layer and Adam in float32, in each library. Each trainer gives its model."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.neural_network import MLPClassifier, MLPRegressor

from bugbot.learn.net import Array

RATE = 0.01


class Size(NamedTuple):
    rows: int
    inputs: int
    hidden: int
    outputs: int
    epochs: int
    batch: int


def made_up(size: Size) -> tuple[Array, Array, Array]:
    """Rows with a few hidden causes, as a sensor's have, and for each a label and a steering from -1 to 1."""
    rng = np.random.default_rng(0)
    causes = rng.standard_normal((size.rows, 3))
    x = causes @ rng.standard_normal((3, size.inputs)) / 2 + rng.normal(0, 0.3, (size.rows, size.inputs))
    ranks = causes[:, 0].argsort().argsort() / size.rows
    return x.astype(np.float32), (ranks * size.outputs).astype(int), 2 * ranks - 1


def scikit_learn(size: Size, x: Array, targets: Array) -> Any:
    kind = MLPClassifier if targets.ndim == 1 else MLPRegressor
    model = kind(
        hidden_layer_sizes=(size.hidden,),
        activation="tanh",
        batch_size=size.batch,
        learning_rate_init=RATE,
        max_iter=size.epochs,
        n_iter_no_change=size.epochs,
        shuffle=size.batch < size.rows,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):  # it warns that it stopped when told to
        return model.fit(x, targets)


def pytorch(size: Size, x: Array, targets: Array) -> Any:
    """Fused Adam and plain indexing, in place of the defaults and a DataLoader."""
    torch.manual_seed(0)
    outputs = size.outputs if targets.ndim == 1 else targets.shape[1]
    loss = torch.nn.functional.cross_entropy if targets.ndim == 1 else torch.nn.functional.mse_loss
    first, second = torch.nn.Linear(size.inputs, size.hidden), torch.nn.Linear(size.hidden, outputs)
    adam = torch.optim.Adam([*first.parameters(), *second.parameters()], RATE, fused=True)
    rows, wanted = torch.from_numpy(x), torch.from_numpy(targets)
    for _ in range(size.epochs):
        batches: Any = [(rows, wanted)]
        if size.batch < size.rows:
            order = torch.randperm(size.rows).split(size.batch)
            batches = ((rows.index_select(0, some), wanted.index_select(0, some)) for some in order)
        for some_rows, some_wanted in batches:
            adam.zero_grad()
            loss(second(first(some_rows).tanh()), some_wanted).backward()
            adam.step()
    return torch.nn.Sequential(first, torch.nn.Tanh(), second).requires_grad_(False)
