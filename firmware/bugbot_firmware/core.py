"""The robot's control loop, with no I/O of its own: it is handed its devices, its bytes and the time.

The same class runs on the chip and inside the simulator, so there is one set of safety rules.
"""

import struct

from . import messages, ticks
from .devices import Devices
from .dimensions import NO_RETURN, ZONES
from .motion import fit_motors, hold_heading, mix
from .odometry import Odometry
from .safety import Safety, is_late
from .switchboard import Switchboard

_STILL = (0.0, 0.0, 0.0)
_DONE = bytes([messages.DONE])
_BUMP_MS = 300
_REPORT_MS = 66
_OVERDUE_MS = 90


class Firmware(Switchboard):
    """Call `hear` with the bytes that arrive, and `tick` at least 15 times a second."""

    def __init__(self, devices: Devices, boot_id: int, now: int) -> None:
        super().__init__()
        devices.set_motors((0.0, 0.0, 0.0, 0.0))  # motor chips keep running through a reboot
        self.devices = devices
        self.safety = Safety()
        self.odometry = Odometry()
        self.stop_reason: str | None = None
        self._boot_id = boot_id
        self._wish = _STILL  # the motion that the driver asked for
        self._guarded = False
        self._motion = _STILL  # what the safety rules left of it
        self._outputs = (0.0, 0.0, 0.0, 0.0)
        self._course = 0.0
        self._moved_at = now
        self._bumped_at: int | None = None
        self._ranges = struct.pack("<H", NO_RETURN) * ZONES
        self._ranges_sequence = 0
        self._ranges_at = now

    def tick(self, now: int) -> None:
        """Read the sensors, apply the safety rules, set the motors and report."""
        heading, pitch, roll, knocked = self.devices.read_imu(now)
        self._reckon(now, heading)
        if knocked:
            self._bumped_at = now
        elif self._bumped_at is not None and ticks.since(now, self._bumped_at) >= _BUMP_MS:
            self._bumped_at = None

        ranges = self.devices.read_ranges(now)
        self.safety.watch_ranges(now, ranges)
        if ranges is not None:
            self._ranges = ranges
            self._ranges_sequence += 1
            self._ranges_at = now
        battery = self.devices.read_battery(now)
        self.safety.watch_battery(battery)

        if self._wish != _STILL:
            self._steer(now)
        # Reports follow the range sensor's frames, but go on at the same pace without them.
        if ranges is not None or not self._report or self._report_is_overdue(now):
            self.publish(self._state(now, pitch, roll, battery) + self._ranges, now)

    def describe(self) -> "dict[str, object]":
        devices = self.devices
        return {"name": devices.name, "board": devices.board, "can": devices.abilities, "boot": self._boot_id}

    def driver_left(self, now: int) -> None:
        self._halt(now, "driver left" if self._wish != _STILL else None)

    def obey(self, kind: int, payload: bytes, stamp: int, now: int) -> bytes:
        if kind not in messages.PAYLOADS:
            return bytes([messages.UNKNOWN])
        values = struct.unpack_from(messages.PAYLOADS[kind], payload)
        if kind >= messages.FIRST_MOTION:
            if is_late(now, stamp):
                return bytes([messages.LATE])
            forbidden = self._forbidden()
            if forbidden:
                self._halt(now, forbidden)
                return _refusal(forbidden)

        if kind == messages.DRIVE:
            self.safety.feed_deadman(now, stamp)
            self._drive(now, values[0] / 100, values[1] / 100, values[2] / 100, values[3] != 0)
        elif kind == messages.STOP:
            self._halt(now, None)
        elif kind == messages.EMERGENCY_STOP:
            self.safety.emergency_stop()
            self._halt(now, "emergency stop")
        elif kind == messages.ARM and not self.safety.arm(values[0]):
            return _refusal("emergency stop")
        elif kind == messages.LED:
            self.devices.set_led(values[0], values[1], values[2])
        elif kind == messages.SERVO:
            self.devices.set_servo(min(values[0], 1), min(values[1], 180))
        return _DONE

    def _report_is_overdue(self, now: int) -> bool:
        patience = _OVERDUE_MS if self._report_made_at == self._ranges_at else _REPORT_MS
        return ticks.since(now, self._report_made_at) >= patience

    def _forbidden(self) -> "str | None":
        return self.safety.forbids_all_motion() or (
            "motor fault" if "motors" in self.devices.faults else None
        )

    def _drive(self, now: int, fwd: float, lat: float, rot: float, guarded: bool) -> None:
        self._reckon(now, self.odometry.heading)
        if self._motion == _STILL:
            self._course = self.odometry.heading  # it may have been turned by hand while it stood
        self._wish = fit_motors(fwd, lat, rot)
        self._guarded = guarded
        if self._wish != _STILL:
            self.stop_reason = None
        self._steer(now)

    def _steer(self, now: int) -> None:
        reason = self._forbidden() or ("deadman" if self.safety.deadman_fired(now) else None)
        if reason:
            self._halt(now, reason)
            return
        fwd, lat, rot = self._wish
        danger = self.safety.forbids_a_net() if self._guarded else None
        if danger and (fwd > 0 or (fwd == 0 and danger != "wall")):
            # It may still back away. Only at a wall, which it can see, may it also turn or sidestep.
            self.stop_reason = danger
            fwd, lat, rot = (0.0, lat, rot) if danger == "wall" else _STILL
        self._move(fwd, lat, rot)

    def _halt(self, now: int, reason: "str | None") -> None:
        self._reckon(now, self.odometry.heading)
        self._wish = _STILL
        self._move(0.0, 0.0, 0.0)
        self.stop_reason = reason or self.stop_reason

    def _move(self, fwd: float, lat: float, rot: float) -> None:
        self._motion = (fwd, lat, rot)
        spin, self._course = hold_heading(fwd, lat, rot, self.odometry.heading, self._course)
        self._outputs = mix(fwd, lat, spin)
        self.devices.set_motors(self._outputs)
        # Holding the course takes a little of the motors' power from the travel.
        front_left, front_right, back_left, back_right = self._outputs
        per_motor = self.devices.full_speed / 4
        self.odometry.speed_ahead = (front_left + front_right + back_left + back_right) * per_motor
        self.odometry.speed_right = (front_left - front_right - back_left + back_right) * per_motor

    def _reckon(self, now: int, heading: float) -> None:
        if now != self._moved_at or heading != self.odometry.heading:
            self.odometry.advance(ticks.since(now, self._moved_at) / 1000, heading)
            self._moved_at = now

    def _state(self, now: int, pitch: float, roll: float, battery: int) -> bytes:
        safety, odometry = self.safety, self.odometry
        fwd, lat, rot = self._motion
        front_left, front_right, back_left, back_right = self._outputs
        flags = (
            (self._bumped_at is not None) * messages.BUMPED
            | safety.latched * messages.LATCHED
            | safety.battery_low * messages.BATTERY_LOW
            | safety.battery_flat * messages.BATTERY_FLAT
        )
        faults = 0
        for fault in self.devices.faults:
            faults |= 1 << messages.FAULTS.index(fault)
        return struct.pack(
            messages.STATE,
            now, self._ranges_sequence, min(abs(ticks.since(now, self._ranges_at)), 0xFFFF),
            odometry.heading, pitch, roll, odometry.x, odometry.y, odometry.speed_right, odometry.speed_ahead,
            round(fwd * 100), round(lat * 100), round(rot * 100),
            round(front_left * 100), round(front_right * 100),
            round(back_left * 100), round(back_right * 100),
            battery, flags, faults, messages.STOP_REASONS.index(self.stop_reason), safety.emergency_stops,
        )  # fmt: skip


def _refusal(reason: str) -> bytes:
    return bytes([messages.REFUSED]) + reason.encode()
