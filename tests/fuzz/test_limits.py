"""Files that are too large, endless, or small but costly: each is refused, under a cap on memory and time."""

import os
import struct
import subprocess
import sys

import pytest
import zstandard

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps work only on Linux")

# Each reader is given its files in one capped process. The alarm ends a read that waits for ever.
CAPPED = """
import resource, signal, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (600_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
signal.alarm(40)
from bugbot.errors import BugBotError
from {} import {} as read
for name in sys.argv[1:]:
    print(name, end=": ", flush=True)
    try:
        read(Path(name){})
    except BugBotError as error:
        print("refused", str(error)[:200])
    else:
        sys.exit("it was accepted")
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
assert int(peak.split()[1]) < 250_000, peak
"""
MCAP = b"\x89MCAP0\r\n"
MANIFEST = b'[]\n[]\n{}\n{}\n{"paths": ["a.catalog"], "deleted_indexes": []}\n'
STEERING = b'{"version": 1, "kind": "steering", "net": {"w1": %s}}'


def record(opcode, content):
    return struct.pack("<BQ", opcode, len(content)) + content


def chunk(content, claimed=None):
    packed = zstandard.compress(content, 1)
    size = len(content) if claimed is None else claimed
    return record(6, struct.pack("<QQQII4sQ", 0, 0, size, 0, 4, b"zstd", len(packed)) + packed)


def recording_of(message):
    def text(words):
        return struct.pack("<I", len(words)) + words

    about = record(12, text(b"bugbot") + text(text(b"version") + text(b"1")))
    channel = record(4, struct.pack("<HH", 1, 0) + text(b"/frames") + text(b"json") + bytes(4))
    return MCAP + about + channel + record(5, struct.pack("<HIQQ", 1, 0, 0, 0) + message)


def tables():
    yield b"," * 40_000_000
    yield b"1,2,a\n" * 200 + b"10," * 12_000_000
    yield b"\n" * 4_000_000
    yield b"1,2,a\n3,4,b\n5,6," + b"c" * 100_000 + b"\n"


def worlds():
    yield b"size = " + b"[" * 100_000
    yield b"a." * 100_000 + b"a = 1"
    yield b"[" + b'"a" . ' * 500_000 + b"a]"
    yield b"size = [" + b"9" * 1_000_000 + b", 1]"
    scribble = [[100 + n * n % 8009, 100 + n**3 % 8011] for n in range(20_000)]
    yield f"[track]\ncentre = {scribble}".encode()


def models():
    yield b"[" * 1_000_000
    yield STEERING % (b"[" * 200 + b"]" * 200)
    yield STEERING % (b"[" + b"[]," * 10_000_000 + b"[]]")
    yield STEERING % (b'["' + b"a" * 100_000 + b'"' + b",1" * 100_000 + b"]")


def recordings():
    zeros = bytes(400_000_000)
    yield MCAP + chunk(zeros)
    yield MCAP + chunk(zeros, claimed=100)
    yield MCAP + chunk(zeros[:9_000_000]) * 50
    yield recording_of(b"[" * 3000)
    yield recording_of(b"[" + b"[]," * 4_000_000 + b"[]]")


def catalogs():
    yield b"0\n" * 10_000_000
    yield b"[" * 1_000_000 + b"\n{}"
    yield b"[" + b"[]," * 10_000_000 + b"[]]\n{}"


# The module, the reader and its other arguments, the limit in bytes, and the costly contents.
READERS = {
    "table": ("bugbot.data.table", "read_table", "", 200_000_000, tables),
    "circuit": ("bugbot.race.circuit", "circuit_world", "", 200_000_000, list),
    "world": ("bugbot.links.sim", "open_simulator", ", 1", 5_000_000, worlds),
    "model": ("bugbot", "load", "", 32 * 2**20, models),
    "recording": ("bugbot.data.recording", "read_recording", "", 500_000_000, recordings),
    "mat": ("bugbot.data.mat", "read_set", "", 256_000_000, list),
    "tub": ("bugbot.data.tub", "read_tub", "", 64_000_000, catalogs),
}


@pytest.mark.parametrize("reader", READERS)
def test_it_is_refused_quickly_and_in_little_memory(tmp_path, reader):
    module, function, arguments, limit, costly = READERS[reader]
    names = []

    def new_file():
        folder = tmp_path / str(len(names))
        folder.mkdir()
        (folder / "manifest.json").write_bytes(MANIFEST)
        names.append(folder if reader == "tub" else folder / "a.catalog")
        return folder / "a.catalog"

    for size in (limit + 1, 10**11, *[limit] * (reader == "recording")):
        with new_file().open("wb") as sparse:
            sparse.write(MCAP * (reader == "recording"))
            sparse.truncate(size)
    new_file().symlink_to("/dev/zero")
    os.mkfifo(new_file())
    for content in costly():
        new_file().write_bytes(content)

    command = [sys.executable, "-c", CAPPED.format(module, function, arguments), *names]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr[-1000:]
    assert result.stdout.count(": refused") == len(names)
    assert " MB" in result.stdout.splitlines()[0], "the message should state the limit"
    for path in tmp_path.glob("*/a.catalog"):
        path.unlink()
