"""The answers to the ALVINN lab's questions. Each is worked out from the results, so it holds for any net.

Numbers are compared as they are printed, so that the words never contradict the figures beside them.
"""

from collections.abc import Iterable

import numpy as np

from bugbot import alvinn
from bugbot.alvinn import Lab
from bugbot.data.mat import as_images
from bugbot.learn.net import Net

_LOOSELY, _CLOSELY = 0.3, 0.7  # correlations


def strangest(lab: Lab) -> list[int]:
    """The test images that are least like the training ones."""
    return alvinn.peaks(lab.cv.irre, count=4, apart=2)


def best_and_worst_bump(lab: Lab) -> tuple[int, int]:
    return int(lab.cv.oare.argmin()), int(lab.cv.oare.argmax())


def weight_size(net: Net) -> float:
    return float(np.mean(np.abs(net.w1)))


def roads(lab: Lab) -> str:
    if lab.sets.path:
        known = "In the course's own file, the training roads have one lane, and some test roads fork."
    else:
        known = "The simulator drew roads with one lane for training, and mixed forks into the test set."
    return f"{known} Among the test images that this net finds strangest: {_listed(strangest(lab))}."


def decay(lab: Lab) -> str:
    (least, loose), *_, (most, tight) = lab.by_decay.items()
    return (
        f"From decay {least:g} to {most:g}, the last training error {_change(loose.tss[-1], tight.tss[-1])}, "
        f"and the last test error {_change(loose.cv_tss[-1], tight.cv_tss[-1])}. "
        + _weights_change(loose.net, tight.net)
    )


def stopping(lab: Lab) -> str:
    training, epoch = lab.training, lab.training.best_cv_epoch
    lowest, last = training.cv_tss[epoch - 1], training.cv_tss[-1]
    then, now = training.tss[epoch - 1], training.tss[-1]
    found = f"The test error is lowest, {lowest:.2f}, at epoch {epoch}."
    if epoch == len(training.tss):
        return f"{found} That is the last epoch, so there is no sign of overfitting."
    if round(last, 2) <= 1.05 * round(lowest, 2):
        verdict = "The test error ends close to its lowest, so there is little sign of overfitting."
    elif round(now, 2) < round(then, 2):
        verdict = "The net got better at the training images and worse at the others: it was overfitting."
    else:
        verdict = "The net ends no better at the training images, so that rise is not overfitting."
    return (
        f"{found} From there to the end, the test error {_change(lowest, last)}, and the training error "
        f"{_change(then, now)}. {verdict}"
    )


def two_nets(lab: Lab) -> str:
    training = lab.training
    if training.best_epoch == training.best_cv_epoch:
        return f"They are the same net: both errors are lowest at epoch {training.best_epoch}."
    return (
        f"A is from epoch {training.best_cv_epoch}, and B from epoch {training.best_epoch}. "
        "Here is what changes from A to B. " + _weights_change(training.best_cv_net, training.best_net)
    )


def bumps(lab: Lab) -> str:
    cv, (best, worst) = lab.cv, best_and_worst_bump(lab)
    if best == worst:
        return (
            f"Every test image fits its bump equally well. On image {best} the miss is {cv.misses[best]:.1f}."
        )
    good, bad = _tenths(cv.misses[best]), _tenths(cv.misses[worst])
    steers = _which(good, bad, "also steers better", "steers just the same", "steers worse, though")
    return (
        f"Image {best} has the closest fit in the test set, and image {worst} the poorest. The net misses by "
        f"{good} steps on image {best}, and by {bad} on image {worst}. The closer fit {steers}."
    )


def doubts(lab: Lab) -> str:
    bump, image = lab.cv.oare_correlation, lab.cv.irre_correlation
    first, second = round(bump or 0, 2), round(image or 0, 2)
    better = (
        _which(first, second, "Image doubt is the", "Neither is a", "Bump doubt is the") + " better warning"
    )
    verdict = better if max(first, second) > _LOOSELY else "Neither is much of a warning"
    return f"Bump doubt {_follows(bump)}. Image doubt {_follows(image)}. {verdict} here."


def doubted_roads(lab: Lab) -> str:
    cv, peaks = lab.cv, alvinn.peaks(lab.cv.oare)
    misses, usual = [_tenths(cv.misses[peak]) for peak in peaks], _tenths(cv.median_error)
    each = _listed(f"{miss} steps on image {peak}" for miss, peak in zip(misses, peaks, strict=True))
    return (
        f"The net misses by {each}. The typical test miss is {usual}, so it does worse than usual on "
        f"{sum(miss > usual for miss in misses)} of these {len(peaks)}. Look for anything that the training "
        "set lacks, such as a choice of ways to go."
    )


def hidden_units(lab: Lab) -> str:
    agreement = lab.sensitivity.agreement
    agreeing = [unit for unit, value in enumerate(agreement) if round(value or 0, 2) > 0.5]
    if not agreeing:
        return "For no unit do the two lines have a correlation over 0.5, so this net shows no such pattern."
    return (
        f"The two lines have a correlation over 0.5 for {len(agreeing)} of {len(agreement)}: "
        f"unit{'s' * (len(agreeing) > 1)} {_listed(agreeing)}. Such a unit tends to be more active when the "
        "road lies where its weights out are higher."
    )


def two_lanes(lab: Lab) -> str:
    two, cv = lab.two_lane, lab.cv
    medians = _tenths(two.median_error), _tenths(cv.median_error)
    means = _tenths(two.mean_error), _tenths(cv.mean_error)
    words = "better than", "as well as", "worse than"
    said = (
        f"On a typical two-lane road the net steers {_which(*medians, *words)} on a test road: it misses by "
        f"{medians[0]} steps, against {medians[1]}. The mean misses are {means[0]} and {means[1]}."
    )
    if _which(*medians, *words) != _which(*means, *words):
        said += (
            " They tell a different story, because a mean counts how big every miss is, and the typical miss "
            f"is only the middle one. The biggest misses are {two.misses.max():.1f} on two lanes, and "
            f"{cv.misses.max():.1f} in the test set."
        )
    oare = np.sum(two.oare > np.quantile(lab.train.oare, 0.95))
    irre = np.sum(two.irre > np.quantile(lab.train.irre, 0.95))
    return (
        f"{said} Bump doubt is high for {oare} of the {len(two.oare)} two-lane images, and image doubt for "
        f"{irre}. High means more than for 95 in 100 training images."
    )


def _weights_change(before: Net, after: Net) -> str:
    size = _change(weight_size(before), weight_size(after), places=4)
    speckle = _change(_speckle(before), _speckle(after), places=4)
    return (
        f"The mean size of a pixel weight {size}. The speckle, which is the mean gap between a weight and "
        f"the one beside it, {speckle}."
    )


def _speckle(net: Net) -> float:
    return float(np.mean(np.abs(np.diff(as_images(net.w1.T)))))


def _tenths(number: float) -> float:
    return round(float(number), 1)


def _which(first: float, second: float, less: str, same: str, more: str) -> str:
    return less if first < second else more if first > second else same


def _change(before: float, after: float, places: int = 2) -> str:
    old, new = f"{before:.{places}f}", f"{after:.{places}f}"
    return (
        f"stays at {new}" if old == new else f"{'rises' if after > before else 'falls'} from {old} to {new}"
    )


def _follows(value: float | None) -> str:
    if value is None:
        return "cannot be compared with the miss, since one of them never changes"
    value = round(value, 2)
    how = "loosely follows" if value > _LOOSELY else "does not follow"
    if value > _CLOSELY:
        how = "closely follows"
    return f"{how} the squared miss (correlation {value:.2f})"


def _listed(things: Iterable[object]) -> str:
    *most, last = map(str, things)
    return f"{', '.join(most)} and {last}" if most else last
