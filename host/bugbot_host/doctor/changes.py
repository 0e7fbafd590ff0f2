"""A change of settings, in words."""

import json

from .stored import Settings

_MEANINGS = {
    "motor_order": "which output drives each corner",
    "motor_signs": "-1 is a motor wired backwards",
    "motor_gains": "trim: stronger motors are held back",
    "min_power": "the power at which the motors start",
    "full_speed": "cm/s at 100 percent",
    "gyro_sign": "-1 is a gyro that is upside down, or counts backwards",
    "transpose": "the range sensor is on its side",
    "flip_rows": "its top and bottom are swapped",
    "flip_columns": "its left and right are swapped",
    "level_row": "the upper of its two level rows",
}


def describe_changes(old: Settings, new: Settings) -> str:
    lines = [
        f"  {key}: {json.dumps(old[key])} -> {json.dumps(new[key])} ({meaning})"
        for key, meaning in _MEANINGS.items()
        if old[key] != new[key]
    ]
    return "\n".join(["The new settings passed the check.", *(lines or ["  Nothing needed to change."])])
