"""A net that steers by sight, from 30x32 images."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.data.mat import COLUMNS, PIXELS, POSITIONS, ROWS, as_images, as_rows
from bugbot.errors import DataError, ModelError
from bugbot.learn import bump, model_file
from bugbot.learn.data_set import IMAGE_SOURCES
from bugbot.learn.model import BumpModel
from bugbot.learn.net import Array, Net, squared_loss
from bugbot.learn.optimise import Adam, HeldOut, OnEpoch, measuring, train
from bugbot.learn.rows import check_examples, evenly, mean_error, straight_on
from bugbot.learn.vision import homework
from bugbot.learn.vision.driver import SightDriver
from bugbot.learn.vision.features import FEATURES, coarse_shapes, features
from bugbot.learn.vision.variety import vary
from bugbot.pilot import Driver

RECIPES = {"default": FEATURES, "alvinn": PIXELS}  # and how many inputs each one's net has


_HIDDEN, _EPOCHS, _BATCH, _RATE, _SMOOTHING = 48, 16, 128, 0.005, 0.003
_LEAST_VIEWS, _MOST_VIEWS, _VIEWS_AT_ONCE = 12_000, 60_000, 500
_NOISE = 0.4  # added to every feature, afresh in each epoch
_SPREAD = 20.0  # wider bumps than ALVINN's, since people steer roughly
_REACH = 1.16  # the outputs span a little more than the steering does, so that the last bumps fit
_USUAL_WAYS = 16
_LEAST_OARE_LIMIT = 1.1  # a fifth of the error of giving no bump at all
_CALIBRATION_IMAGES = 4000


class ImageSteering(BumpModel):
    """Steers by an image: (30, 32) from -1 to 1, or the same as a row of 960.

    `source` names where the images come from. `slide` is how many pixels training may slide them sideways.
    """

    _centre: Array | float = 0.0  # taken off the features, but only during training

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
        self.hidden, self.epochs, self.seed = hidden, epochs, seed
        for name, value, known in (("recipe", recipe, RECIPES), ("source", source, IMAGE_SOURCES)):
            if value not in known:
                raise ModelError(f"the {name} must be one of {', '.join(known)}, not {str(value)[:40]!r}")
        self.recipe, self.source, self.slide = recipe, source, slide
        self.spread = homework.TEMPLATE_SPREAD if recipe == "alvinn" else _SPREAD

    def fit(
        self,
        X: ArrayLike,
        steering: ArrayLike,
        on_epoch: OnEpoch | None = None,
        *,
        held_out: HeldOut | None = None,
        desired: Array | None = None,
    ) -> "ImageSteering":
        """Learn from images, with right positive. The alvinn recipe uses a MAT file's `desired` bumps."""
        rows, targets = check_examples(_as_pixel_rows(X), steering)
        draft = copy.copy(self)
        draft.inputs, (draft.low, draft.high) = PIXELS, self._choose_range(targets)
        signed = (targets - draft.low) / (draft.high - draft.low) * 2 - 1
        on_epoch = measuring(held_out, lambda some, truth: mean_error(draft.predict(some), truth), on_epoch)
        if self.recipe == "alvinn":
            draft._learn_as_homework(rows, signed, desired, on_epoch)
        else:
            draft._learn(as_images(rows), signed, on_epoch)
        draft._learn_what_is_familiar(as_images(rows))
        vars(self).update(vars(draft), history=None)
        return self

    def predict(self, X: ArrayLike) -> Any:
        """The steering, for one image or for many."""
        rows = self._checked(X)
        steering, _ = self._read_bump(self._outputs(np.atleast_2d(rows))[1])
        return steering if rows.ndim == 2 else steering.item()

    def make_driver(self, speed: float, moves: Mapping[str, str], onboard: bool) -> Driver:
        self.check_fits_robot()
        self._refuse_moves(moves)
        if onboard:
            raise ModelError(
                "This model steers by sight, so it cannot run on the robot. Leave out --onboard."
            )
        return SightDriver(self.answer, speed)

    def check_fits_robot(self) -> None:
        if self.source != "camera":
            raise ModelError(
                f"This model learnt from {IMAGE_SOURCES[self.source]}, so it knows another vehicle's camera "
                "and steers in its units. It cannot drive a BugBot. Train one on `bugbot record --camera`."
            )
        super().check_fits_robot()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "images": {"size": [ROWS, COLUMNS], "source": self.source, "recipe": self.recipe},
            "least_detail": self._least_detail,
            "mean_clues": self._mean_features.tolist(),
            "usual_ways": self._usual_ways.tolist(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "ImageSteering":
        model = cls(recipe=stored["images"]["recipe"], source=stored["images"]["source"])
        model._take_stored(stored)
        sizes = stored["images"]["size"], model.net.inputs, model.net.outputs
        if sizes != ([ROWS, COLUMNS], RECIPES[model.recipe], bump.OUTPUTS):
            raise ModelError(f"its net does not fit its recipe and an image of {ROWS}x{COLUMNS}")
        model.inputs = PIXELS
        model._least_detail = float(model_file.numbers(stored, "least_detail", (), 1e6))
        model._mean_features = model_file.numbers(stored, "mean_clues", (FEATURES,), 1e6)
        model._usual_ways = model_file.numbers(stored, "usual_ways", (None, FEATURES), 1e6)
        return model

    def _weights_to_show(self) -> tuple[Array, int | None, str]:
        units = self.net.w1.T
        images = as_images(units) if self.recipe == "alvinn" else coarse_shapes(units)
        return images.reshape(len(units), -1).T, COLUMNS, "It is laid out as the picture is. A bright patch"

    def _learn_what_is_familiar(self, images: Array) -> None:
        familiar = evenly(images, _CALIBRATION_IMAGES)
        if self.recipe == "default":
            familiar = np.concatenate([familiar, familiar[:, :, ::-1]])
        seen = features(familiar)
        self._mean_features = seen.mean(axis=0)
        self._least_detail = float(np.quantile(np.abs(seen).mean(axis=1), 0.01))
        # The principal components: the few ways in which these images differ most from one another.
        centred = seen - self._mean_features
        self._usual_ways = np.linalg.eigh(centred.T @ centred)[1][:, -_USUAL_WAYS:].T.copy()
        _, oare, irre = self._look(as_rows(familiar))
        # A net is always surer of the images that it learnt from, so that line cannot come from them alone.
        trust = bump.Trust.from_familiar(oare, irre)
        self.trust = replace(trust, oare=max(trust.oare, _LEAST_OARE_LIMIT))

    def _choose_range(self, targets: Array) -> tuple[float, float]:
        """The lowest and the highest answer, with straight on half way between them."""
        if self.source == "mat":
            return 1.0, float(POSITIONS)
        straight = straight_on(targets)
        furthest = float(np.abs(targets - straight).max())
        return straight - furthest, straight + furthest

    def _learn(self, images: Array, steering: Array, on_epoch: OnEpoch) -> None:
        rng = np.random.default_rng(self.seed)
        count = max(len(images), int(np.clip(3 * len(images), _LEAST_VIEWS, _MOST_VIEWS)))
        chosen = np.resize(rng.permutation(len(images)), count)
        x, wanted = np.empty((count, FEATURES), np.float32), np.empty((count, bump.OUTPUTS), np.float32)
        for start in range(0, count, _VIEWS_AT_ONCE):
            part = slice(start, start + _VIEWS_AT_ONCE)
            views, turns = vary(images[chosen[part]], steering[chosen[part]], self.slide, rng)
            x[part] = features(views)
            wanted[part] = bump.bumps((turns / _REACH + 1) / 2 * (bump.OUTPUTS - 1), _SPREAD)
        self._centre = x.mean(axis=0)
        x -= self._centre
        noise = rng.standard_normal(x.shape, np.float32)
        noise *= _NOISE

        self.net = net = Net.random(FEATURES, self.hidden or _HIDDEN, bump.OUTPUTS, rng)
        net.w1 *= 0.3
        net.w2 *= 0.1
        self.losses = train(
            Adam(net, _RATE, smoothing=_SMOOTHING),
            squared_loss,
            x,
            wanted,
            epochs=self.epochs or _EPOCHS,
            batch=_BATCH,
            rng=rng,
            noise=noise,
            on_epoch=on_epoch,
        )
        net.b1 -= self._centre @ net.w1  # the biases now do the centring
        self._centre = 0.0

    def _learn_as_homework(
        self, rows: Array, steering: Array, desired: Array | None, on_epoch: OnEpoch
    ) -> None:
        if desired is None:
            desired = 2 * bump.bumps((steering + 1) / 2 * (bump.OUTPUTS - 1)) - 1
        usual = np.array(homework.each_rate(homework.SCHEDULE)) * min(1, homework.IMAGES / len(rows))
        epochs = self.epochs or len(usual)
        self.net, self.losses = homework.new_net(self.hidden or homework.HIDDEN, self.seed), []
        for loss in homework.learn(
            self.net, rows, desired, usual[np.arange(epochs) * len(usual) // epochs].tolist()
        ):
            self.losses.append(loss)
            on_epoch(len(self.losses), epochs, loss)

    def _checked(self, X: ArrayLike) -> Array:
        return super()._checked(_as_pixel_rows(X))

    def _activity(self, row: Array) -> tuple[Array, Array]:
        hidden, outputs = self._outputs(row[None])
        return hidden[0], outputs[0]

    def _outputs(self, rows: Array, seen: Array | None = None) -> tuple[Array, Array]:
        """The hidden units, and the outputs from 0 to 1. `seen` is the rows' features, if they are known."""
        if self.recipe == "alvinn":
            hidden, sums = self.net.forward(rows)
            return hidden, (np.tanh(sums) + 1) / 2
        return self.net.forward((features(as_images(rows)) if seen is None else seen) - self._centre)

    def _read_bump(self, outputs: Array) -> tuple[Array, Array]:
        """Each row's answer and OARE."""
        reach = 1 if self.recipe == "alvinn" else _REACH
        best, oare = bump.templates(self.spread).match(outputs)
        signed = np.clip((bump.CENTRES[best] / (bump.OUTPUTS - 1) * 2 - 1) * reach, -1, 1)
        return self.low + (signed + 1) / 2 * (self.high - self.low), oare

    def _look(self, rows: Array) -> tuple[Array, Array, Array]:
        seen = features(as_images(rows))
        rebuilt = self._mean_features + (seen - self._mean_features) @ self._usual_ways.T @ self._usual_ways
        # A covered lens gives the easiest image of all to rebuild, so having little to see counts against it.
        blankness = np.maximum(1, self._least_detail / (np.abs(seen).mean(axis=1) + 1e-3)) ** 2
        irre = bump.rebuilding_error(seen, rebuilt) * blankness
        return *self._read_bump(self._outputs(rows, seen)[1]), irre


def fit_images(
    images: ArrayLike, steering: ArrayLike, *, on_epoch: OnEpoch | None = None, **options: Any
) -> ImageSteering:
    """Train on images (n, 30, 32). The options are those of `ImageSteering`."""
    return ImageSteering(**options).fit(images, steering, on_epoch)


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
            f"but was given the shape {pixels.shape}. bugbot.retina(picture) makes one."
        )
    if not -1.1 <= pixels.min(initial=0) <= pixels.max(initial=0) <= 1.1:
        raise DataError("Pixels must be numbers from -1 to 1. bugbot.retina(picture) scales them.")
    return pixels
