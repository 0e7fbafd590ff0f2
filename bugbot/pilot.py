"""Letting a net drive, from the laptop. The firmware's guard watches over every move."""

from __future__ import annotations

from binascii import crc32
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bugbot.arguments import number
from bugbot.errors import BugBotError, ModelError, RobotConnectError
from bugbot.learn.image_steering import ImageSteering
from bugbot.learn.steering import Steering
from bugbot.onboard import pack_classifier, pack_steering
from bugbot.sight import Sight, check_source
from bugbot.transfers import upload
from bugbot_firmware import messages
from bugbot_firmware.dimensions import GRID_SIDE, READINGS

if TYPE_CHECKING:
    from bugbot.frame import Frame
    from bugbot.learn.classifier import Classifier
    from bugbot.robot import Robot

OPEN_CM = 30  # when no direction is as open as this, slow down, so as to stop in less room
DEAD_END_CM = 14  # when no direction is more open than this, no turn is tight enough
TOO_CLOSE_CM = 8  # the firmware's guard is the last resort; we stop before it has to
SLOWEST = 0.4  # the share of the speed that is left with no confidence at all
SURE = 0.75

# Forward, right and clockwise, as shares of the speed.
MOVES = {
    "forward": (1.0, 0.0, 0.0),
    "backward": (-1.0, 0.0, 0.0),
    "left": (0.0, -1.0, 0.0),
    "right": (0.0, 1.0, 0.0),
    "curve-left": (0.6, 0.0, -0.2),
    "curve-right": (0.6, 0.0, 0.2),
    "spin-left": (0.0, 0.0, -0.5),
    "spin-right": (0.0, 0.0, 0.5),
    "stop": (0.0, 0.0, 0.0),
}
LESSON_MOVES = {
    "open": "forward",
    "gap-left": "curve-left",  # a strafe is blind, and can swap between the two gaps for ever
    "gap-right": "curve-right",
    "wall-ahead": "spin-right",
}

_SETTLING = 0.3  # seconds for a command to take effect and show in the frames
_WHY = {
    "time": "the time was up",
    "recording ended": "the recording ended",
    "dead end": "it met a dead end, with a wall in every direction that it can see",
    "lost road": "it lost sight of the road",
    "wall": "a wall was too close ahead",
    "no mat": "it lost sight of the mat, as at the edge of a desk",
    "sensor stalled": "its range sensor stalled",
    "emergency stop": "of an emergency stop",
    "low battery": "its battery is flat",
    "motor fault": "of a motor fault",
}


class Decision(NamedTuple):
    """Each part is one value for one robot, or an array for many."""

    steering: Any
    speed: Any
    confidence: Any
    dead_end: Any
    wall: Any


@dataclass(frozen=True)
class DriveResult:
    seconds: float
    reason: str  # "time", "recording ended", "dead end", "lost road", or the robot's own `stop_reason`
    confidence: float  # the mean
    doubtful: float  # the share of frames with a confidence under 0.5

    @property
    def why(self) -> str:
        """The reason, in words that follow "because"."""
        return _WHY[self.reason]


def decide(model: Steering, readings: ArrayLike, speed: float) -> Decision:
    """What to do about one frame of 16 readings, or about a frame from each of many robots."""
    readings = np.asarray(readings)
    steering, confidence = model.answer(readings)
    # Of the two zones in each direction, the nearer counts: the other may have been dropped.
    room = np.fmin(readings[..., :GRID_SIDE], readings[..., GRID_SIDE:])
    room = np.asfortranarray(room)  # numpy searches many short rows far quicker in this layout
    furthest = room.max(axis=-1)
    dead_end, wall = furthest <= DEAD_END_CM, room.min(axis=-1) <= TOO_CLOSE_CM
    share = np.fmin(pace(confidence), furthest / OPEN_CM)
    return Decision(steering, speed * share * ~(dead_end | wall), confidence, dead_end, wall)


def pace(confidence: Any) -> Any:
    """The share of the speed to use: all of it at a confidence of SURE and up, and less below."""
    return SLOWEST + (1 - SLOWEST) * np.minimum(confidence / SURE, 1)


def check_model(
    model: Steering | Classifier, moves: Mapping[str, str] | None = None, *, camera: bool = False
) -> None:
    """Raise ModelError unless this model can drive a robot, in a job that has a `camera` or has none."""
    if isinstance(model, ImageSteering):
        check_source(model)
        if not camera:
            raise ModelError(
                "This model steers by sight, so it cannot race, run on the robot or share the keys. "
                "Use `bugbot drive` without --onboard, --keys, --record or --learn."
            )
    elif model.inputs != READINGS:
        raise ModelError(
            f"This model takes {model.inputs} inputs, but the robot gives {READINGS} readings, so it cannot "
            "drive. Train one on data from `bugbot record` or `bugbot collect`."
        )
    if not isinstance(model, Steering):
        _moves_by_label(model, moves or {})
    elif moves:
        raise ModelError(
            "Moves are for a classifier's labels, and this is a steering model. Leave out --move."
        )
    elif model.low < -1 or model.high > 1:
        raise ModelError(
            f"This model answers from {model.low:g} to {model.high:g}, but the robot steers from -1 to 1. "
            "Scale the steering column to that range, and train again."
        )


def drive(
    robot: Robot,
    model: Steering | Classifier,
    seconds: float = 30,
    speed: float = 50,
    *,
    moves: Mapping[str, str] | None = None,
    trace: str | Path | None = None,
    onboard: bool = False,
    on_frame: Callable[[Frame, float], None] | None = None,
) -> DriveResult:
    """Let `model` drive until the time is up or it has to stop. The motors are off afterwards.

    `moves` gives a classifier's labels their MOVES. `trace` names a CSV for the simulator's truth.
    With `onboard` the net runs in the firmware, and we only keep it going and watch.
    `on_frame` is told each frame and the net's confidence; it may raise, to end the drive.
    """
    check_model(model, moves, camera=not onboard)
    sight = Sight(robot, model) if isinstance(model, ImageSteering) else None
    seconds, speed = number("seconds", seconds, 0), number("speed", speed, 0, 100)
    with ExitStack() as stack:
        stack.enter_context(robot.ignoring_pauses())
        checksum = _upload(robot, model, moves or {}) if onboard else None
        stack.enter_context(tracing(robot, trace))
        try:
            result = _follow(robot, model, seconds, speed, moves or {}, checksum, sight, on_frame)
        finally:
            with suppress(RobotConnectError):  # with the link gone, the deadman does the stopping
                robot.stop()
        robot.wait(_SETTLING)  # so that a trace shows where it came to rest
        return result


def tracing(robot: Robot, trace: str | Path | None) -> AbstractContextManager[None]:
    """A block during which the simulator's truth goes to that CSV, if one is named."""
    if trace is None:
        return nullcontext()
    if robot.simulator is None:
        raise BugBotError(
            f"Only the simulator knows where the robot really is, so {robot.address} cannot give a "
            "trace. Leave out --trace, or use --robot sim:track."
        )
    return robot.simulator.tracing(trace)


class _Tally:
    """Totals over a drive's frames, so that a long drive takes no more memory than a short one."""

    frames = doubtful = 0
    began = ended = confidence = 0.0

    def add(self, time: float, confidence: float) -> None:
        self.began, self.ended = self.began if self.frames else time, time
        self.frames += 1
        self.confidence += float(confidence)
        self.doubtful += bool(confidence < 0.5)


def _follow(
    robot: Robot,
    model: Steering | Classifier,
    seconds: float,
    speed: float,
    moves: Mapping[str, str],
    onboard_checksum: int | None,
    sight: Sight | None,
    on_frame: Callable[[Frame, float], None] | None,
) -> DriveResult:
    by_label = {} if isinstance(model, Steering) else _moves_by_label(model, moves)
    # A classifier may still turn or sidestep away from a wall, so that does not end its drive.
    final = _WHY.keys() - ({"wall"} if by_label else set())
    seen = _Tally()
    reason = None
    for frame in robot.frames(seconds):
        # The first frames may still tell of a stop from before this drive.
        settled = seen.frames > 0 and frame.time - seen.began > _SETTLING
        if frame.latched or (settled and frame.stop_reason in final):
            reason = "emergency stop" if frame.latched else frame.stop_reason
            seen.add(frame.time, sight.look(frame.time)[1] if sight else model.confidence(frame.readings))
            break
        if sight:
            confidence, reason = _steer_by_sight(robot, sight, frame, speed)
        elif onboard_checksum is not None:
            confidence = model.confidence(frame.readings)
            # A classifier's confidence needs its examples, which stay here, so we set its pace.
            robot.let_net_drive(onboard_checksum, speed * float(pace(confidence)) if by_label else speed)
        elif isinstance(model, Steering):
            confidence, reason = _steer(robot, decide(model, frame.readings, speed))
        else:
            confidence = model.confidence(frame.readings)
            move = by_label[model.predict(frame.readings)]
            robot.drive(*(share * speed * float(pace(confidence)) for share in move), guarded=True)
        seen.add(frame.time, confidence)
        if reason:
            break
        if on_frame:
            on_frame(frame, confidence)
    return DriveResult(
        seen.ended - seen.began,
        reason or ("recording ended" if robot.connection.link.played_out else "time"),
        seen.confidence / seen.frames,
        seen.doubtful / seen.frames,
    )


def pack(model: Steering | Classifier, moves: Mapping[str, str] | None = None) -> bytes:
    """The model and our rules, as the firmware's own pilot takes them."""
    if isinstance(model, Steering):
        return pack_steering(model, SLOWEST, SURE, OPEN_CM, DEAD_END_CM, TOO_CLOSE_CM)
    return pack_classifier(model, list(_moves_by_label(model, moves or {}).values()))


def _upload(robot: Robot, model: Steering | Classifier, moves: Mapping[str, str]) -> int:
    packed = pack(model, moves)
    upload(robot.connection, messages.NET, packed)
    return crc32(packed)


def _steer(robot: Robot, decision: Decision) -> tuple[float, str | None]:
    """Act on a decision. Gives its confidence, and the reason to stop if there is one."""
    robot.steer(decision.steering, float(decision.speed))
    return decision.confidence, "dead end" if decision.dead_end else "wall" if decision.wall else None


def _steer_by_sight(robot: Robot, sight: Sight, frame: Frame, speed: float) -> tuple[float, str | None]:
    steering, confidence = sight.look(frame.time)
    reason = "lost road" if sight.lost else "wall" if min(frame.readings) <= TOO_CLOSE_CM else None
    robot.steer(steering, speed * float(pace(confidence)) if sight.found_road and not reason else 0)
    return confidence, reason


def _moves_by_label(model: Classifier, moves: Mapping[str, str]) -> dict[Any, tuple[float, float, float]]:
    """A label's move is the one given, else the lesson's, else the move of the same name."""
    labels = {str(label).casefold(): label for label in model.labels}
    chosen = {name: name for name in MOVES} | LESSON_MOVES
    for label, move in moves.items():
        if label.casefold() not in labels:
            raise ModelError(f"This model has no label {label!r}. Its labels are: {', '.join(labels)}.")
        if move.casefold() not in MOVES:
            raise ModelError(f"There is no move {move!r}. The moves are: {', '.join(MOVES)}.")
        chosen[label.casefold()] = move.casefold()
    unknown = [label for label in labels if label not in chosen]
    if unknown:
        raise ModelError(
            f"There is no move for the label {', '.join(map(repr, unknown))}. Give each label one, such as "
            f"--move {unknown[0]}=forward. The moves are: {', '.join(MOVES)}."
        )
    return {label: MOVES[chosen[str(label).casefold()]] for label in model.labels}
