"""Things that can go wrong with a virtual robot, on purpose: now, at a set time, or when typed."""

import math
import random
from typing import NamedTuple

from bugbot.errors import BugBotError
from bugbot_sim.chips.faults import FAULTS as BOARD_FAULTS

from .microcontroller import Microcontroller, build_board

OWN_FAULTS = {
    "noisy-line": "damages that share of the bytes, both ways (noisy-line=0.01 unless told; 0 mends it)",
    "wifi-drop": "the network goes out of reach for 2 s",
    "hand": "no fault: a hand is held 3 cm before the sensor for a second",
    "reboot": "a hard reset",
    "slow-boot": "a hard reset, with boot text and 2 s of silence; later resets are as slow",
}
FAULTS = BOARD_FAULTS | OWN_FAULTS
_SLOW_BOOT_SECONDS = 2.0
_WIFI_DROP_SECONDS = 2.0


class Fault(NamedTuple):
    text: str  # NAME or NAME=VALUE
    seconds: float | None  # from when it was given

    @property
    def is_built_in(self) -> bool:
        """Whether the board has it before it is switched on."""
        return self.seconds is None and self.text.partition("=")[0] not in OWN_FAULTS


class Noise:
    """Changes a share of the bytes on a line, each to any other value."""

    def __init__(self, share: float = 0.0, seed: int | None = None) -> None:
        self.share = share
        self._random = random.Random(seed)

    def damage(self, data: bytes) -> bytes:
        if not self.share:
            return data
        chance = self._random
        return bytes(
            byte ^ chance.randrange(1, 256) if chance.random() < self.share else byte for byte in data
        )


def parse_fault(text: str, board: str) -> Fault:
    """Read NAME[=VALUE][@SECONDS]. Raises BugBotError now if it would fail when its time came."""
    fault, at, when = (part.strip() for part in text.partition("@"))
    name, equals, value = (part.strip() for part in fault.partition("="))
    name = name.lower()
    fault = name + equals + value
    seconds = (
        _number(when, math.inf, f"In {text!r}, put seconds after the @, like {fault}@5.") if at else None
    )
    if name == "noisy-line":
        _share(value)
    elif name in OWN_FAULTS and equals:
        raise BugBotError(f"The fault {name} takes no value. To time it, write {name}@5.")
    elif name in BOARD_FAULTS:
        build_board("lesson", board, [fault], 0)  # a spare board checks the value
    elif name not in OWN_FAULTS:
        raise BugBotError(f"There is no fault called {name!r}. Choose from: {', '.join(FAULTS)}.")
    return Fault(fault, seconds)


def inject(fault: str, chip: Microcontroller, noise: Noise) -> None:
    name, _, value = fault.partition("=")
    if name == "noisy-line":
        noise.share = _share(value)
    elif name == "hand":
        chip.simulator.hold_hand()
    elif name == "wifi-drop":
        chip.wires.wifi_back_at = chip.simulator.now + _WIFI_DROP_SECONDS
    elif name in OWN_FAULTS:
        if name == "slow-boot":
            chip.boot_seconds = _SLOW_BOOT_SECONDS
        chip.reset()
    else:
        chip.board.inject(fault)


def _share(value: str) -> float:
    return _number(value or "0.01", 1, "The share for noisy-line runs from 0 to 1, like noisy-line=0.01.")


def _number(text: str, most: float, advice: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        raise BugBotError(advice) from None
    if not 0 <= number <= most:
        raise BugBotError(advice)
    return number
