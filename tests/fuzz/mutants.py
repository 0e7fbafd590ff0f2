"""Small, seeded changes to valid inputs. FUZZ_ROUNDS=50 in the environment tries fifty times as many."""

import copy
import math
import os
import random
import re

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))

ODD_VALUES = [
    *(None, True, False, "", "1", "é\n\x1b[2J", "\ud800", [], {}, [[]], [None], [1, [2]], {"a": 1}, [0, 0]),
    *(0, -1, 1, 2, 0.5, 255, 2**31, 2**64, 10**400, 1e-300, 1e-40, 1e29, -1e29, 1e308, math.inf, math.nan),
]
ODD_WORDS = [
    *b"0 -0 -1 nan inf -inf 1e999 1e29 1e-320 1e6 999999 0.0001 0x10 1_0 1,5".split(),
    *b"true [] {} [[]] x # ' ; ,".split(),
    *(b"", b" ", b'"', b'""', b"\t", b"\n", b"\r", b"9" * 5000, b"1979-05-27"),
    *(word.encode() for word in ("²", "٣", "\u2028", "\ufeff", "label", "take", "time")),
]
ODD_BYTES = [b"\0", b"\xff", b"\x7f", b"\x80", bytes(4), b"\xff" * 4, b"\xff" * 8, b"\0\0\x80\x7f"]


def seeds(count):
    """A generator of its own for each try, so that a failure can be repeated alone."""
    return map(random.Random, range(count * ROUNDS))


def overwritten(data, rng):
    """The same length, with a few bytes changed."""
    changed = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, new = rng.randrange(len(data) or 1), rng.choice([*ODD_BYTES, rng.randbytes(1), rng.randbytes(4)])
        changed[at : at + len(new)] = new
    return bytes(changed[: len(data)])


def damaged(data, rng):
    """Changed, cut short, or with a stretch lost, doubled or added."""
    start = rng.randint(0, len(data))
    end = start + rng.choice([1, 2, 8, 100])
    cuts = data[:start], data[:start] + data[end:], data[:end] + data[start:]
    added = data[:start] + rng.randbytes(rng.randint(1, 9)) + data[start:]
    return overwritten(data, rng) if rng.random() < 0.5 else rng.choice([*cuts, added])


def mistyped(text, rng):
    """Text with odd words in place of good ones, or with its lines disturbed."""
    for _ in range(rng.randint(1, 3)):
        lines, words = text.split(b"\n"), list(re.finditer(rb"[\w.-]+", text))
        how = rng.random()
        if how < 0.6 and words:
            word = rng.choice(words[: rng.choice([30, None])])
            new = rng.choice([*ODD_WORDS, rng.choice(words)[0]])
            text = text[: word.start()] + new + text[word.end() :]
        elif how < 0.85:
            at = rng.randrange(len(lines))
            lines[at : at + rng.choice([0, 1, 999])] = rng.choice([[], [rng.choice(lines)], [b""]])
            text = b"\n".join(lines)
        else:
            text = damaged(text, rng)
    return text


def altered(value, rng):
    """Valid JSON still, with one part missing, doubled or odd. The original is left as it was."""
    if not (isinstance(value, list | dict) and value) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    value = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    how = rng.random()
    if how < 0.08:
        del value[key]
    elif how < 0.16 and isinstance(value, list):
        value.append(value[key])
    else:
        value[key] = altered(value[key], rng)
    return value
