"""Crowded and damaged folders: everything fits, and each problem is named where it matters."""

from playwright.sync_api import expect

from pages import choose

OVERFLOW = "panel => [panel.scrollHeight - panel.clientHeight, panel.scrollWidth - panel.clientWidth]"


def assert_fits(page, tab):
    for width, height in ((1920, 1080), (1366, 768)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator(f"#panel-{tab}").evaluate(OVERFLOW) == [0, 0]


def test_ten_long_labels_and_many_hidden_units_need_no_scrolling(
    start_studio, open_page, folder, steering_model
):
    header = ",".join(f"r{zone}" for zone in range(16)) + ",label\n"
    rows = [
        f"{10 + row // 15 * 9 + row % 7}," * 16 + f"a very long name for thing number {row // 15}\n"
        for row in range(150)
    ]
    (folder / "samples.csv").write_text(header + "".join(rows), encoding="utf-8")
    steering_model.save(folder / "pilot.json")
    page = open_page(start_studio())
    page.click("#tab-Label")
    expect(page.locator(".count")).to_have_count(10)
    assert_fits(page, "Label")
    page.click("#tab-Train")
    page.click("#train")
    expect(page.locator(".score")).to_have_count(3)
    page.click("#tab-Explain")
    expect(page.locator(".confusion button")).to_have_count(100)
    expect(page.locator("#panel-Explain .bar.best")).to_be_visible()
    assert_fits(page, "Explain")
    choose(page, "#panel-Explain .list", "pilot.json")
    expect(page.locator(".units > div")).to_have_count(steering_model.net.w1.shape[1])
    assert_fits(page, "Explain")


def test_a_road_shows_the_camera_with_no_net_chosen(start_studio, open_page):
    expect(open_page(start_studio("sim:road")).locator("#camera")).to_be_visible()


def test_files_that_cannot_be_used_say_why(start_studio, open_page, folder, cli, steering_model):
    cli("record", "road.mcap", "--driver", "teacher", "--camera", "--robot", "sim:road", "--seconds", 12)
    cli("train", "steering", "road.mcap", "--epochs", 2, "-o", folder / "camera.json")
    steering_model.save(folder / "pilot.json")
    (folder / "samples.csv").write_text("name,age\nAda,14\n", encoding="utf-8")
    (folder / "empty.json").touch()
    (folder / "empty.mcap").touch()
    page = open_page(start_studio())
    choose(page, "#panel-Drive .list", "empty.json")
    expect(page.locator("#panel-Drive .warning, #notice").filter(has_text="empty.json")).to_be_visible()
    expect(page.locator("#hand-over")).to_be_disabled()
    page.click("#tab-Label")
    expect(page.locator("#panel-Label p.warning")).to_contain_text("samples.csv")
    page.click("#tab-Train")
    page.click("#kind-steering")
    expect(page.locator(".left-out")).to_contain_text("empty.mcap")
    expect(page.locator("#train")).to_be_disabled()
    page.click("#tab-Replay")
    expect(page.locator("#panel-Replay .empty")).to_contain_text("empty.mcap")
    page.click("#tab-Race")
    expect(page.locator("#panel-Race .chip")).to_have_text(["camera", "pilot"])
    expect(page.locator("#cannot-race")).to_contain_text("empty.json")
