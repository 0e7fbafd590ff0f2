"""A net that steers by sight, from 30x32 images."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.data.mat import DIRECTIONS, RoadSet
from bugbot.errors import DataError, ModelError
from bugbot.learn import bump, model_file
from bugbot.learn.image_clues import CLUES, clues
from bugbot.learn.image_variety import vary
from bugbot.learn.net import Array, Net, squared_loss
from bugbot.learn.retina import COLUMNS, PIXELS, ROWS, as_images, as_rows
from bugbot.learn.samples import evenly
from bugbot.learn.steering import OnDraft, Steering, after_each_epoch, check_examples, straight_on
from bugbot.learn.training import Adam, OnEpoch, train

RECIPES = {"default": CLUES, "alvinn": PIXELS}  # and how many inputs each one's net has
SOURCES = {"camera": "camera images", "mat": "a MAT file", "tub": "a Donkey Car tub"}
_HIDDEN, _EPOCHS, _BATCH, _RATE, _SMOOTHING = 48, 16, 128, 0.005, 0.003
_LEAST_VIEWS, _MOST_VIEWS, _VIEWS_AT_ONCE = 12_000, 60_000, 500
_NOISE = 0.4  # added to every clue, afresh in each epoch
_SPREAD = 20.0  # wider bumps than ALVINN's, since people steer roughly
_REACH = 1.16  # the outputs span a little more than the steering does, so that the last bumps fit
_USUAL_WAYS = 16
_LEAST_OARE_LIMIT = 1.1  # a fifth of the error of giving no bump at all
_CALIBRATION_IMAGES = 4000
_HOMEWORK_IMAGES = 250

# From the net in training, and what is taken off its inputs, to what is to be done after each epoch.
_Listener = Callable[[Net, Array | float], OnEpoch]


class ImageSteering(Steering):
    """A `Steering` whose inputs are an image: (30, 32) from -1 to 1, or the same as a row of 960.

    `source` names where the images come from. `slide` is how many pixels training may slide them sideways.
    """

    def __init__(
        self,
        hidden: int | None = None,
        epochs: int | None = None,
        seed: int = 0,
        recipe: str = "default",
        source: str = "camera",
        slide: int = 2,
    ) -> None:
        super().__init__(hidden=hidden, epochs=epochs, seed=seed)
        for name, value, known in (("recipe", recipe, RECIPES), ("source", source, SOURCES)):
            if value not in known:
                raise ModelError(f"the {name} must be one of {', '.join(known)}, not {str(value)[:40]!r}")
        self.recipe, self.source, self.slide = recipe, source, slide

    def fit(
        self,
        X: ArrayLike,
        steering: ArrayLike,
        on_epoch: OnEpoch | None = None,
        input_names: Sequence[str] | None = None,
        on_draft: OnDraft | None = None,
        desired: Array | None = None,
    ) -> "ImageSteering":
        """Learn from images, with right positive. The alvinn recipe uses a MAT file's `desired` bumps."""
        if input_names:
            raise ModelError("A net that steers by sight takes no input_names.")
        rows, targets = check_examples(_as_pixel_rows(X), steering)
        images, rng = as_images(rows), np.random.default_rng(self.seed)
        low, high = self._choose_range(targets)
        signed = (targets - low) / (high - low) * 2 - 1

        def listener(net: Net, centre: Array | float) -> OnEpoch:
            def answer(some: Array) -> Array:
                x = some if self.recipe == "alvinn" else clues(as_images(some))
                return _in_units(self._read_outputs(net, x - centre)[0], low, high)

            return after_each_epoch(on_epoch, on_draft, answer)

        if self.recipe == "alvinn":
            positions = 1 + (signed + 1) / 2 * (DIRECTIONS - 1)
            net, losses = self._learn_as_homework(RoadSet(rows, positions, desired), listener)
        else:
            net, losses = self._learn(images, signed, rng, listener)
        self.net, self.losses, self.low, self.high, self.inputs = net, losses, low, high, PIXELS

        familiar = evenly(images, _CALIBRATION_IMAGES)
        if self.recipe == "default":
            familiar = np.concatenate([familiar, familiar[:, :, ::-1]])
        seen = clues(familiar)
        self._mean_clues = seen.mean(axis=0)
        self._least_detail = float(np.quantile(np.abs(seen).mean(axis=1), 0.01))
        # The principal components: the few ways in which these images differ most from one another.
        centred = seen - self._mean_clues
        self._usual_ways = np.linalg.eigh(centred.T @ centred)[1][:, -_USUAL_WAYS:].T.copy()
        _, oare, irre = self._look(as_rows(familiar))
        # A net is always surer of the images that it learnt from, so that line cannot come from them alone.
        trust = bump.Trust.from_familiar(oare, irre)
        self.trust = replace(trust, oare=max(trust.oare, _LEAST_OARE_LIMIT))
        return self

    def predict(self, X: ArrayLike) -> Any:
        """The steering, for one image or for many."""
        return self.answer(X)[0]

    def answer(self, X: ArrayLike) -> tuple[Any, Any]:
        """The steering and the confidence, for one image or for many."""
        return super().answer(_as_pixel_rows(X))

    def to_dict(self) -> dict[str, Any]:
        self._check_trained()
        return {
            "kind": self.kind,
            "images": {"size": [ROWS, COLUMNS], "source": self.source, "recipe": self.recipe},
            "range": [self.low, self.high],
            "trust": [self.trust.oare, self.trust.irre],
            "least_detail": self._least_detail,
            "mean_clues": self._mean_clues.tolist(),
            "usual_ways": self._usual_ways.tolist(),
            "net": self.net.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "ImageSteering":
        model = cls(recipe=stored["images"]["recipe"], source=stored["images"]["source"])
        model.net, model.inputs = Net.from_dict(stored["net"]), PIXELS
        sizes = stored["images"]["size"], model.net.inputs, model.net.outputs
        if sizes != ([ROWS, COLUMNS], RECIPES[model.recipe], bump.OUTPUTS):
            raise ModelError(f"its net does not fit its recipe and an image of {ROWS}x{COLUMNS}")
        model.low, model.high = model_file.numbers(stored, "range", (2,)).tolist()
        limits = model_file.numbers(stored, "trust", (2,)).tolist()
        if model.low >= model.high or min(limits) < 1e-6:
            raise ModelError("its 'range' or its 'trust' is impossible")
        model.trust = bump.Trust(*limits)
        model._least_detail = float(model_file.numbers(stored, "least_detail", (), 1e6))
        model._mean_clues = model_file.numbers(stored, "mean_clues", (CLUES,), 1e6)
        model._usual_ways = model_file.numbers(stored, "usual_ways", (None, CLUES), 1e6)
        return model

    def _choose_range(self, targets: Array) -> tuple[float, float]:
        """The lowest and the highest answer, with straight on half way between them."""
        if self.source == "mat":
            return 1.0, float(DIRECTIONS)
        straight = straight_on(targets)
        furthest = float(np.abs(targets - straight).max())
        return straight - furthest, straight + furthest

    def _learn(
        self, images: Array, steering: Array, rng: np.random.Generator, listener: _Listener
    ) -> tuple[Net, list[float]]:
        count = max(len(images), int(np.clip(3 * len(images), _LEAST_VIEWS, _MOST_VIEWS)))
        chosen = np.resize(rng.permutation(len(images)), count)
        x, wanted = np.empty((count, CLUES), np.float32), np.empty((count, bump.OUTPUTS), np.float32)
        for start in range(0, count, _VIEWS_AT_ONCE):
            part = slice(start, start + _VIEWS_AT_ONCE)
            views, turns = vary(images[chosen[part]], steering[chosen[part]], self.slide, rng)
            x[part] = clues(views)
            wanted[part] = bump.bumps((turns / _REACH + 1) / 2 * (bump.OUTPUTS - 1), _SPREAD)
        centre = x.mean(axis=0)
        x -= centre
        noise = rng.standard_normal(x.shape, np.float32)
        noise *= _NOISE

        net = Net.random(CLUES, self.hidden or _HIDDEN, bump.OUTPUTS, rng)
        net.w1 *= 0.3
        net.w2 *= 0.1
        losses = train(
            Adam(net, _RATE, smoothing=_SMOOTHING),
            squared_loss,
            x,
            wanted,
            epochs=self.epochs or _EPOCHS,
            batch=_BATCH,
            rng=rng,
            noise=noise,
            on_epoch=listener(net, centre),
        )
        net.b1 -= centre @ net.w1  # the biases now do the centring
        return net, losses

    def _learn_as_homework(self, roads: RoadSet, listener: _Listener) -> tuple[Net, list[float]]:
        from bugbot.alvinn import recipe

        # The rule adds up every image's gradient, so more images than the homework's need a lower rate.
        rates = np.array(recipe.HOMEWORK.rates) * min(1, _HOMEWORK_IMAGES / len(roads.positions))
        epochs = self.epochs or len(rates)
        schedule = tuple((1, float(rates[epoch * len(rates) // epochs])) for epoch in range(epochs))
        training = recipe.train(
            roads,
            recipe=recipe.Recipe(hidden=self.hidden or recipe.HOMEWORK.hidden, schedule=schedule),
            seed=self.seed,
            on_epoch=lambda epoch, so_far: listener(so_far.net, 0.0)(epoch, epochs, so_far.tss[-1]),
        )
        return training.net, training.tss

    def _look(self, rows: Array) -> tuple[Array, Array, Array]:
        """Each row's answer, OARE and IRRE."""
        seen = clues(as_images(rows))
        signed, oare = self._read_outputs(self.net, rows if self.recipe == "alvinn" else seen)
        rebuilt = self._mean_clues + (seen - self._mean_clues) @ self._usual_ways.T @ self._usual_ways
        # A covered lens gives the easiest image of all to rebuild, so having little to see counts against it.
        blankness = np.maximum(1, self._least_detail / (np.abs(seen).mean(axis=1) + 1e-3)) ** 2
        irre = bump.rebuilding_error(seen, rebuilt) * blankness
        return _in_units(signed, self.low, self.high), oare, irre

    def _read_outputs(self, net: Net, x: Array) -> tuple[Array, Array]:
        """The steering from -1 to 1, and the OARE for outputs that run from 0 to 1."""
        _, outputs = net.forward(x.astype(np.float32, copy=False))
        if self.recipe == "alvinn":
            from bugbot.alvinn.direction import extract_direction

            directions, oare = extract_direction(np.tanh(outputs))
            return (directions - 1) / (DIRECTIONS - 1) * 2 - 1, oare / 4
        best, oare = bump.best_match(outputs, _templates())
        return np.clip((bump.CENTRES[best] / (bump.OUTPUTS - 1) * 2 - 1) * _REACH, -1, 1), oare


def fit_images(
    images: ArrayLike, steering: ArrayLike, *, on_epoch: OnEpoch | None = None, **options: Any
) -> ImageSteering:
    """Train on images (n, 30, 32). The options are those of `ImageSteering`."""
    return ImageSteering(**options).fit(images, steering, on_epoch)


def _in_units(signed: Array, low: float, high: float) -> Array:
    return np.asarray(low + (signed + 1) / 2 * (high - low))


@cache
def _templates() -> Array:
    return bump.bumps(bump.CENTRES, _SPREAD).astype(np.float32)


def _as_pixel_rows(given: ArrayLike) -> Array:
    try:
        pixels = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise DataError("Images must be arrays of numbers, all of one size.") from None
    if pixels.shape[-2:] == (ROWS, COLUMNS):
        pixels = as_rows(pixels)
    if pixels.shape[-1:] != (PIXELS,):
        raise ModelError(
            f"This model steers by sight. It takes images of {ROWS}x{COLUMNS}, or rows of {PIXELS} pixels, "
            f"but was given the shape {pixels.shape}. bugbot.learn.retina.retina(picture) makes one."
        )
    if not -1.1 <= pixels.min(initial=0) <= pixels.max(initial=0) <= 1.1:
        raise DataError(
            "Pixels must be numbers from -1 to 1. bugbot.learn.retina.retina(picture) scales them."
        )
    return pixels
