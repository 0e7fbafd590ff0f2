"""The ALVINN report: a section for each step of the homework. What it says comes from the results."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bugbot import alvinn
from bugbot.alvinn import Lab
from bugbot.data.mat import RoadSet
from bugbot.learn.net import Net
from bugbot.pictures.nets import loss_curves

from . import alvinn_pictures as draw
from . import page
from .alvinn_animation import animation
from .alvinn_summary import headlines, notices, source
from .page import Html, command, paragraph, picture, section

_SIMULATED = (
    "The simulator drew one-lane roads for training, and mixed forks into the CV set. Its road is dark, so "
    "we use the negative of each picture, which looks more like the homework's."
)


def save(lab: Lab, path: str | Path) -> None:
    steps = (_tour, _recipe, _stopping, _direction, _reliability, _sensitivity, _two_lanes)
    page.save(
        Path(path),
        "The ALVINN lab",
        paragraph(
            f"A net with {lab.recipe.hidden} hidden units learns to steer from pictures of a road, as in "
            f"Dean Pomerleau and Dave Touretzky's homework. {source(lab)} Seed {lab.seed}, decay "
            f"{lab.recipe.decay:g}."
        ),
        page.side_by_side(*(page.score(*headline) for headline in headlines(lab))),
        *(step(lab) for step in steps),
    )


def _tour(lab: Lab) -> Html:
    def shown(name: str, roads: RoadSet, odd: Sequence[int] = ()) -> Html:
        usual = [number for number in draw.spread_out(roads, draw.MOST_SHOWN - len(odd)) if number not in odd]
        return picture(
            draw.gallery(roads, [*usual, *odd]),
            f"The {name} set. It has {len(roads.patterns)} images, with directions from "
            f"{roads.positions.min():.1f} to {roads.positions.max():.1f}. Exact repeats: "
            f"{alvinn.repeats(roads)}."
            + (
                f" The last {len(odd)} shown are ones that the trained net finds least familiar."
                if odd
                else ""
            ),
        )

    path = lab.sets.path
    return section(
        "1. The images",
        paragraph(
            "Each image is 30 by 32 pixels. The green bump under it is the answer that we want from the 30 "
            "outputs: a peak at 1 means hard left, and at 30 hard right. The net learns from the training "
            "set. The CV (cross-validation) set only tests it. Can you see anything there that training "
            "lacks?"
        ),
        *([] if path else [paragraph(_SIMULATED)]),
        shown("training", lab.sets.train),
        shown("CV", lab.sets.cv, alvinn.peaks(lab.cv.irre, count=4, apart=2)),
        command(
            "from bugbot import alvinn\nsets = alvinn."
            + (f"read_sets({str(path)!r})" if path else "simulated_sets()")
        ),
    )


def _recipe(lab: Lab) -> Html:
    recipe, training = lab.recipe, lab.training
    schedule = ", then ".join(f"{epochs} epochs at {rate:g}" for epochs, rate in recipe.schedule)
    (least, loose), *_, (most, tight) = lab.by_decay.items()
    rows = [
        (
            f"{decay:g}",
            *(f"{error:.2f}" for error in (run.tss[-1], run.cv_tss[-1], min(run.cv_tss))),
            f"{_size(run.net):.3f}",
        )
        for decay, run in lab.by_decay.items()
    ]
    return section(
        "2. Training",
        paragraph(
            f"The learning rate runs for {schedule}, with momentum {recipe.momentum:g} and DerivIncr "
            f"{recipe.deriv_incr:g}. A unit with more inputs starts with smaller weights and takes smaller "
            "steps. TSS is the squared error of all 30 outputs, per image. It went from "
            f"{training.tss[0]:.2f} to {training.tss[-1]:.2f}."
        ),
        page.bullets(notices(lab)),
        picture(
            animation(training, lab.sets.train),
            "The net at every fifth epoch. Each unit has a weight in from every pixel, and out to every "
            "output. The colours are scaled afresh for each layer and frame.",
            "gif",
        ),
        paragraph(
            f"Weight decay shrinks every weight a little in each epoch. From decay {least:g} to {most:g}, "
            f"the final training TSS {_change(loose.tss[-1], tight.tss[-1])}, and the final CV TSS "
            f"{_change(loose.cv_tss[-1], tight.cv_tss[-1])}."
        ),
        picture(
            draw.decays(lab.by_decay),
            "The same first weights, trained with each decay. Each mark up the side is ten times the last.",
        ),
        page.table(["Decay", "Final TSS", "Final CV TSS", "Lowest CV TSS", "Typical input weight"], rows),
        picture(
            draw.weights({f"decay {least:g}": loose.net, f"decay {most:g}": tight.net}),
            "The final weights, with the least and the most decay.",
        ),
        command(
            f"recipe = alvinn.{recipe!r}\n"
            f"training = alvinn.train(sets.train, sets.cv, recipe, seed={lab.seed})"
        ),
    )


def _stopping(lab: Lab) -> Html:
    training = lab.training
    lowest, last = min(training.cv_tss), training.cv_tss[-1]
    if last > 1.05 * lowest and training.tss[-1] < training.tss[training.best_cv_epoch - 1]:
        verdict = f"After that it rose to {last:.2f} while the training error fell: the net was overfitting."
    else:
        verdict = f"It ended at {last:.2f}, so there is little sign of overfitting."
    nets = {
        f"best on training (epoch {training.best_epoch})": training.best_net,
        f"best on CV (epoch {training.best_cv_epoch})": training.best_cv_net,
    }
    return section(
        "3. When to stop",
        paragraph(
            "After each epoch, a forward pass alone scores both sets. The CV error was lowest, "
            f"{lowest:.2f}, at epoch {training.best_cv_epoch}. {verdict} The later steps use the best CV "
            "weights. The CV set chose them, so its scores flatter the net a little."
        ),
        picture(
            loss_curves({"TSS": training.tss, "CV TSS": training.cv_tss}),
            "The two errors. A ring marks the lowest point of each.",
        ),
        picture(
            draw.weights(nets),
            f"The two best sets of weights. A typical input weight is {_size(training.best_net):.3f} on the "
            f"left, and {_size(training.best_cv_net):.3f} on the right.",
        ),
        command("net = training.best_cv_net\nhidden, outputs = alvinn.forward(net, sets.cv.patterns)"),
    )


def _direction(lab: Lab) -> Html:
    cv, figures = lab.cv, lab.figures()
    best, worst = int(cv.oare.argmin()), int(cv.oare.argmax())
    return section(
        "4. From 30 outputs to one direction",
        paragraph(
            "We try 291 gaussian bumps against the outputs, and steer by the closest. As a check, the "
            f"first training image's own bump gives {figures['first_direction']:.1f}, with an error of "
            f"{figures['first_error']:.4f}. On the CV set the net misses the right direction by "
            f"{cv.mean_error:.2f} outputs on average."
        ),
        picture(
            draw.bump_matches(cv, {"best": best, "worst": worst}),
            f"The best and the worst match. Their directions miss by {cv.misses[best]:.1f} and "
            f"{cv.misses[worst]:.1f} outputs.",
        ),
        command("directions, errors = alvinn.extract_direction(outputs)"),
    )


def _reliability(lab: Lab) -> Html:
    cv, peaks = lab.cv, alvinn.peaks(lab.cv.oare)
    misses = ", ".join(f"{cv.misses[peak]:.1f}" for peak in peaks)
    return section(
        "5. Does the net know when it is wrong?",
        paragraph(
            "OARE is the error left by the closest gaussian: it is high when the outputs are not one clean "
            "bump. IRRE is the error in rebuilding the image from the hidden units. Neither needs the "
            f"right answer. Here OARE {_follows(cv.oare_correlation)}, and IRRE "
            f"{_follows(cv.irre_correlation)}."
        ),
        picture(draw.reliability(cv), "Each kind of doubt, against the real error."),
        picture(
            draw.gallery(cv.roads, peaks, cv.outputs),
            f"The images at OARE's peaks. Green is wanted, and blue is the net. It misses by {misses} "
            f"outputs, against a median of {np.median(cv.misses):.1f}. What do you see on the road?",
        ),
        command(
            "cv = alvinn.answer(net, sets.cv, familiar=sets.train)\nprint(cv.oare_correlation, "
            "alvinn.peaks(cv.oare))"
        ),
    )


def _sensitivity(lab: Lab) -> Html:
    probe, net = lab.sensitivity, lab.training.best_cv_net
    agreeing = sum(1 for agreement in probe.agreement if agreement is not None and agreement > 0.5)
    rows = [
        (
            unit + 1,
            probe.shifts[probe.hidden[:, unit].argmax()],
            net.w2[unit].argmax() + 1,
            probe.shifts[probe.hidden[:, unit].argmin()],
            net.w2[unit].argmin() + 1,
            "none" if agreement is None else f"{agreement:.2f}",
        )
        for unit, agreement in enumerate(probe.agreement)
    ]
    return section(
        "6. What each hidden unit looks for",
        paragraph(
            "We slide a drawn road across the picture. Is a unit most active when the road lies towards "
            f"the outputs that it has positive weights to? For {agreeing} of the {net.hidden} units, the "
            "two curves below have a correlation over 0.5 while the road's middle is in view."
        ),
        picture(
            draw.shifted_roads(
                np.linspace(probe.shifts[0], probe.shifts[-1], 7).round().astype(int).tolist()
            ),
            "The drawn road, from out of view on the left to out of view on the right.",
        ),
        picture(draw.sensitivity(probe, net), "Each unit's activation, beside its weights to the outputs."),
        page.table(
            [
                "Unit",
                "Highest at shift",
                "Most for output",
                "Lowest at shift",
                "Most against output",
                "Correlation",
            ],
            rows,
        ),
        command("probe = alvinn.sensitivity(net)\nprint(probe.shifts, probe.hidden)"),
    )


def _two_lanes(lab: Lab) -> Html:
    two, cv = lab.two_lane, lab.cv
    # Medians, because a few forks can swamp the CV set's mean.
    miss, usual = np.median(two.misses), np.median(cv.misses)
    verdict = "much worse" if miss > 3 * usual else "worse" if miss > usual else "no worse"
    known = alvinn.answer(lab.training.best_cv_net, lab.sets.train, familiar=lab.sets.train)
    oare = np.sum(two.oare > np.quantile(known.oare, 0.95))
    irre = np.sum(two.irre > np.quantile(known.irre, 0.95))
    return section(
        "7. Two lanes",
        paragraph(
            f"On a typical two-lane road the net steers {verdict} than on a CV road: its median miss is "
            f"{miss:.1f} outputs, against {usual:.1f}. The means are {two.mean_error:.2f} and "
            f"{cv.mean_error:.2f}. Of these {len(two.oare)} images, OARE doubts {oare} and IRRE doubts "
            f"{irre}, where doubt means an error above that of 95% of the training images."
        ),
        picture(
            draw.gallery(two.roads, draw.spread_out(two.roads, draw.MOST_SHOWN), two.outputs),
            "Two-lane roads. Green is wanted, and blue is the net.",
        ),
        command("print(alvinn.answer(net, sets.two_lane, familiar=sets.train).mean_error)"),
    )


def _size(net: Net) -> float:
    return float(np.mean(np.abs(net.w1)))


def _change(before: float, after: float) -> str:
    if f"{before:.2f}" == f"{after:.2f}":
        return f"stays at {after:.2f}"
    return f"{'rises' if after > before else 'falls'} from {before:.2f} to {after:.2f}"


def _follows(correlation: float | None) -> str:
    if correlation is None:
        return "cannot be compared with the steering error, since one of them never changes"
    how = (
        "closely follows"
        if correlation > 0.7
        else "loosely follows"
        if correlation > 0.3
        else "does not follow"
    )
    return f"{how} the steering error (correlation {correlation:.2f})"
