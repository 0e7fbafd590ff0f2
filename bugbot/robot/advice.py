"""What to tell a learner whose robot does not do what their program seems to say. Each is said once."""

import logging

from bugbot.connection.frame import Frame

log = logging.getLogger("bugbot")

DEADMAN = (
    "The robot stopped by itself, half a second after your last motion command. To keep it going, use "
    "wait(3) in place of time.sleep(3), or put the command, such as forward(50), inside your loop."
)
PAUSED = "The robot stopped by itself while this program was held up, as by a sleeping laptop or a poor link."
SLEPT = (
    "The laptop slept while the robot was moving, so it will not set off again. "
    "Run your program afresh, or call arm() when it is safe to go on."
)
CTRL_C_IGNORED = (
    "Ctrl-C was pressed, so the robot stays still until arm(), though your program caught it and carried on. "
    "To let Ctrl-C end the program, write `except Exception:` in place of `except:`."
)
FRACTION = "The robot barely moves: speeds go from 0 to 100. For half speed, write 50, not 0.5."
NO_TIME = (
    "The robot had no time to move: a call such as forward(50) only starts the motors, and {} straight "
    "after it. Add wait(2) after it, or write forward(50, distance=20)."
)
NOT_AN_ANGLE = (
    "The robot had no time to move: right(90) and spin_right(90) only start the motors, and 90 is their "
    "speed. To turn by 90 degrees, write turn(90), or turn(-90) to go left. To slide sideways, write "
    "right(50, distance=20)."
)
OLD_FIRMWARE = "This robot's firmware is too old to stop at a desk's edge. Run `bugbot deploy`."
DARK_FLOOR = "If the floor is just too dark for its sensor, run `bugbot doctor --dark-floor` once."

# Why the robot refuses to start.
REFUSALS = {
    "emergency stop": "its emergency stop was pressed. Call arm() when it is safe to go on, or press "
    '"Let it move again" in the studio',
    "reboot": "it has restarted. Call arm() when it is safe to go on",
    "another net": "someone has given it another net. Start again",
    "low battery": "its battery is flat. Charge it",
    "motor fault": "its motor chip does not answer. Run `bugbot doctor`",
    "paused": "this program was held up while it asked, as by a sleeping laptop. Ask again",
}
# Why it ends a motion that it had taken on.
ENDINGS = {
    "no mat": "The robot will not go forward: it sees no mat ahead, as at the edge of a desk. "
    "Back away or turn. It cannot see beside or behind it, so it can still slide or reverse off an edge.",
    "sensor stalled": "The robot will not go forward: its range sensor has stalled, so it cannot look for "
    "edges. Switch it off and on.",
    "blocked": "The robot is blocked, so it has stopped pushing. Back away or turn. "
    "It cannot see what is beside or behind it.",
}
_OPPOSITES = {"forward": "backward", "left": "right", "spin_left": "spin_right"}
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()}


class Adviser:
    def __init__(self) -> None:
        self._said: set[str] = set()

    def say(self, advice: str) -> None:
        if advice not in self._said:
            self._said.add(advice)
            log.warning("%s", advice)

    def explain_ending(self, frame: Frame) -> None:
        advice = ENDINGS[str(frame.stop_reason)]
        if frame.stop_reason == "no mat":
            if not frame.calibrated:
                advice += (
                    " If there is mat ahead, calibrate first, with `bugbot doctor --calibrate`: until then "
                    "its sensor may be upside down."
                )
            advice += f" {DARK_FLOOR}"
        self.say(advice)

    def explain_negative_speed(self, call: str) -> None:
        instead = f"{_OPPOSITES[call]}(50)" if call in _OPPOSITES else "turn(-90, 30)"
        self.say(f"{call}() does nothing with a speed below 0. To go the other way, write {instead}.")
