import hmac

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot_firmware import zmtp
from bugbot_firmware.signing import FROM_ROBOT, TO_ROBOT, Hmac, Signer

KEY = bytes(range(16))


@given(st.binary(max_size=64), st.binary())
def test_our_hmac_is_the_standard_one(key, message):
    assert Hmac(key).digest(message) == hmac.digest(key, message, "sha256")


def test_the_signed_format_is_pinned():
    message = b">\x01\x00\x00\x00hello"
    tag = hmac.digest(hmac.digest(KEY, b"challenge", "sha256"), message, "sha256")[:16]
    assert Signer(KEY, b"challenge", TO_ROBOT).wrap(b"hello") == message + tag


def test_a_signed_message_opens_once_in_its_own_connection_and_direction():
    signed = Signer(KEY, b"first", TO_ROBOT).wrap(b"drive")
    robot = Signer(KEY, b"first", FROM_ROBOT)
    for place in range(len(signed)):
        assert robot.unwrap(signed[:place]) is None
        assert robot.unwrap(signed[:place] + bytes([signed[place] ^ 1]) + signed[place + 1 :]) is None
    assert robot.unwrap(signed) == b"drive"
    assert robot.unwrap(signed) is None
    assert Signer(KEY, b"second", FROM_ROBOT).unwrap(signed) is None
    assert Signer(KEY[::-1], b"first", FROM_ROBOT).unwrap(signed) is None
    assert Signer(KEY, b"first", TO_ROBOT).unwrap(signed) is None


@given(
    st.lists(st.binary(max_size=20) | st.binary(min_size=250, max_size=300), max_size=4), st.integers(1, 70)
)
def test_zmtp_messages_survive_any_cutting(sent, piece):
    stream, reader = zmtp.OPENING + b"".join(map(zmtp.frame, sent)), zmtp.Reader(b"")
    assert [m for at in range(0, len(stream), piece) for m in reader.feed(stream[at : at + piece])] == sent


@given(st.booleans(), st.binary(max_size=200))
def test_zmtp_rubbish_is_only_ever_a_reason_to_hang_up(greet, rubbish):
    try:
        messages = zmtp.Reader(b"").feed(zmtp.OPENING * greet + rubbish)
    except ValueError:
        return
    assert all(message in rubbish for message in messages)


def test_zmtp_refuses_a_huge_message_from_its_header():
    with pytest.raises(ValueError, match="too long"):
        zmtp.Reader(b"").feed(zmtp.OPENING + b"\x02" + (2**40).to_bytes(8, "big"))
