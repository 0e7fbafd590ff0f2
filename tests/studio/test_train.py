"""What Train would do is what it shows, after a reload and in a full folder."""

import shutil
from pathlib import Path

from click.testing import CliRunner
from playwright.sync_api import expect

from bugbot.data.recording.cuts import add_cut
from bugbot.data.sample_lines import Line
from bugbot.learn.history import Example
from bugbot_host.cli import main
from bugbot_host.studio.screens.nets import _found
from pages import choose
from studio.test_shelf import record, teach, write_samples


def test_train_matches_the_net_on_show(start_studio, open_page, folder, recording, steering_model):
    teach(write_samples(folder / "first.csv", seed=1), folder / "classifier.json", epochs=5)
    write_samples(folder / "samples.csv")
    add_cut(shutil.copy(recording, folder / "ada.mcap"), (1, 2))
    steering_model.save(folder / "ada.json")
    record(folder / "member 1 drive.mcap", 20)
    for number in range(2, 30):
        shutil.copy(folder / "member 1 drive.mcap", folder / f"member {number} drive.mcap")
    page = open_page(start_studio())
    train, ticked = page.locator("#panel-Train"), page.locator("#panel-Train .chip[aria-pressed=true]")

    # One click gives Train the files and the name of the net on show. Until then it replaces nobody's.
    page.click("#tab-Train")
    page.get_by_role("button", name="Use first.csv").click()
    expect(train.locator(".sources")).to_contain_text("in first.csv")
    page.click("#kind-steering")
    expect(train).to_contain_text("Out of date: ada.mcap")
    page.fill("#net-name", "")
    expect(train).to_contain_text("Train would now make another")
    expect(ticked).to_have_count(29)
    page.click("#train-again")
    expect(ticked).to_have_text(["ada.mcap"])
    expect(train).to_contain_text("This replaces ada.json")
    expect(page.locator("#train-again")).to_be_hidden()

    # Thirty recordings are all in view, with their whole names.
    clipped = "all => all.filter((e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)"
    for width in (1024, 1366):
        page.set_viewport_size({"width": width, "height": 768})
        assert page.eval_on_selector_all(".sources, .sources .chip", clipped) == []

    # A reload during a training stays with that net and its recordings, to the end.
    page.fill("#net-name", "bo")
    page.click("#untick")
    page.get_by_role("button", name="ada.mcap").click()
    train.locator("summary").click()
    choose(page, "#recipe", "copy")
    page.fill("#epochs", "2")
    page.click("#train")
    expect(page.locator("#command")).to_contain_text("ada.mcap -o bo.json --epochs 2 --recipe copy")
    page.reload()
    expect(train.locator(".result")).to_contain_text("bo.json Learnt from ada.mcap")
    expect(page.locator("#net-name")).to_have_value("bo")
    expect(ticked).to_have_text(["ada.mcap"])


def test_a_net_that_steers_by_sight(start_studio, open_page, folder):
    record(folder / "walls.mcap", 20)
    by_sight = "--driver teacher --camera --robot sim:road --seconds 2"
    CliRunner().invoke(main, ["record", str(folder / "road.mcap"), *by_sight.split()])
    shutil.copy(Path(__file__).parents[1] / "released/cce84d0/sight.json", folder)
    page = open_page(start_studio())
    train, ticked = page.locator("#panel-Train"), page.locator("#panel-Train .chip[aria-pressed=true]")
    page.click("#tab-Train")
    expect(train).to_contain_text("cannot be mixed")
    expect(ticked).to_have_text(["road.mcap camera"])
    for name, shown in (("walls.mcap", "walls.mcap"), ("road.mcap", "road.mcap camera")):
        page.get_by_role("button", name=name).click()
        expect(ticked).to_have_text([shown])
    train.locator("summary").click()
    expect(page.locator("#recipe")).to_be_hidden()
    expect(train.locator(".result")).to_contain_text("Steers by sight")
    page.click("#kind-practice")
    expect(page.locator("#cannot-practise")).to_contain_text("steers by sight")
    expect(page.locator("#practise")).to_be_disabled()


def test_samples_with_the_same_readings_each_have_their_own_number():
    def numbers(*labels):
        examples = [Example(row, [9.0] * 16, "wall", "open") for row in range(2, 6)]
        found = _found(examples, [Line("", (9,) * 16, label) for label in labels])
        return [each["sample"] for each in found]

    assert sorted(numbers(*["wall"] * 4)) == [0, 1, 2, 3]  # two earlier ones have gone
    assert numbers(*["wall"] * 6) == [2, 3, 4, 5]
    assert numbers("open", "open", "wall", "open", "wall", "wall") == [2, 3, 4, 5]  # one was relabelled
    assert numbers(*["wall"] * 3).count(None) == 1
