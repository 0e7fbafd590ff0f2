"""The Code tab in a browser: editing, running, stopping and marking."""

import re
import subprocess
import sys

from playwright.sync_api import expect

from bugbot.challenges.mark_book import read_marks
from bugbot.programs.editing import read_program, stamp
from pages import choose
from virtual_robots import eventually

ENDLESS = """from bugbot import *
connect("sim:track")
print("<b>off</b>")
plot("gap", 42)
led("magenta")
while True:
    try: spin_left(30)
    except: pass
"""
# The studio looks at the folder once a second, and these tests would wait for that many times.
LOOKS_OFTEN = "from bugbot_host.studio import session; session._WATCH_SECONDS = 0.2"
RUN_THEN_STOP = """() => {
  document.getElementById("code").value += "#";
  for (const id of ["run-program", "stop"]) document.getElementById(id).click();
}"""
WORLD = "size = [50, 50]\nstart = [25, 10, 0]\n[goal]\nx = [0, 50]\ny = [25, 40]\nseconds = 9"


def open_code(open_page, studio):
    page = open_page(studio)
    page.click("#tab-Code")
    return page


def saved(page, path):
    expect(page.locator("#code-status")).to_have_text("Saved")
    return path.read_text("utf-8")


def assert_fits(page, *parts):
    for width in (1024, 1366):
        page.set_viewport_size({"width": width, "height": 768})
        for part in parts:
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_typing_is_indented_coloured_saved_and_never_lost(start_studio, open_page, folder):
    studio, path = start_studio(before=LOOKS_OFTEN), folder / "Zoë.py"
    page = open_code(open_page, studio)
    page.click("#first-program")
    for name, notice in ("random", "needs the name"), ("BugBot", "my_BugBot"), ("../up", "plain name"):
        page.fill("#program-name", name)
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_contain_text(notice)
    page.fill("#program-name", "Zoë")
    page.dblclick("#make-program")
    expect(page.locator("#code")).to_be_focused()
    starter = saved(page, path)

    page.keyboard.press("Control+a")
    page.keyboard.type("if 1:  # <b>é\nw = 's'\n")
    page.keyboard.press("Backspace")
    page.keyboard.type("end")
    assert saved(page, path) == "if 1:  # <b>é\n    w = 's'\nend"
    assert (folder / "Zoë.py.old-1").read_text() == starter  # as so much of it went at once
    expect(page.locator("#panel-Code .lines > div")).to_have_text(["if 1:  # <b>é", "    w = 's'", "end"])
    expect(page.locator("#panel-Code .lines .comment")).to_have_text("# <b>é")
    expect(page.locator("#driver")).to_have_text("nobody")  # though W, S and Space were pressed
    expect(page.locator("#arm")).to_be_hidden()
    page.keyboard.press("Control+a")
    page.keyboard.press("Tab")
    assert saved(page, path) == "    if 1:  # <b>é\n        w = 's'\n    end"
    page.keyboard.press("Control+z")
    assert saved(page, path).startswith("if 1")

    path.write_bytes(b"\xef\xbb\xbfa = 1\r\n")  # as Notepad saves it
    expect(page.locator("#code")).to_have_value("a = 1\n")
    page.keyboard.press("Control+End")
    page.keyboard.type("b = 2")
    page.reload()  # before it is due to be saved
    expect(page.locator("#code")).to_have_value("a = 1\nb = 2")

    # Two editors at once: the file gets the later text, and the other is kept.
    edited_from = studio.ask("read_program", path.name)["result"]["stamp"]
    path.write_text("theirs")
    studio.ask("save_program", path.name, "ours", edited_from)
    assert (path.read_text(), (folder / "Zoë.py.old-2").read_text()) == ("ours", "theirs")
    expect(page.locator("#code")).to_have_value("ours")

    page.click("#code")
    page.evaluate("document.execCommand('insertText', false, '#'.repeat(100_000))")  # as a paste would
    expect(page.locator("#code-status")).to_contain_text("Not saved. It has over 100,000 letters")
    page.keyboard.press("Control+z")
    assert saved(page, path) == "ours"

    path.write_bytes("café".encode("cp1252"))
    expect(page.locator("#code-status")).to_contain_text("UTF-8")
    expect(page.locator("#code")).not_to_be_editable()
    path.unlink()
    expect(page.locator("#first-program")).to_be_visible()


def test_a_program_is_run_stopped_and_shown_its_mistake(start_studio, open_page, folder):
    path = folder / "p.py"
    path.write_text(ENDLESS)
    page = open_code(open_page, start_studio(before=LOOKS_OFTEN))
    page.dblclick("#run-program")
    expect(page.locator("#output")).to_contain_text("<b>off</b>")
    expect(page.get_by_label("gap: 42")).to_be_visible()
    expect(page.locator("#map")).to_have_attribute("aria-label", re.compile("#ff00ff"))
    expect(page.locator("#command")).to_have_text("bugbot run p.py")
    assert_fits(page, "#run-program", "#end-program", "#output", "#plots", "#panel-Code .editor")
    page.click("#stop")
    expect(page.locator("#ending")).to_contain_text("It was stopped")

    path.write_text("print('stuck')\nwhile True: pass")
    expect(page.locator("#code")).to_have_value(re.compile("stuck"))
    for button in "#end-program", "#stop":
        page.press("#code", "Control+Enter")
        expect(page.locator("#end-program")).to_be_enabled()
        expect(page.locator("#output")).to_have_text("stuck")
        page.click(button)
        expect(page.locator("#run-program")).to_be_enabled()

    # A STOP while the text is being saved calls off the run.
    page.evaluate(RUN_THEN_STOP)
    eventually(lambda: path.read_text().endswith("#"))
    page.wait_for_timeout(200)
    expect(page.locator("#command")).to_contain_text("emergency_stop")
    expect(page.locator("#run-program")).to_be_enabled()

    page.press("#code", "Control+a")
    page.keyboard.insert_text("from bugbot import *\n\nforwrd(1)\nprint(1)")
    page.click("#run-program")  # with no wait for it to be saved
    expect(page.locator("#mistake")).to_contain_text(re.compile("^p.py line 3: NameError"))
    expect(page.locator(".lines .failed")).to_have_text("forwrd(1)")
    page.press("#code", "x")
    expect(page.locator(".lines .failed")).to_have_count(0)


def test_a_challenge_is_started_marked_and_its_mark_follows_the_program(start_studio, open_page, folder):
    (folder / "my yard.toml").write_text(WORLD)
    (folder / "plain.toml").write_text("size = [50, 50]")
    page = open_code(open_page, start_studio(before=LOOKS_OFTEN))
    page.click("#first-challenge")
    expect(page.locator(".challenges tr")).to_have_count(9)
    assert_fits(page, ".challenges")
    page.dblclick('[id="start-my yard.toml"]')
    page.dblclick("#mark")
    expect(page.locator("#marks")).to_have_text("my yard.py passed 0 of 5 runs")
    expect(page.locator("#reason")).to_contain_text("with the goal")
    assert_fits(page, "#mark", "#marked-4", "#watch-run", "#panel-Code .editor")
    assert sorted(each.name for each in folder.glob("*.py")) == ["my yard.py"]

    page.press("#code", "Control+End")
    page.keyboard.type("forward(100, distance=10)")
    expect(page.locator(".task .mark")).to_have_text("0 of 5, before it changed")
    page.click("#mark")
    expect(page.locator(".task .mark")).to_contain_text("✓ 5 of 5")
    page.click("#watch-run")
    expect(page.locator("#ending")).to_contain_text("Challenge met")
    typed = page.inner_text("#command").replace("bugbot", f'"{sys.executable}" -m bugbot_host', 1)
    assert "Challenge met" in subprocess.check_output(typed, shell=True, cwd=folder, text=True)

    (folder / "my yard.py").rename(folder / "mine.py")
    (kept,) = read_marks(folder, {"mine.py": stamp(read_program(folder / "mine.py"))})  # as after a restart
    assert (kept.program, kept.passed) == ("mine.py", 5)
    expect(page.locator("#program")).to_have_text("mine.py")
    expect(page.locator(".task .mark")).to_contain_text("✓ 5 of 5")
    (folder / "my yard.toml").write_text(WORLD + "0")
    expect(page.locator(".task .mark")).to_have_text("5 of 5, before it changed")

    page.press("#code", "Control+End")
    page.keyboard.type("\nwhile True: pass")
    page.click("#mark")
    expect(page.locator("#end-program")).to_be_enabled()
    page.click("#stop")
    expect(page.locator("#mark")).to_be_enabled(timeout=5000)  # marking it would take 8 s or more


def test_a_reload_keeps_the_open_program_and_a_driver_is_entered(start_studio, open_page, folder):
    (folder / "mine.py").write_text("def driver(frame):\n    return 0\n")
    (folder / "newer.py").write_text("print('hello')")
    page = open_code(open_page, start_studio())
    page.click("#run-program")
    expect(page.locator("#output")).to_have_text("hello")
    expect(page.locator("#run-program")).to_be_enabled()
    choose(page, "#program", "mine.py")
    expect(page.locator("#race-driver")).to_be_visible()
    page.reload()
    expect(page.locator("#program")).to_have_text("mine.py")
    expect(page.locator("#output")).to_be_hidden()  # it is another program's
    page.click("#race-driver")
    expect(page.locator("#race")).to_have_text("Race 1 on new tracks")
