"""Who may talk to the studio, and where it may read and write."""

import http.client
import json
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def get(studio, path=None, **headers):
    address = urlsplit(studio.address)
    connection = http.client.HTTPConnection(address.netloc)
    connection.request("GET", address.path if path is None else path, headers=headers)
    return connection.getresponse()


def test_it_needs_its_token_its_host_and_its_origin(start_studio):
    studio = start_studio()
    address = urlsplit(studio.address)
    assert address.hostname == "127.0.0.1"
    assert get(studio).status == 200
    for path in ("/", "/main.js", address.path[:-2] + "/", "/%ff/"):
        assert get(studio, path).status == 403
    assert get(studio, Host=f"rebound.example:{address.port}").status == 403
    assert get(studio, Origin="http://other.example").status == 403
    assert get(studio, address.path + "../server.py").status == 404
    for link, origin in (
        (studio.link, "http://127.0.0.1:1"),
        (studio.link, "null"),
        (f"ws://{address.netloc}/link", None),
    ):
        with pytest.raises(InvalidStatus):
            connect(link, origin=origin, proxy=None)


def test_scripts_are_javascript_whatever_the_system_thinks(start_studio):
    studio = start_studio(before="import mimetypes; mimetypes.add_type('text/plain', '.js')")
    assert (
        get(studio, urlsplit(studio.address).path + "main.js").headers.get_content_type() == "text/javascript"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="only administrators may make links there")
def test_it_stays_inside_its_folder(start_studio, folder, cli):
    cli("collect", "outside.csv", "--auto", 8)
    cli("record", "outside.mcap", "--driver", "teacher", "--robot", "sim:track", "--seconds", 2)
    for suffix in (".csv", ".mcap"):
        (folder / f"link{suffix}").symlink_to(folder.parent / f"outside{suffix}")
    studio, before = start_studio(), sorted(folder.parent.rglob("*"))
    for stem in (
        "../outside",
        str(folder.parent / "outside"),
        "..\\outside",
        "C:outside",
        "NUL",
        "-o",
        "a\0b",
    ):
        for request in (
            ("use_samples", stem + ".csv"),
            ("replay", stem + ".mcap"),
            ("cut", stem + ".mcap", 0, 1),
            ("use_model", stem + ".json"),
            ("choose_world", stem + ".toml"),
            ("train", "classifier", stem, {}, []),
            ("race", [stem + ".json"], 1, "ordinary", False),
            ("race", [stem + ".py"], 1, "ordinary", False),
            ("new_program", stem, "program"),
            ("save_program", stem + ".py", "text", 0),
            ("read_program", stem + ".py"),
            ("run_program", stem + ".py"),
            ("mark_program", stem + ".py", "wall"),
        ):
            assert "plain name" in studio.ask(*request)["error"]
    assert studio.ask("use_samples", "link.csv")["error"] and studio.ask("replay", "link.mcap")["error"]
    assert sorted(folder.parent.rglob("*")) == before


def test_nonsense_gets_an_error_and_moves_nothing(start_studio, folder):
    (folder / "samples.csv").write_text("name,mark\nA,1\n")
    studio = start_studio()
    for request in (
        ("close",),
        ("hold", "1", 0, 0, 50),
        ("hold", float("nan"), 0, 0, 50),
        ("delete", 0, 0),
        ("undo",),
    ):
        assert studio.ask(*request)["error"]
    assert studio.ask("samples", {})["result"]["file"] == "samples-1.csv"
    assert (folder / "samples.csv").read_text() == "name,mark\nA,1\n"


def test_a_browser_is_started_with_an_address_that_works_once(folder, user_laptop):
    """Other users of a laptop can read a program's arguments."""
    program = (
        "import webbrowser; webbrowser.open = lambda page: print(page, flush=True)\n"
        "from bugbot_host.cli import main; main()"
    )
    with user_laptop.start("-c", program, "studio", "--robot", "sim", cwd=folder) as process:
        try:
            studio = SimpleNamespace(address=process.stdout.readline().strip())
            once = urlsplit(process.stdout.readline().strip()).path
            with pytest.raises(InvalidStatus):
                connect(f"ws://{urlsplit(studio.address).netloc}{once}link", proxy=None)
            assert get(studio, once, Host="rebound.example").status == 403
            assert get(studio, once).headers["Location"] == urlsplit(studio.address).path != once
            assert get(studio, once).status == 403
        finally:
            process.kill()


RUN_FROM_ELSEWHERE = """async (address) => {
  const link = new WebSocket(address.replace("http", "ws") + "link");
  link.onopen = () => link.send(JSON.stringify({ do: "run_program", with: ["p.py"] }));
  const frame = Object.assign(document.createElement("iframe"), { src: address });
  document.body.append(frame);
  return Promise.all([
    new Promise((resolve) => (link.onmessage = link.onclose = ({ type }) => resolve(type))),
    fetch(address).then(({ status }) => status, () => "refused"),
    new Promise((resolve) => (frame.onload = () => resolve("loaded"))),
  ]);
}"""


def test_another_site_cannot_run_code_even_if_it_has_the_address(start_studio, browser, folder):
    (folder / "p.py").write_text("open('ran', 'w')")
    studio = start_studio()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as other:
        Thread(target=other.serve_forever, daemon=True).start()
        with browser.new_page() as page:
            for host in "127.0.0.1", "localhost", "other.localhost":
                page.goto(f"http://{host}:{other.server_port}/")
                assert page.evaluate(RUN_FROM_ELSEWHERE, studio.address) == ["close", "refused", "loaded"]
                assert not [each for each in page.frames if each.url == studio.address and each.title()]
        other.shutdown()
    assert not (folder / "ran").exists()
    with connect(studio.link, proxy=None) as link:  # which is how it would have run
        link.send(json.dumps({"do": "run_program", "with": ["p.py"]}))
        next(each for each in link if "It has finished" in each)
    assert (folder / "ran").exists()
