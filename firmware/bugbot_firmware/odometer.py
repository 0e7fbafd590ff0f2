"""How far the robot has really gone, and the shape of a steering net's memory of walls.

The laptop and the robot both use this. As in motion.py there is no `if`, so it takes floats or arrays.
"""

from .motion import clamp, shortest_turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .motion import Number

POINTS, POINT_EVERY = 32, 2  # on each side; and the cm of travel between them
SIGHT = 75  # cm; a ray that goes further has met no wall, for it may be the mat that it sees
BANDS, BAND_DEPTH, FIRST_BAND = 8, 8, -12  # strips across the robot's way; cm; where the first begins
NO_WALL = 36  # cm to the side
IN_VIEW = 5  # a point that is this many times as far ahead as aside can be seen afresh
NEW_VIEW = 5  # when this many columns change by a third at once, the robot has been put down somewhere else
CLOSE = 24  # cm; further readings are too rough to stop for
IN_THE_WAY = 4.75  # cm to the side; the robot would brush anything nearer its path
NARROW = 21.0  # cm; until a lane is known to be wider, it is safest to take it for this
MEMORY_INPUTS = 4 * BANDS + 3

_LONGEST_GAP, _LONGEST_STEP = 1.0, 25.0  # seconds and cm between frames; after more, the memory is no use


class Odometer:
    """Dead reckoning counts what the motors were told, and may be a quarter out. Walls ahead show how far."""

    def __init__(self, x: "Number", y: "Number", heading: "Number", time: "Number") -> None:
        self._x, self._y, self._heading, self._time = x, y, heading, time
        self._ahead: Number = 0.0
        self.gain: Number = 1.0  # real cm for each reckoned one
        self.x = self.y = self.travelled = self.step = self.speed = self.turn_rate = x * 0.0
        self.width: Number = NARROW  # of the lane, when both its walls were last known
        self.is_lost: Number = False
        self.same_view: Number = False

    def update(
        self, x: "Number", y: "Number", heading: "Number", time: "Number", left: "Number", right: "Number"
    ) -> None:
        """`left` and `right` are the ranges just either side of straight ahead."""
        right_step, up_step, seconds = x - self._x, y - self._y, time - self._time
        step = (right_step * right_step + up_step * up_step) ** 0.5
        self.is_lost = (seconds < 0) | (seconds > _LONGEST_GAP) | (step > _LONGEST_STEP)
        seconds = abs(seconds) + (abs(seconds) < 0.01)
        turn = shortest_turn(heading - self._heading)
        self.speed, self.turn_rate = step / seconds, turn / seconds
        self.same_view = (abs(turn) < 5) & (step < 4)  # it has moved too little for the view to change

        ahead = (left + right) / 2
        surprise = self._ahead - ahead - step * self.gain
        square_on = (ahead < 65) & (abs(left - right) < 4) & (abs(self.turn_rate) < 30) & (abs(surprise) < 5)
        self.gain = 1 + clamp(self.gain - 1 + square_on * surprise / 80, 0.3)

        self.x, self.y = self.x + right_step * self.gain, self.y + up_step * self.gain
        self.step, self.travelled = step, self.travelled + step
        self._x, self._y, self._heading, self._time, self._ahead = x, y, heading, time, ahead

    def inputs(self, left: "Number", right: "Number") -> "tuple[Number, Number, Number]":
        """The net's last three inputs, given how far away the walls beside the robot are."""
        is_lane = (left < NO_WALL - 8) & (right < NO_WALL - 8) & (left + right > 16) & (left + right < 44)
        self.width = self.width + is_lane * (left + right - self.width) * clamp(self.step / 12, 1)
        return (self.width - 28) / 5, clamp(self.speed / 8 - 2, 2), clamp(self.turn_rate / 50, 4)
