"""The guided calibration: two answers from a person, and the rest from the gyro and a wall."""

import math
from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np

from bugbot.errors import BugBotError
from bugbot.robot import Robot
from bugbot_firmware.dimensions import FULL_SPEED, FULL_SPIN
from bugbot_firmware.motion import mix

from .changes import describe_changes
from .checkup import check_up
from .rig import CLOSEST, CalibrationError, Rig
from .sight import find_mounting
from .stored import Settings, fetch_health, fetch_settings, has_chips, store_settings

SET_UP = (
    "Put the robot on the mat, 25 cm from a flat wall and facing it, with a hand's length clear all round.\n"
    "It will shuffle about for a minute or two."
)
_SLANT = 25.0  # degrees off square, at which sliding sideways changes the distance to the wall
_SLANT_SHARE = math.sin(math.radians(_SLANT))
_SHUFFLE = 6.0  # cm
_SPIN = 25.0  # percent
_STIR = 2.0  # degrees; any less may be the gyro's noise
_NEGLIGIBLE_POWER = 5  # the P4's motor chips cannot give so little, which is no fault of the motors
_MOST_MIN_POWER = 60
# If each motor is run the way that turns the robot clockwise, two against two cancel the turn.
# One of these three then drives along, one drives across, and in one the motors only fight.
_TWO_AGAINST_TWO = ((1, 1, -1, -1), (1, -1, 1, -1), (1, -1, -1, 1))


class Person(Protocol):
    """Whoever stands beside the robot."""

    def tell(self, news: str) -> None: ...

    def allows_moving(self, instructions: str) -> bool:
        """True only for a clear yes."""

    def which_way(self) -> Literal["left", "right"] | None:
        """The robot has made a quarter turn away from the wall. To its own left, or right?"""


def calibrate(robot: Robot, person: Person) -> Settings | None:
    """Returns the settings now on the robot, or None if the person did not let it move.

    Raises CalibrationError, with nothing stored, if the readings make no sense.
    """
    if not has_chips(robot):
        raise BugBotError(
            "The plain simulator has nothing to calibrate. To practise, start "
            "`bugbot sim --serial --fault swapped-motors`, and give its address to --robot."
        )
    if obstacles := check_up(robot).obstacles:
        first = obstacles[0]
        raise CalibrationError(f"Mend the {first.check} first ({first.detail}). {first.fix}")
    if not person.allows_moving(SET_UP):
        return None
    with robot.ignoring_pauses():
        stored = fetch_settings(robot)
        stored["gyro_sign"] = stored["gyro_sign"] or fetch_health(robot).get("gyro_sign", 1)  # as now in use
        found = _Calibration(Rig(robot, stored), person).run()
        person.tell(describe_changes(stored, found))
        store_settings(robot, {**found, "calibrated": True})
        return fetch_settings(robot)


class _Calibration:
    """Each step fills in more of the rig's trial settings. Every move is followed by the way back."""

    def __init__(self, rig: Rig, person: Person) -> None:
        self.rig, self.person = rig, person
        self.rates = np.zeros(4)  # degrees a second that each output alone turns the robot, at full power
        self.speed = 0.0  # our best guess so far, in cm/s at full power
        self.square_heading = 0.0  # the heading at which it faces the wall

    def run(self) -> Settings:
        for news, step in (
            ("Looking at the mat and the wall", self.find_mounting),
            ("Trying each motor", self.measure_motors),
            ("Finding the least power that moves it", self.find_min_power),
            ("Telling left from right", self.find_handedness),
            ("Finding which motor is at which corner", self.find_corners),
            ("Measuring its speed", self.measure_speed),
            ("Checking the new settings", self.verify),
        ):
            self.person.tell(news + "...")
            step()
        return self.rig.trial

    def find_mounting(self) -> None:
        mounting = find_mounting(self.rig.look(), self.rig.stored)
        if not mounting:
            raise CalibrationError(
                "The robot does not see a mat and a flat wall. Put it 25 cm from a wall at least 60 cm wide, "
                "facing it, on a mat that is not black or shiny."
            )
        self.rig.trial = mounting
        wall = self.rig.wall()
        if not 18 <= wall.gap <= 36 or abs(wall.angle) > 18:
            raise CalibrationError(
                f"The wall is {wall.gap:.0f} cm away and {abs(wall.angle):.0f} degrees off square. "
                "Put the robot 25 cm from it, facing it."
            )
        if abs(self.rig.heading) > 2 * _STIR:
            raise CalibrationError("The gyro turns while the robot stands. Restart it, and keep it still.")

    def measure_motors(self) -> None:
        for output, alone in enumerate(100 * np.eye(4)):
            out = self.rig.pulse(alone, 0.6, most_travel=5)
            if abs(out.turned) < 2 * _STIR:
                self.rig.pulse(-alone, out.seconds)
                raise CalibrationError(
                    f"The gyro felt no turn from motor output {output}. If the robot stood still, check that "
                    "motor's wires and wheel. If it moved, the gyro is not working."
                )
            back = self.rig.pulse(-alone, out.seconds, most_turn=60)
            if abs(out.turned + back.turned) > 0.35 * abs(out.turned):
                raise CalibrationError(
                    f"Motor output {output} does not run alike both ways. Check its wheel and its wires."
                )
            self.rates[output] = (out.turned - back.turned) / (out.seconds + back.seconds)
        if self.gains.min() < 0.3:
            raise CalibrationError(
                f"Motor output {self.gains.argmax()} is too weak to match. Check its wheel, or replace it."
            )

    def find_min_power(self) -> None:
        still, moves = 0, _MOST_MIN_POWER + 1
        while moves - still > 1:
            power = (still + moves) // 2
            back_to_start = -1 if self.rig.heading > 0 else 1
            outputs = back_to_start * power * np.sign(self.rates)
            if abs(self.rig.pulse(outputs, 0.8, _STIR, on_the_spot=True).turned) >= _STIR:
                moves = power
            else:
                still = power
        if still == _MOST_MIN_POWER:
            raise CalibrationError("The motors need most of their power just to start. Charge the battery.")
        self.rig.trial["min_power"] = still / 100 if still > _NEGLIGIBLE_POWER else 0.0

    def find_handedness(self) -> None:
        """A mirrored world gives the same readings as the real one, so a person must say which this is."""
        rig = self.rig
        self.turn_to(-_SLANT / 2)
        heading, before = rig.heading, rig.wall()
        self.turn_to(_SLANT / 2)
        after = rig.wall()
        agreement = (after.angle - before.angle) / (rig.heading - heading)
        if not 0.6 < abs(agreement) < 1.5 or abs(after.distance - before.distance) > 3:
            raise CalibrationError(
                "The gyro and the range sensor disagree about a turn. Is a wheel slipping, or off the mat?"
            )
        sensor_sign = math.copysign(1, agreement)
        self.square_heading = rig.heading - sensor_sign * after.angle

        self.turn_to(90)
        answer = self.person.which_way()
        if answer is None:
            raise CalibrationError("There was no answer about the turn.")
        self.turn_to(0)
        gyro_sign = 1 if answer == "right" else -1
        rig.trial["gyro_sign"] *= gyro_sign
        rig.trial["flip_columns"] ^= sensor_sign != gyro_sign
        self.rates *= gyro_sign
        wall = rig.wall()
        if abs(wall.angle) > 18 or abs(wall.distance - after.distance) > 4:
            raise CalibrationError("The robot is not back where it was. Leave it alone while it works.")
        self.square_heading = rig.heading - wall.angle

    def find_corners(self) -> None:
        self.turn_to(0)
        # The first shuffles are short, as they may go any way and the speed is only a guess.
        self.speed = FULL_SPEED * self.spin_rate / FULL_SPIN
        ahead, share = self.pattern_that_nears_the_wall(_TWO_AGAINST_TWO, _SHUFFLE / 2, 1)
        self.speed *= share
        others = [pattern for pattern in _TWO_AGAINST_TWO if np.dot(pattern, ahead) == 0]
        self.turn_to(-_SLANT)  # the wall is now on its right
        right, _ = self.pattern_that_nears_the_wall(others, _SHUFFLE, _SLANT_SHARE)

        # What running a corner forward does to the robot, by the firmware's own mixer.
        effects = np.sign([mix(1, 0, 0), mix(0, 1, 0), mix(0, 0, 1)]).T.tolist()
        corners = [effects.index([1, a * r, a]) for a, r in zip(ahead, right, strict=True)]
        order = [corners.index(corner) for corner in range(4)]
        self.rig.trial["motor_order"] = order
        self.rig.trial["motor_signs"] = [int(ahead[output] * np.sign(self.rates[output])) for output in order]
        self.rig.trial["motor_gains"] = [round(float(self.gains[output]), 2) for output in order]

    def pattern_that_nears_the_wall(
        self, patterns: Sequence[Sequence[int]], travel: float, share_towards_wall: float
    ) -> tuple[list[int], float]:
        """That pattern, and how far it went as a share of what was expected."""
        seconds, expected = travel / (self.speed / 2), travel * share_towards_wall
        neared = [self.there_and_back(self.outputs(50 * np.array(pattern)), seconds) for pattern in patterns]
        *_, next_best, best = np.argsort(np.abs(neared))
        if abs(neared[best]) < max(0.3 * expected, 2 * abs(neared[next_best])):
            raise CalibrationError(
                "The motors do not move the robot as four working wheels would. Check that each wheel "
                "touches the mat and is fitted at the right corner, and that the cable is slack."
            )
        direction = 1 if neared[best] > 0 else -1
        return [direction * sign for sign in patterns[best]], abs(neared[best]) / expected

    def measure_speed(self) -> None:
        self.turn_to(0)
        room = min(self.rig.wall().gap - CLOSEST - 4, 9)
        seconds = room / (self.speed / 2)
        speed = 2 * self.there_and_back(self.rig.outputs_for(50, 0, 0), seconds) / seconds
        if not 2 <= speed <= 100:
            raise CalibrationError("The robot does not drive towards the wall. Are its wheels slipping?")
        self.rig.trial["full_speed"] = round(speed, 1)

    def verify(self) -> None:
        """Drive as the firmware will, at a power that has not been tried yet."""
        rig = self.rig
        seconds = _SHUFFLE / (0.3 * rig.trial["full_speed"])
        self.turn_to(0)
        forward = self.there_and_back(rig.outputs_for(30, 0, 0), seconds) / _SHUFFLE
        self.turn_to(_SLANT)  # the wall is now on its left
        left = self.there_and_back(rig.outputs_for(0, -30, 0), seconds) / _SHUFFLE
        before = rig.wall()
        turned = rig.pulse(
            rig.outputs_for(0, 0, -_SPIN), self.seconds_to_turn(_SLANT), 60, on_the_spot=True
        ).turned
        seen = rig.wall().angle - before.angle
        for motion, share in (
            ("drive forward", forward),
            ("slide left", left / _SLANT_SHARE),
            ("turn left", turned / -_SLANT),
            ("see its own turn", seen / -_SLANT),
        ):
            if not 0.5 < share < 1.6:
                raise CalibrationError(
                    f"With the new settings the robot does not {motion} as it should. "
                    "Check that the cable is slack, and try again."
                )

    @property
    def gains(self) -> np.ndarray:
        """What holds each output back to the pace of the weakest."""
        gains: np.ndarray = abs(self.rates).min() / abs(self.rates)
        return gains

    @property
    def spin_rate(self) -> float:
        """Degrees a second, with four matched motors at full power."""
        return float(4 * abs(self.rates).min())

    def outputs(self, clockwise: np.ndarray) -> list[float]:
        """Outputs that make each motor add that many percent to a clockwise turn."""
        floor = 100 * self.rig.trial["min_power"]
        powers = floor + (1 - floor / 100) * abs(clockwise) * self.gains
        return list(powers * np.sign(clockwise * self.rates))

    def seconds_to_turn(self, degrees: float) -> float:
        return abs(degrees) / (self.spin_rate * _SPIN / 100)

    def turn_to(self, angle: float) -> None:
        """Face that many degrees clockwise of square-on."""
        for _ in range(5):
            left = self.square_heading + angle - self.rig.heading
            if abs(left) < 3:
                return
            outputs = self.outputs(np.full(4, math.copysign(_SPIN, left)))
            self.rig.pulse(outputs, self.seconds_to_turn(left), abs(left), on_the_spot=True)
        raise CalibrationError("The robot cannot turn steadily. Check that the cable is slack.")

    def there_and_back(self, outputs: Sequence[float], seconds: float) -> float:
        """How many cm nearer to the wall those outputs take the robot in that time."""
        distances = [self.distance()]
        paces = []
        for direction in (1, -1):
            pulse = self.rig.pulse([direction * output for output in outputs], seconds)
            if abs(pulse.turned) > 15:
                raise CalibrationError(
                    "The robot swerves. Check that its wheels grip and the cable is slack."
                )
            distances.append(self.distance())
            paces.append(direction * (distances[-2] - distances[-1]) / pulse.seconds)
        if abs(distances[-1] - distances[0]) > 3:
            raise CalibrationError("The robot is not back where it was. Leave it alone while it works.")
        return float(np.mean(paces)) * seconds

    def distance(self) -> float:
        return self.rig.wall(self.rig.heading - self.square_heading).distance
