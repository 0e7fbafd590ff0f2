import random
import tracemalloc

from hypothesis import given
from hypothesis import strategies as st

from bugbot_firmware import messages
from bugbot_firmware.framing import LONGEST_MESSAGE, Decoder, encode
from bugbot_firmware.usb_port import is_ctrl_c

awkward_bytes = st.lists(st.sampled_from(b"\x03\x7d\x7e\x5d\x5e\x23\x00\r\n"), min_size=1).map(bytes)
any_message = awkward_bytes | st.binary(min_size=1, max_size=LONGEST_MESSAGE)


def test_the_format_is_pinned():
    # CBF43926 is CRC-32's published check value for these nine digits.
    assert encode(b"123456789") == b"\x7e123456789\x26\x39\xf4\xcb\x7e"
    assert encode(b"\x03\x7e\x7d")[:7].hex(" ") == "7e 7d 23 7d 5e 7d 5d"
    drive = messages.pack(messages.DRIVE, 7, 3, 1000, bytes.fromhex("8813 0000 18fc 00"))
    assert drive[:-5].hex(" ") == "7e 30 07 00 00 00 7d 23 00 00 00 e8 7d 23 00 00 88 13 00 00 18 fc 00"


@given(st.lists(any_message, max_size=5), st.integers(1, 40))
def test_messages_survive_any_cutting_and_never_hold_ctrl_c(sent, piece):
    stream = b"".join(map(encode, sent))
    decoder = Decoder()
    received = [m for at in range(0, len(stream), piece) for m in decoder.feed(stream[at : at + piece])]
    assert received == sent
    assert 3 not in stream


@given(st.binary(), any_message)
def test_the_next_frame_is_found_after_anything(rubbish, message):
    assert Decoder().feed(rubbish + encode(message))[-1] == message


def test_a_cut_frame_gives_nothing():
    frame = encode(b"a whole message")
    for length in range(len(frame) - 1):
        assert Decoder().feed(frame[:length] + encode(b"next")) == [b"next"]


def test_with_one_percent_of_bytes_damaged_exactly_the_whole_frames_arrive():
    chance = random.Random(1)
    stream, whole = bytearray(), []
    for _ in range(3000):
        message = chance.randbytes(chance.randrange(20, 200))
        frame = encode(message)
        damaged = bytes(b ^ chance.randrange(1, 256) if chance.random() < 0.01 else b for b in frame)
        stream += damaged
        # A damaged flag does no harm if the neighbouring frame's flag stands in for it.
        whole.append((message, damaged == frame, damaged[1:-1] == frame[1:-1]))
    received = set(Decoder().feed(bytes(stream)))
    assert {m for m, intact, _ in whole if intact} <= received <= {m for m, _, body in whole if body}


def test_an_endless_line_with_no_flag_takes_no_memory():
    decoder = Decoder()
    tracemalloc.start()
    for _ in range(2000):
        decoder.feed(b"x" * 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000
    assert decoder.feed(encode(b"hello")) == [b"hello"]


def test_no_byte_of_a_frame_that_noise_turns_into_03_is_taken_for_ctrl_c():
    frames = [messages.pack(kind, 99, kind, 5, bytes(kind % 9)) for kind in messages.PAYLOADS]
    stream = b"".join(frames)
    for place in range(len(stream)):
        assert not is_ctrl_c(stream[:place], stream[place + 1 : place + 2])
    for before in (b"", b"\r", stream, stream + b"\r"):
        assert all(is_ctrl_c(before, after) for after in (b"", b"\r", frames[0][:1]))
