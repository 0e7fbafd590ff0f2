"""The ALVINN worksheet, opened from its file. It is beside the studio's tests to share their browser."""

import numpy as np
import pytest

from bugbot import alvinn
from bugbot.data.mat import RoadSet
from bugbot_host.report import alvinn as report

PIXELS = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 32, 30).data]"


@pytest.mark.usefixtures("user_laptop")  # so that under Wine it runs beside Linux's browser
def test_looking_through_images_and_typing_answers(browser, tmp_path):
    rng = np.random.default_rng(0)
    roads = [RoadSet(rng.uniform(-1, 1, (n, 960)), rng.uniform(1, 30, n)) for n in (50, 26, 1)]
    lab = alvinn.run_lab(alvinn.Sets(*roads), alvinn.Recipe(schedule=((5, 0.004),)))
    report.save(lab, tmp_path / "sheet.html", worksheet=True)
    page, problems = browser.new_page(viewport={"width": 1024, "height": 768}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.goto((tmp_path / "sheet.html").as_uri())

    def shows(answers, number):
        greys = np.reshape(page.eval_on_selector("#road", PIXELS)[::4], (30, 32))
        assert abs(greys / 127.5 - 1 - answers.roads.images[number]).max() < 0.01
        driver, net = answers.roads.positions[number], answers.directions[number]
        assert page.inner_text("#steering") == f"The driver steers {driver:.1f}. The net steers {net:.1f}."
        assert page.input_value("#number") == str(number)

    for name, answers in [("training", lab.train), ("two-lane", lab.two_lane), ("test", lab.cv)]:
        page.select_option("#set", name)
        page.click("#back")
        shows(answers, 0)
        page.press("#slider", "End")
        page.click("#next")
        shows(answers, len(answers.directions) - 1)
    page.click("#earlier")
    page.click("#small button[value='7']")
    shows(lab.cv, 7)

    page.click("#question-2")
    page.keyboard.type("<b>mine")
    page.reload()
    assert page.input_value("#question-2") == page.text_content("#question-2 + .written") == "<b>mine"
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#clear")
    page.reload()
    assert page.input_value("#question-2") == "" and not problems
    page.close()
