"""What can be made to go wrong with a virtual board, and how that is written."""

from collections.abc import Collection

from bugbot_firmware.dimensions import ZONES

FAULTS = {
    "dead-zone": "One zone never gives a valid range. dead-zone=N picks it, from 0 to 63 (default 19).",
    "stalled-sensor": "The range sensor still answers, but makes no new frames.",
    "dark-floor": "The floor sends no light back, so the range sensor sees only walls.",
    "reversed-motor": "A motor runs backwards. reversed-motor=N picks it: 0 front left (default), "
    "1 front right, 2 back left, 3 back right.",
    "swapped-motors": "Two motors have each other's plugs. swapped-motors=A+B picks them (default 0+1).",
    "weak-motor": "A motor gives 70% of what it should. weak-motor=N picks it (default 0).",
    "sticky-motors": "No motor turns below 25% power.",
    "mirrored-sensor": "The range sensor's left and right are exchanged.",
    "upside-down-sensor": "The range sensor is mounted half a turn round.",
    "turned-sensor": "The range sensor is mounted a quarter of a turn round.",
    "tilted-sensor": "The range sensor looks higher, so that rows 3 and 4 are level.",
    "reversed-gyro": "The gyro takes left turns for right ones.",
    "flat-battery": "The battery is at 3.1 V.",
    "low-battery": "The battery is at 3.35 V.",
    "uncalibrated-adc": "The processor left its factory unable to measure the battery in volts.",
    "switch-off": "The S3's switch is moved to off.",
    "switch-on": "It is moved back.",
    "dead-chip": "A chip stops answering, as with dead-chip=VL53L5CX. A motor chip keeps its last output.",
    "flaky-bus": "One I2C transfer in 50 times out.",
}
WEAK_MOTOR_GAIN = 0.7
STICKY_POWER = 0.25
BATTERY_VOLTS = {"flat-battery": 3.1, "low-battery": 3.35}
FLAKY_CHANCE = 0.02

# For each fault that takes numbers: its default, and how many there are to choose from.
_NUMBERED = {
    "dead-zone": ("19", ZONES),
    "reversed-motor": ("0", 4),
    "weak-motor": ("0", 4),
    "swapped-motors": ("0+1", 4),
}


def parse(fault: str, chip_names: Collection[str]) -> tuple[str, list[int], str]:
    """The name, numbers and chip in a fault such as `weak-motor=2`. Raises ValueError, naming the fix."""
    name, equals, detail = (part.strip() for part in fault.lower().partition("="))
    if name not in FAULTS:
        raise ValueError(f"There is no fault called {name!r}. Choose from: {', '.join(FAULTS)}.")
    if name == "dead-chip":
        if detail.upper() not in chip_names:
            choices = ", ".join(f"dead-chip={chip}" for chip in sorted(chip_names))
            raise ValueError(f"{fault!r} names no chip on this board. Choose from: {choices}.")
        return name, [], detail.upper()
    if name not in _NUMBERED:
        if equals:
            raise ValueError(f"The fault {name} takes no value. Leave out '={detail}'.")
        return name, [], ""
    default, limit = _NUMBERED[name]
    words = [word.strip() for word in (detail if equals else default).split("+")]
    different_choices = set(words) & set(map(str, range(limit)))
    if not len(words) == len(different_choices) == len(default.split("+")):
        raise ValueError(
            f"{fault!r} needs a value like {name}={default}, with numbers from 0 to {limit - 1}."
        )
    return name, [int(word) for word in words], ""
