"""The robot's control loop, with no I/O of its own: it is handed its devices, its bytes and the time.

The same class runs on the chip and inside the simulator, so there is one set of safety rules.
"""

import struct
from binascii import crc32

from . import messages, ticks
from .devices import Devices
from .dimensions import FRAME_RATE, NO_RETURN, ZONES
from .drivers import const
from .drivetrain import STILL, Drivetrain
from .motion import clamp, fit_motors
from .safety import Pushing, Safety, is_late
from .switchboard import Caller, Switchboard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fed_sensors import FedSensors
    from .pilot import Pilot
    from .transfers import Upload
    from .untethered import Untethered

_DONE = bytes([messages.DONE])
_BUMP_MS = const(300)
_REPORT_MS = const(66)
_OVERDUE_MS = const(90)


class Firmware(Switchboard):
    """Call `hear` with the bytes that arrive, and `tick` at least 15 times a second."""

    def __init__(self, devices: Devices, boot_id: int, now: int) -> None:
        super().__init__()
        self.drivetrain = Drivetrain(devices, now)
        self.devices = devices
        self.safety = Safety()
        self._pushing = Pushing()
        self.stop_reason: str | None = None
        self._boot_id = boot_id
        self._wish = STILL  # the motion that the driver asked for, before the safety rules
        self._guarded = False
        self._testing = False  # whether TEST_MOTORS has the motors
        self._pilot: Pilot | None = None
        self._pilot_speed = 0.0  # above 0 while the pilot drives
        self._thought_of = b""  # the ranges that the pilot saw last
        self._untethered: Untethered | None = None
        self._fed: FedSensors | None = None
        self._upload: Upload | None = None
        self._download = b""  # held still while the laptop fetches it
        self._summary = struct.pack(messages.FETCHED, 0, 0)
        self._bumped_at: int | None = None
        self._ranges = struct.pack("<H", NO_RETURN) * ZONES
        self._ranges_sequence = 0
        self._ranges_at = now

    def tick(self, now: int) -> None:
        """Read the sensors, apply the safety rules, set the motors and report."""
        heading, pitch, roll, knocked = self.devices.read_imu(now)
        ranges = self.devices.read_ranges(now)
        if self._fed:  # the real chips are still read, so that the loop takes as long as it really would
            heading, pitch, roll, knocked = self._fed.read_imu(now)
            ranges = self._fed.read_ranges(now)
        self.drivetrain.begin_tick(now, heading)
        if knocked:
            self._bumped_at = now
        elif self._bumped_at is not None and ticks.since(now, self._bumped_at) >= _BUMP_MS:
            self._bumped_at = None

        self.safety.watch_ranges(now, ranges)
        if ranges is not None:
            self._ranges = ranges
            self._ranges_sequence += 1
            self._ranges_at = now
            self._pushing.watch(now, ranges, self.safety, self.drivetrain, self._bumped_at is not None)
        battery = self.devices.read_battery(now)
        self.safety.watch_battery(battery)

        if self._untethered:
            self._drive_alone(self._untethered, now, ranges, (heading, pitch, roll))
        if self._pilot_speed and ranges is not None:
            self._ask_pilot()
        if self.moving:
            self._steer(now, ranges is not None)
        # Reports follow the range sensor's frames, but go on at the same pace without them.
        if ranges is not None or not self._report or self._report_is_overdue(now):
            self.publish(self._state(now, pitch, roll, battery) + self._ranges, now)

    @property
    def moving(self) -> bool:
        """Whether a motion command is in force."""
        return self._testing or self._pilot_speed > 0 or self._wish != STILL

    def describe(self) -> "dict[str, object]":
        devices = self.devices
        return {
            "name": devices.name,
            "board": devices.board,
            "can": devices.abilities,
            "boot": self._boot_id,
            "wifi": devices.wifi_address,
        }

    def driver_left(self, now: int) -> None:
        self.devices.set_tone(0)
        if not self._untethered:
            self._halt(now, "driver left" if self.moving else None)
            self._stop_feeding()

    def obey(self, caller: Caller, kind: int, number: int, payload: bytes, stamp: int, now: int) -> None:
        caller.answer(kind, number, now, self._carry_out(kind & ~messages.PLEASE_ANSWER, payload, stamp, now))

    def _carry_out(self, kind: int, payload: bytes, stamp: int, now: int) -> bytes:
        if kind not in messages.PAYLOADS:
            return bytes([messages.UNKNOWN])
        values = struct.unpack_from(messages.PAYLOADS[kind], payload)
        rest = payload[messages.PAYLOAD_SIZES[kind] :]
        if kind >= messages.FIRST_MOTION:
            if is_late(now, stamp):
                return bytes([messages.LATE])
            if kind == messages.TONE:
                return self._sound(values[0])
            if kind != messages.SERVO:
                self._tether(now)
            if kind == messages.FEED:
                return self._feed(now, values[0] / 100, values[1] != 0, rest)
            forbidden = self._forbidden()
            if forbidden:
                self._halt(now, forbidden)
                return _refusal(forbidden)

        if kind == messages.DRIVE:
            self.safety.feed_deadman(now, stamp)
            self._begin_driving(values[3], 0.0)
            self._set_wish(values[0] / 100, values[1] / 100, values[2] / 100)
            self._steer(now)
        elif kind in (messages.PILOT, messages.UNTETHER):
            if not self._pilot or self._pilot.checksum != values[0]:
                return _refusal("another net")
            if kind == messages.UNTETHER:
                return self._untether(now, min(values[1] / 100, 100), values[2] * 100)
            self.safety.feed_deadman(now, stamp)
            self._begin_driving(values[2] | messages.GUARDED, min(values[1] / 100, 100))
            self._ask_pilot()
            self._steer(now)
        elif kind == messages.TEST_MOTORS:
            self.safety.feed_deadman(now, stamp)
            self._test_motors(now, values)
        elif kind in (messages.FETCH, messages.UPLOAD):
            return self._transfer(now, kind, values, rest)
        elif kind == messages.TRUTH:
            return _DONE + self.devices.read_truth(values[0], min(values[1], messages.LARGEST_PIECE))
        elif kind == messages.STOP:
            self._halt(now, None)
        elif kind == messages.EMERGENCY_STOP:
            self.safety.emergency_stop()
            self._halt(now, "emergency stop")
            self.devices.set_tone(0)
            self._report = b""  # out of date now, so the next tick makes another
        elif kind == messages.ARM and not self.safety.arm(values[0]):
            return _refusal("emergency stop")
        elif kind == messages.LED:
            self.devices.set_led(values[0], values[1], values[2])
        elif kind == messages.SERVO:
            self.devices.set_servo(min(values[0], 1), min(values[1], 180))
        return _DONE

    def _sound(self, hertz: int) -> bytes:
        if "tone" not in self.devices.abilities:
            return _refusal("no piezo")
        self.devices.set_tone(hertz and min(max(hertz, messages.LOWEST_TONE), messages.HIGHEST_TONE))
        return _DONE

    def _report_is_overdue(self, now: int) -> bool:
        patience = _OVERDUE_MS if self._report_made_at == self._ranges_at else _REPORT_MS
        return ticks.since(now, self._report_made_at) >= patience

    def _forbidden(self) -> "str | None":
        return self.safety.forbids_all_motion() or (
            "motor fault" if "motors" in self.devices.faults else None
        )

    def _begin_driving(self, flags: int, pilot_speed: float) -> None:
        self.drivetrain.on_bench = flags & messages.ON_BENCH != 0
        if not self.drivetrain.on_bench:
            self._stop_feeding()  # real motors never run on made-up sensors
        self._testing = False
        self._guarded = flags & messages.GUARDED != 0
        if self._pilot and pilot_speed and not self._pilot_speed:
            self._pilot.forget()
        self._pilot_speed = pilot_speed

    def _untether(self, now: int, speed: float, drive_ms: int) -> bytes:
        from .untethered import Untethered  # only now, as it takes memory to hold

        if self.devices.dark_floor:
            return _refusal("dark floor")  # it could not tell that it had been lifted
        self._halt(now, None)
        self._stop_feeding()
        self._untethered = Untethered(
            self.devices, speed, min(drive_ms, messages.LONGEST_UNTETHERED * 1000), now
        )
        return _DONE

    def _tether(self, now: int) -> None:
        """A laptop has taken over, or nobody has wanted the robot for a long time."""
        if self._untethered:
            self._halt(now, None)
            self._untethered.forget(now)
            self._untethered = None

    def _drive_alone(
        self, alone: "Untethered", now: int, ranges: "bytes | None", pose: "tuple[float, float, float]"
    ) -> None:
        was_driving = alone.is_driving
        danger = self._forbidden() or self.safety.danger_ahead(False, False)
        if alone.has_idled(now):
            self._tether(now)
        elif danger or self.devices.faults or (was_driving and self.stop_reason):
            self._halt(now, danger if was_driving else None)
        elif ranges is not None:
            alone.watch(now, ranges, pose, self._bumped_at is not None)
            if alone.is_driving:
                self.safety.feed_deadman(now, now)  # each frame does, as no laptop will
                self._begin_driving(messages.GUARDED, alone.speed)
                self.stop_reason = None
            elif was_driving:
                self._halt(now, None)

    def _set_wish(self, fwd: float, lat: float, rot: float) -> None:
        self._wish = fit_motors(fwd, lat, rot)
        if self._wish != STILL:
            self.stop_reason = None

    def _ask_pilot(self) -> None:
        assert self._pilot
        if self._thought_of is not self._ranges:
            self._thought_of = self._ranges
            body = self.drivetrain
            self._pilot.think(self._ranges, body.x, body.y, body.heading, self._ranges_sequence / FRAME_RATE)
        self._set_wish(*self._pilot.motion(self._pilot_speed))
        self.stop_reason = self._pilot.danger or self.stop_reason

    def _test_motors(self, now: int, percents: "tuple[int, ...]") -> None:
        self._stop_feeding()
        if not self._testing:
            self._halt(now, None)
        self._testing, self.stop_reason = True, None
        first, second, third, fourth = (clamp(percent / 100, 1.0) for percent in percents)
        self.drivetrain.outputs = (first, second, third, fourth)
        self.devices.test_motors(self.drivetrain.outputs)

    def _feed(self, now: int, heading: float, knocked: bool, ranges: bytes) -> bytes:
        if len(ranges) != messages.RANGES_SIZE:
            return bytes([messages.UNKNOWN])
        if not self._fed:
            from .fed_sensors import FedSensors

            self._halt(now, None)
            self._fed = FedSensors()
        self._fed.feed(heading, knocked, ranges)
        return _DONE

    def _stop_feeding(self) -> None:
        if self._fed:
            self._fed = None
            self.safety.forget_the_ranges()

    def _transfer(self, now: int, kind: int, values: "tuple[int, ...]", piece: bytes) -> bytes:
        item, offset = values[0], values[1]
        try:
            if kind == messages.FETCH:
                if offset == 0:
                    data = self._download = self.devices.fetch(item)
                    self._summary = struct.pack(messages.FETCHED, len(data), crc32(data))
                offset = min(offset, len(self._download))
                end = offset + min(values[2], messages.LARGEST_PIECE)
                return _DONE + self._summary + self._download[offset:end]
            self._tether(now)
            self._halt(now, None)  # writing to flash holds up this loop, and so the deadman
            from .transfers import Upload  # only now, as most evenings have no upload

            self._upload = self._upload or Upload()
            if item == messages.NET and offset == 0:
                self._pilot = None  # the new net can have its room
            whole = self._upload.add(offset, values[2], values[3], piece)
            if whole is not None and item == messages.NET:
                from .pilot import Pilot  # only now, as it takes time to compile and memory to hold

                self._pilot, self._thought_of = Pilot(whole), b""
            elif whole is not None:
                self.devices.store(item, bytes(whole))
            return _DONE
        except ValueError as error:
            return _refusal(str(error))
        except MemoryError:
            return _refusal("it has too little memory")

    def _steer(self, now: int, just_looked: bool = False) -> None:
        reason = self._forbidden() or ("deadman" if self.safety.deadman_fired(now) else None)
        if reason:
            self._halt(now, reason)
            return
        if self._testing:
            return
        fwd, lat, rot = self._wish
        danger = self.safety.danger_ahead(self._guarded, self.devices.dark_floor)
        # It may always back away. At a wall it may also turn or sidestep, and unguarded it may anywhere.
        if danger == "wall" and fwd > 0:
            self.stop_reason, fwd = danger, 0.0
        elif danger and danger != "wall" and (fwd > 0 or (fwd == 0 and self._guarded)):
            reason = danger
        if not (reason or self._pushing.forbids(fwd, lat)):
            self.drivetrain.move(now, fwd, lat, rot)
        elif just_looked or reason == "sensor stalled":
            self._halt(now, reason or "blocked")
        else:  # it may have been moved since it looked, so the next frame decides
            self.drivetrain.move(now, 0.0, 0.0, 0.0)

    def _halt(self, now: int, reason: "str | None") -> None:
        self._wish, self._testing, self._pilot_speed = STILL, False, 0.0
        self.drivetrain.move(now, 0.0, 0.0, 0.0)
        self.stop_reason = reason or self.stop_reason
        if self._untethered:
            self._untethered.wait(now)

    def _state(self, now: int, pitch: float, roll: float, battery: int) -> bytes:
        safety, body = self.safety, self.drivetrain
        fwd, lat, rot = body.motion
        front_left, front_right, back_left, back_right = body.outputs
        flags = (
            (self._bumped_at is not None) * messages.BUMPED
            | safety.latched * messages.LATCHED
            | safety.battery_low * messages.BATTERY_LOW
            | safety.battery_flat * messages.BATTERY_FLAT
            | (messages.DARK_FLOOR if self.devices.dark_floor else messages.STOPS_AT_EDGES)
            | (not self.devices.calibrated) * messages.UNCALIBRATED
        )
        if self._untethered:
            flags |= messages.UNTETHERED
        faults = 0
        for fault in self.devices.faults:
            faults |= 1 << messages.FAULTS.index(fault)
        return struct.pack(
            messages.STATE,
            now, self._ranges_sequence, min(abs(ticks.since(now, self._ranges_at)), 0xFFFF),
            body.heading, pitch, roll, body.x, body.y, body.speed_right, body.speed_ahead,
            round(fwd * 100), round(lat * 100), round(rot * 100),
            round(front_left * 100), round(front_right * 100),
            round(back_left * 100), round(back_right * 100),
            battery, flags, faults, messages.STOP_REASONS.index(self.stop_reason), safety.emergency_stops,
        )  # fmt: skip


def _refusal(reason: str) -> bytes:
    return bytes([messages.REFUSED]) + reason.encode()
