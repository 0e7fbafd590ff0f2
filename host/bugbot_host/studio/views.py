"""What the page draws, as JSON. The geometry is worked out here, so that the page only has to draw."""

import math
import time
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from bugbot.collecting_by_hand import CollectingSession
from bugbot.connection.frame import Frame
from bugbot.data.cells import label_key
from bugbot.data.recording import Recording
from bugbot.data.recording.cuts import Cut
from bugbot.hand_driving import SharedDrive
from bugbot.robot import Robot
from bugbot.robot.truth import Truth
from bugbot_firmware.dimensions import (
    COLUMN_ANGLES,
    FRAME_RATE,
    GRID_SIDE,
    NO_RETURN,
    RADIUS,
    READINGS,
    SENSOR_AHEAD,
)
from bugbot_sim.world import World

View = dict[str, Any]

THUMBNAILS = 12
_CHART_POINTS = 2000


def robot_view(robot: Robot, world: World | None) -> View:
    badge = "SIM" if world else {"sim": "SIM", "replay": "REPLAY"}.get(robot.board, "REAL")
    about = {"name": robot.name, "address": robot.address, "badge": badge, "radius": RADIUS}
    return about | {"world": world and world_view(world), "ownSimulator": bool(robot.simulator)}


def world_view(world: World) -> View:
    # The page paints a road of one width, so between cardboard walls it takes the narrowest.
    track = world.track and {
        "centre": world.track.centre.round(1).tolist(),
        "width": world.track.widths.min(),
        "painted": not world.track.walls,
    }
    walls, boxes = world.walls.round(1).tolist(), world.box_bounds.tolist()
    goal = world.goal and (*world.goal.x, *world.goal.y)
    return {
        "name": world.name,
        "size": world.size,
        "walls": walls,
        "boxes": boxes,
        "track": track,
        "goal": goal,
    }


def frame_view(drive: SharedDrive, frame: Frame, truth: Truth | None) -> View:
    """A real robot is drawn where it reckons that it is, and a simulated one where it truly is."""
    model, recording, simulator = drive.model, drive.recording, drive.robot.simulator
    x, y, heading = truth.pose if truth else (*frame.position, frame.heading)
    eye = _step(x, y, heading, SENSOR_AHEAD)
    net = model.remembering(drive.memory) if model and model.inputs == READINGS else None
    lengths = zip(COLUMN_ANGLES, frame.readings[GRID_SIDE:], strict=True)
    return {
        "sequence": frame.sequence,
        "age": frame.age,
        "grid": frame.grid,
        "readings": frame.readings,
        "battery": frame.battery,
        "batteryLow": frame.battery_low,
        "moving": any(frame.motors),
        "latched": frame.latched,
        "stopReason": frame.stop_reason,
        "faults": frame.faults,
        "pose": (x, y, heading),
        "eye": eye,
        "light": f"#{bytes(simulator.led).hex()}" if simulator and any(simulator.led) else None,
        "tone": simulator and simulator.tone,
        "rays": [_step(*eye, heading + angle, length) for angle, length in lengths if length < NO_RETURN],
        "driver": frame.other_driver
        or ("the net" if drive.net else "you" if drive.controls.moving and not frame.latched else None),
        "recording": recording and {"name": recording.path.name, "seconds": recording.frames // FRAME_RATE},
        "net": net and net.explain(frame.readings),
        "sentAt": time.time(),
    }


def samples_view(session: CollectingSession, pages: dict[str, int], showing: int | None) -> View:
    """Each label's newest samples, or an older page. Conflicts come first, as they need a decision.

    The sample numbered `showing` is on the page that is given.
    """
    with session.samples.held():  # or an edit could renumber the rows between these
        samples, labels, revision = session.samples.samples(), session.labels, session.samples.revision
    keys = {label: label_key(label) for label in {sample.label for sample in samples}}
    rows_of: defaultdict[str, list[int]] = defaultdict(list)
    for row, sample in enumerate(samples):
        rows_of[keys[sample.label]].append(row)
    different = {key: {samples[row].readings for row in rows} for key, rows in rows_of.items()}
    labels_for = Counter(readings for each in different.values() for readings in each)
    cards = []
    for label in labels:
        rows = rows_of[label_key(label)]
        conflicts = {row for row in rows if labels_for[samples[row].readings] > 1}
        rows.sort(key=lambda row: (row not in conflicts, -row))
        page = min(max(int(pages.get(label, 0)), 0), max(len(rows) - 1, 0) // THUMBNAILS)
        page = rows.index(showing) // THUMBNAILS if showing in rows else page
        shown = [
            {"row": row, "readings": samples[row].readings, "conflict": row in conflicts}
            for row in rows[page * THUMBNAILS :][:THUMBNAILS]
        ]
        cards.append(
            {
                "label": label,
                "count": len(rows),
                "duplicates": len(rows) - len(different.get(label_key(label), ())),
                "conflicts": len(conflicts),
                "page": page,
                "pages": math.ceil(len(rows) / THUMBNAILS),
                "samples": shown,
            }
        )
    return {"file": session.samples.path.name, "revision": revision, "cards": cards}


def charted_frames(recording: Recording) -> Any:
    """As many as a chart can show."""
    return np.arange(0, len(recording), math.ceil(len(recording) / _CHART_POINTS))


def recording_view(recording: Recording, cuts: list[Cut], answers: tuple[Any, Any] | None) -> View:
    """The driver's steering beside a net's. `answers` are its steering and confidence in `charted_frames`."""
    shown = charted_frames(recording)
    view = {
        "frames": len(recording),
        "time": recording.time[shown].tolist(),
        "driver": _with_gaps(np.where(recording.kept, recording.steering, np.nan)[shown]),
        "leftOut": _with_gaps(np.where(recording.kept, np.nan, recording.steering)[shown]),
        "whole": recording.whole,
        "kept": recording.kept[shown].tolist(),
        "cuts": cuts,
    }
    if answers:
        steering, confidence = answers
        view |= {"net": _with_gaps(steering), "confidence": _with_gaps(confidence)}
        view["mostDoubt"] = int(shown[np.argmin(confidence + ~recording.kept[shown])])
    return view


def _step(x: float, y: float, heading: float, distance: float) -> tuple[float, float]:
    angle = math.radians(heading)
    return round(x + distance * math.sin(angle), 1), round(y + distance * math.cos(angle), 1)


def _with_gaps(values: Any) -> list[float | None]:
    """JSON has no NaN."""
    return [None if math.isnan(value) else round(value, 3) for value in values.tolist()]
