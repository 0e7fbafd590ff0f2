"""The ALVINN lab as a page: a section for each step of the homework, with its pictures and questions.

The words here explain and ask, and they go on the worksheet too. So a result belongs in `alvinn_answers`,
or inside `form.report_only`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from bugbot import alvinn
from bugbot.alvinn import Lab
from bugbot.data.mat import RoadSet
from bugbot.learn.net import Net

from . import alvinn_answers as answers
from . import alvinn_pictures as draw
from . import page
from .alvinn_animation import animation
from .alvinn_form import Form
from .alvinn_summary import headlines, named_sets, notices, source
from .alvinn_viewer import viewer
from .page import Html, command, paragraph, picture, section

_KEY = "The driver is dashed and the net is solid. The dot is where the net steers."
_SIMULATED = (
    "The driver here is a program that knows where the road goes. The simulator's road is dark, so we swap "
    "dark and light to make it look like ALVINN's."
)


def save(lab: Lab, path: str | Path, *, worksheet: bool = False) -> None:
    """The report answers each question. The worksheet asks the same ones, and leaves room to write."""
    form = Form(worksheet)
    steps = (_welcome, _tour, _recipe, _stopping, _direction, _reliability, _sensitivity, _two_lanes)
    title = "The ALVINN lab: worksheet" if worksheet else "The ALVINN lab"
    page.save(Path(path), title, form.opening(), *(step(lab, form) for step in steps), form.closing())


def _welcome(lab: Lab, form: Form) -> Html:
    return Html(
        paragraph(
            "ALVINN steered a real van by looking at the road. It was a neural net, or net: a program that "
            "learns from examples. Here a small net learns to copy a driver, as in a homework by Dean "
            f"Pomerleau and Dave Touretzky. {source(lab)}"
        )
        + paragraph(
            "A steering direction is a number from 1 (hard left) to 30 (hard right). If the driver steers 12 "
            "and the net steers 15, the net misses by 3 steps. Put a lot of misses in order of size, and the "
            "middle one (the median) is the typical miss."
        )
        + paragraph(
            "The net learns from the training roads. The test roads and the two-lane roads are kept back, to "
            "see how it copes with roads that it has not learnt."
        )
        + form.report_only(page.side_by_side(*(page.score(*headline) for headline in headlines(lab))))
    )


def _tour(lab: Lab, form: Form) -> Html:
    def shown(name: str, roads: RoadSet, odd: Sequence[int] = ()) -> Html:
        # The odd ones are mixed in, so that question 1 can be answered on paper.
        chosen = sorted({*draw.spread_out(roads, draw.MOST_SHOWN - len(odd)), *odd})
        return picture(
            draw.gallery(roads, chosen),
            f"From the {name} set, with the driver's bumps. Images in the set: {len(roads.patterns)}. Exact "
            f"repeats among them: {alvinn.repeats(roads)}.",
        )

    path = lab.sets.path
    return section(
        "1. The images",
        paragraph(
            "Each image is 32 pixels wide and 30 high. The net answers with 30 numbers, called outputs: one "
            "for each direction. We want them to make a bump, with its top where the driver steered. The "
            "driver's bump is always dashed green, and the net's outputs are solid blue. Images are numbered "
            "from 0, as in Python."
        ),
        *([] if path else [paragraph(_SIMULATED)]),
        shown("training", lab.sets.train),
        shown("test", lab.sets.cv, answers.strangest(lab)),
        viewer(named_sets(lab)),
        form.question(
            "What kind of road is in the training set? What can you find in the test set that is rare or "
            "missing in training? Give the numbers of some images that show it.",
            answers.roads(lab),
        ),
        form.report_only(
            paragraph("The dark boxes hold the Python for each step. It calls the test set cv."),
            command(
                "from bugbot import alvinn\nsets = alvinn."
                + (f"read_sets({str(path)!r})" if path else "simulated_sets()")
                + "\nfirst = sets.cv.images[0]  # test image 0"
            ),
        ),
    )


def _recipe(lab: Lab, form: Form) -> Html:
    recipe = lab.recipe
    (least, loose), *_, (most, tight) = lab.by_decay.items()
    rows = [
        (
            f"{decay:g}",
            *(f"{error:.2f}" for error in (run.tss[-1], run.cv_tss[-1], min(run.cv_tss))),
            f"{answers.weight_size(run.net):.4f}",
        )
        for decay, run in lab.by_decay.items()
    ]
    header = [
        "Decay",
        "Last training error",
        "Last test error",
        "Lowest test error",
        "Mean size of a pixel weight",
    ]
    return section(
        "2. Training",
        paragraph(
            f"Between the pixels and the outputs, this net has {recipe.hidden} hidden "
            f"unit{'s' * (recipe.hidden > 1)}. A hidden unit multiplies each pixel by its own number, called "
            "a weight, and adds them up. The bigger the total, the more active the unit is, from -1 to 1. It "
            "then votes for or against each output, through 30 more weights. We draw the pixel weights (in) "
            "as an image, above a strip of those 30 (out). Red is positive, and blue is negative."
        ),
        paragraph(
            "The error says how far the outputs are from the driver's bump: square the 30 gaps, add them up, "
            "and take the mean over a set. (The course calls it TSS.) The weights start at random, picked by "
            f"a number called the seed, which is {lab.seed} here. In each epoch, the net looks at every "
            f"training image and nudges its weights to lower the error. It trains for {len(recipe.rates)} "
            "epochs."
        ),
        *([] if form.worksheet else [page.bullets(notices(lab)), _film(lab)]),
        paragraph(
            "Decay shrinks every weight a little in each epoch: a decay of 0.01 takes away a hundredth. We "
            "trained the net with several decays, from the same start. The rest of the page uses decay "
            f"{recipe.decay:g}."
        ),
        picture(
            draw.errors({f"decay {decay:g}": run for decay, run in lab.by_decay.items()}),
            "The errors with each decay. Read the numbers up the side with care: they are not evenly spaced.",
        ),
        _weights(
            {f"decay {least:g}": loose.net, f"decay {most:g}": tight.net},
            "The weights at the end. Each net has its own colour scale, so compare patterns, not darkness.",
        ),
        form.question(
            f"Compare decay {least:g} with decay {most:g}. What happens to the two errors at the end of "
            "training? How do the pictures of the weights change?",
            answers.decay(lab),
        ),
        form.report_only(
            page.table(header, rows),
            command(
                "# schedule: (epochs, size of nudge). momentum: how much of a nudge carries on.\n"
                "# deriv_incr: keeps a unit learning when it is stuck near -1 or 1.\n"
                f"recipe = alvinn.{recipe!r}\n"
                f"training = alvinn.train(sets.train, sets.cv, recipe, seed={lab.seed})"
            ),
        ),
    )


def _film(lab: Lab) -> Html:
    return picture(
        animation(lab.training, lab.sets.train),
        "The net as it learns. Each row of the two blue pictures is one image's 30 outputs, and dark is high."
        + _only_first(draw.UNITS_ACROSS, lab.recipe.hidden),
        "gif",
    )


def _weights(nets: Mapping[str, Net], caption: str, same_scale: bool = False) -> Html:
    return picture(
        draw.weights(nets, same_scale),
        caption + _only_first(draw.MOST_UNITS, max(net.hidden for net in nets.values())),
    )


def _only_first(room: int, units: int) -> str:
    return f" Only the first {room} of the {units} hidden units are drawn here." if units > room else ""


def _stopping(lab: Lab, form: Form) -> Html:
    training = lab.training
    return section(
        "3. When to stop",
        paragraph(
            "A net can learn its training images by heart, and get worse at new ones as it does so. That is "
            "called overfitting. To look for it, we measure both errors after every epoch."
        ),
        picture(draw.errors({"": training}), "The two errors, epoch by epoch."),
        form.question(
            "At about which epoch is the test error lowest? What does each error do after that? Is this net "
            "overfitting?",
            answers.stopping(lab),
        ),
        _weights(
            {"A: lowest test error": training.best_cv_net, "B: lowest training error": training.best_net},
            "The weights at the epoch when each error was lowest. In both, darker means bigger.",
            same_scale=True,
        ),
        form.question("Do the weights of A and B look different? If so, how?", answers.two_nets(lab)),
        paragraph(
            "From here on, and wherever you see the net steer, we use A. The test set helped to pick it, so "
            "it may do a little worse on roads that are quite new."
        ),
        form.report_only(
            command("net = training.best_cv_net\nhidden, outputs = alvinn.forward(net, sets.cv.patterns)")
        ),
    )


def _direction(lab: Lab, form: Form) -> Html:
    figures = lab.figures()
    return section(
        "4. From 30 outputs to one direction",
        paragraph(
            "A van needs one direction, not 30 numbers. So we slide a perfect bump along the outputs, a "
            "tenth of a step at a time, and steer to where it fits best."
        ),
        picture(
            draw.bump_matches(lab.cv, sorted(set(answers.best_and_worst_bump(lab)))),
            "The net's outputs for images from the test set.",
        ),
        form.question(
            "For which image do the outputs fit a perfect bump more closely? About how many steps does the "
            "net miss by on each? Does the closer fit steer better?",
            answers.bumps(lab),
        ),
        form.report_only(
            paragraph(
                f"As a check, the driver's own bump for training image 0 gives "
                f"{figures['first_direction']:.1f}, with an error of {figures['first_error']:.4f} left over."
            ),
            command("directions, errors = alvinn.extract_direction(outputs)"),
        ),
    )


def _reliability(lab: Lab, form: Form) -> Html:
    cv = lab.cv
    return section(
        "5. Does the net know when it is wrong?",
        paragraph(
            "With no driver to copy, the net needs another way to tell that it is lost. Here are two. Bump "
            "doubt is high when even the closest perfect bump fits the outputs badly. Image doubt is high "
            "when we try to redraw the image from the hidden units alone, and it comes out wrong. (Pomerleau "
            "called them OARE and IRRE.)"
        ),
        form.report_only(
            paragraph(
                "A correlation says how well two lines go up and down together: 1 is perfectly, 0 is not at "
                "all, and -1 is just the opposite."
            )
        ),
        picture(
            draw.reliability(cv),
            "Each doubt beside the real miss, for every test image. Squaring makes the big misses stand out.",
        ),
        form.question(
            "Does bump doubt go up where the miss does? Does image doubt? Which is the better warning?",
            answers.doubts(lab),
        ),
        picture(
            draw.gallery(cv.roads, alvinn.peaks(cv.oare), cv),
            f"The test images at the numbered peaks of bump doubt. {_KEY}",
        ),
        form.question(
            "How well does the net steer on these images? What do you see that might confuse it?",
            answers.doubted_roads(lab),
        ),
        form.report_only(
            command(
                "cv = alvinn.answer(net, sets.cv, familiar=sets.train)\n"
                "print(alvinn.peaks(cv.oare))  # the numbers of the images above\nprint(cv.oare_correlation)"
            )
        ),
    )


def _sensitivity(lab: Lab, form: Form) -> Html:
    probe, net = lab.sensitivity, lab.training.best_cv_net
    rows = [
        (
            unit,
            probe.shifts[probe.hidden[:, unit].argmax()],
            net.w2[unit].argmax() + 1,
            probe.shifts[probe.hidden[:, unit].argmin()],
            net.w2[unit].argmin() + 1,
            "none" if agreement is None else f"{agreement:.2f}",
        )
        for unit, agreement in enumerate(probe.agreement)
    ]
    header = [
        "Unit",
        "Most active at shift",
        "Highest weight out is to",
        "Least active at shift",
        "Lowest weight out is to",
    ]
    return section(
        "6. What each hidden unit looks for",
        paragraph(
            "We draw a plain road, slide it across the image, and watch each hidden unit. The shift is how "
            "many pixels the road has moved to the right."
        ),
        picture(
            draw.shifted_roads(
                np.linspace(probe.shifts[0], probe.shifts[-1], 7).round().astype(int).tolist()
            ),
            "The drawn road, from out of view on the left to out of view on the right.",
        ),
        picture(
            draw.sensitivity(probe, net),
            "A chart for each hidden unit. Where the dashed line is above 0, an active unit votes to steer "
            "that way. Each dashed line is stretched to fill its chart."
            + _only_first(draw.MOST_UNITS, net.hidden),
        ),
        form.question(
            "Look where both lines are drawn. For which units, if any, do they go up and down together? What "
            "would that tell you about a unit's job?",
            answers.hidden_units(lab),
        ),
        form.report_only(
            page.table([*header, "Correlation"], rows),
            command("probe = alvinn.sensitivity(net)\nprint(probe.hidden[:, 0])  # unit 0, at each shift"),
        ),
    )


def _two_lanes(lab: Lab, form: Form) -> Html:
    two = lab.two_lane
    return section(
        "7. Two lanes",
        paragraph("Last, we try the same net on the two-lane roads, with no more training."),
        picture(
            draw.gallery(two.roads, draw.spread_out(two.roads, draw.MOST_SHOWN), two),
            f"From the two-lane set. {_KEY}",
        ),
        picture(draw.misses(named_sets(lab)), "The misses in each set. Each dot is one image."),
        form.question(
            "Find the typical miss on the test roads, and on the two-lane roads. On which does the net steer "
            "better? Would you let it drive on two lanes?",
            answers.two_lanes(lab),
        ),
        form.report_only(
            command(
                "two = alvinn.answer(net, sets.two_lane, familiar=sets.train)\n"
                "print(two.median_error, two.mean_error)"
            )
        ),
    )
