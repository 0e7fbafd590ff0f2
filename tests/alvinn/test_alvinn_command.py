import base64
import html
import io
import json
import re

import pytest
from click.testing import CliRunner
from PIL import Image

from bugbot import alvinn
from bugbot_host.cli import main
from bugbot_host.cli.alvinn import MOST_HIDDEN
from bugbot_host.report.alvinn_pictures import MOST_UNITS
from bugbot_host.report.alvinn_summary import notices

KEYS = ["tss", "cv_tss", "cv_error", "oare_correlation", "two_lane_error", "first_direction", "first_error"]


def test_a_file_gives_json_and_a_report_whose_code_runs(cli, variables, write, tmp_path, capsys):
    path = write(variables, "a&b's.mat")
    result = cli("alvinn", path, "--out", "new/lab", "--json", "--seed", 2, "--decay", 0.02, "--hidden", 3)
    figures = json.loads(result.stdout)
    expected = alvinn.run_lab(alvinn.read_sets(path), alvinn.Recipe(hidden=3, decay=0.02), seed=2).figures()
    assert [figures[key] for key in KEYS] == pytest.approx([expected[key] for key in KEYS])
    assert len(re.findall(r"epoch +\d+ +TSS .* CV TSS", result.stderr)) == 200

    page = (tmp_path / "new/lab/report.html").read_text(encoding="utf-8")
    assert "a&amp;b" in page and "a&b" not in page and "simulator" not in page
    sections = page.split("<section>")[1:]
    assert len(sections) == 7 and all("<p>" in part and '<img src="data:' in part for part in sections)
    film = base64.b64decode(re.search(r'image/gif;base64,([^"]+)', page)[1])
    assert Image.open(io.BytesIO(film)).n_frames == 40
    exec(html.unescape("\n".join(re.findall(r"(?s)<pre>(.*?)</pre>", page))), {})
    printed = capsys.readouterr().out
    assert float(printed.split()[-1]) == pytest.approx(figures["two_lane_error"])
    assert json.loads(printed.splitlines()[0]) == [
        int(n) for n in re.findall(r"steps on image (\d+)", sections[4])
    ]


def test_with_no_file_the_simulator_draws_the_roads(cli, tmp_path):
    printed = cli("alvinn", "--out", "lab").stdout
    errors = [float(error) for error in re.findall(r"CV TSS +(\S+)", printed)]
    assert len(errors) == 200 and min(errors) < errors[0] / 4
    assert "from our simulator" in printed
    assert "from our simulator" in (tmp_path / "lab/report.html").read_text(encoding="utf-8")


def test_one_image_in_each_set_has_no_correlation(cli, variables, write):
    path = write({name: matrix[:, :1] for name, matrix in variables.items() if "Desired" not in name})
    result = cli("alvinn", path, "--out", "lab", "--json")
    assert json.loads(result.stdout)["oare_correlation"] is None and "Warning" not in result.stderr


def test_a_net_that_did_not_learn_says_so(variables, write):
    sets = alvinn.read_sets(write(variables))
    assert not notices(alvinn.run_lab(sets))
    (notice,) = notices(alvinn.run_lab(sets, alvinn.Recipe(decay=0.9)))
    assert "has not learnt" in notice and notice.endswith("Try less decay.")
    (notice,) = notices(alvinn.run_lab(sets, alvinn.Recipe(hidden=1, schedule=((2, 0.001),))))
    assert notice.endswith("Try more hidden units.")


@pytest.mark.parametrize("hidden", [0, MOST_UNITS + 1, "many"])
def test_more_units_than_the_page_can_draw_are_refused(hidden, tmp_path):
    result = CliRunner().invoke(main, ["alvinn", "--hidden", str(hidden), "--out", str(tmp_path / "lab")])
    assert result.exit_code == 2 and "--hidden" in result.stderr and not (tmp_path / "lab").exists()
    assert MOST_HIDDEN == MOST_UNITS


def test_a_worksheet_prints_no_result_and_writes_no_report(cli, variables, write, tmp_path):
    write(variables)
    result = cli("alvinn", "roads.mat", "--worksheet", "--out", ".", "--hidden", 1)
    assert not re.search(r"\d", (result.stdout + result.stderr).partition("Open ")[0] + result.stderr)
    said = json.loads(cli("alvinn", "roads.mat", "--worksheet", "--out", ".", "--json").stdout)
    assert said == {"data": "roads.mat", "seed": 0, "hidden": 4, "decay": 0, "worksheet": "worksheet.html"}
    assert [path.name for path in tmp_path.glob("*.html")] == ["worksheet.html"]


def test_bad_input_gets_one_message_and_leaves_nothing(cli, variables, write, tmp_path):
    del variables["TwoLanePatterns"]
    for data, says in [(write(variables), "no variable TwoLanePatterns"), ("nowhere.mat", "nowhere.mat")]:
        (message,) = cli("alvinn", data, "--out", "lab", fails=True).stderr.splitlines()
        assert says in message
    assert not (tmp_path / "lab").exists()


def test_someone_elses_page_is_kept(cli, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "left alone" in cli("alvinn", "--out", ".", fails=True).stderr
    assert (tmp_path / "report.html").read_text() == "mine"
