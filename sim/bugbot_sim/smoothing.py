"""Finds the smooth loop behind some measured points, smoothing no more than their noise calls for."""

import numpy as np

from .geometry import Floats, Points, as_pairs, cross
from .track import Track

_LEAST_BLUR = 0.25  # of the usual step between points
_MOST_BLUR = 1 / 60  # of the lap; more would change the circuit's shape
_NOISE_ALLOWED = 0.04  # the wobble left in the curvature, as a share of the tightest bend's
_MOST_SAMPLES = 2**17


def smooth_loop(points: Points) -> Points:
    """Many close points on a smooth loop. Neighbours among `points` must differ."""
    along, lap = _distances(points)
    noise = _noise(points, along, lap)
    # Noise as large as the steps would lengthen them, so crowded points are first averaged in pairs.
    while len(points) > 200 and noise > 0.05 * lap / len(points):
        points = np.append((points[:-1:2] + points[1::2]) / 2, points[len(points) // 2 * 2 :])
        points = points[points != np.roll(points, 1)]
        along, lap = _distances(points)
        noise = _noise(points, along, lap)
    tightest_given = 1.02 * sharpest_curvature(points)  # a curve through the points may overshoot
    blur = min(_LEAST_BLUR * float(np.median(np.diff(along))), lap * _MOST_BLUR)
    blur = max(blur, 2 * lap / _MOST_SAMPLES)
    while True:
        loop = _blurred(points, along, lap, blur)
        tightest = sharpest_curvature(loop)
        # How much of that noise shows in the second derivative, after a gaussian blur.
        wobble = noise * np.sqrt(3 * lap / len(points) / (8 * np.sqrt(np.pi) * blur**5))
        # A bend much tighter than the blur is a knot that the noise tied.
        if wobble / _NOISE_ALLOWED < tightest < min(tightest_given, 2 / blur) or blur >= lap * _MOST_BLUR:
            return loop
        blur *= 1.15


def sharpest_curvature(loop: Points) -> float:
    """1 / the radius of the tightest bend."""
    return 1 / Track(as_pairs(loop * 1e6), 0).tightest_bend * 1e6  # enlarged, as Track merges close points


def _distances(points: Points) -> tuple[Floats, float]:
    steps = abs(np.roll(points, -1) - points)
    return np.cumsum(steps) - steps, float(steps.sum())


def _noise(points: Points, along: Floats, lap: float) -> float:
    """How far a point usually lies to the side of the curve through its four neighbours."""
    shifts = (-2, -1, 1, 2)
    gaps = {shift: (np.roll(along, -shift) - along) % lap - lap * (shift < 0) for shift in shifts}
    guess, spread = np.zeros_like(points), np.ones(len(points))
    for shift in shifts:
        weight = np.prod([gaps[other] / (gaps[other] - gaps[shift]) for other in shifts if other != shift], 0)
        guess += weight * np.roll(points, -shift)
        spread += weight**2
    ahead = np.exp(1j * np.angle(np.roll(points, -2) - np.roll(points, 2)))
    return 1.48 * float(np.median(abs(cross(ahead, points - guess)) / np.sqrt(spread)))  # as a deviation


def _blurred(points: Points, along: Floats, lap: float, blur: float) -> Points:
    # Two points close together may point anywhere, so each such cluster counts as one.
    _, cluster, sizes = np.unique(along // blur, return_inverse=True, return_counts=True)
    knots = np.zeros(len(sizes), complex)
    np.add.at(knots, cluster, points / sizes[cluster])
    samples = min(2 ** int(np.ceil(np.log2(max(4 * lap / blur, 4096)))), _MOST_SAMPLES)
    loop = _curve_through(knots, np.bincount(cluster, along) / sizes, lap, samples)
    waves = 2 * np.pi * np.fft.fftfreq(samples, lap / samples)
    return np.fft.ifft(np.fft.fft(loop) * np.exp(-((waves * blur) ** 2) / 2))


def _curve_through(knots: Points, along: Floats, lap: float, samples: int) -> Points:
    """Cubic pieces that meet without corners, sampled evenly."""
    steps = np.diff(along, append=along[0] + lap)
    slopes = (np.roll(knots, -1) - knots) / steps
    before = np.roll(steps, 1)
    leaving = (slopes * before + np.roll(slopes, 1) * steps) / (before + steps)
    at = along[0] + np.arange(samples) * lap / samples
    piece = np.searchsorted(along, at, side="right") - 1
    share = (at - along[piece]) / steps[piece]
    bend = (1 - share) * (leaving - slopes)[piece] - share * (np.roll(leaving, -1) - slopes)[piece]
    return np.asarray(knots[piece] + steps[piece] * share * (slopes[piece] + (1 - share) * bend))
