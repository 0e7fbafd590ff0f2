"""All that the firmware core needs from the hardware. A board or the simulator provides it."""

from .dimensions import FULL_SPEED


class Devices:
    """No method may block for long or raise for a failed chip: that is what `faults` is for."""

    name = "bugbot"
    board = "unknown"
    abilities: "tuple[str, ...]" = ()  # extras, such as a camera
    full_speed = FULL_SPEED  # cm/s at 100 percent, as calibrated
    calibrated = True
    dark_floor = False  # too dark for the range sensor, which so cannot look for edges
    wifi_address: "str | None" = None
    faults: "tuple[str, ...]" = ()  # those of messages.FAULTS that are not working now

    def set_motors(self, outputs: "tuple[float, float, float, float]") -> None:
        """Front left, front right, back left, back right; -1 to 1, forward positive."""
        raise NotImplementedError

    def test_motors(self, outputs: "tuple[float, float, float, float]") -> None:
        """Set the board's own four outputs, whatever the calibration says of them."""
        self.set_motors(outputs)

    def read_ranges(self, now: int) -> "bytes | None":
        """A new frame, laid out as messages.RANGES, or None if there is none since the last call."""
        raise NotImplementedError

    def read_imu(self, now: int) -> "tuple[float, float, float, bool]":
        """Heading (clockwise), pitch and roll in degrees, and whether the robot was just knocked."""
        raise NotImplementedError

    def read_battery(self, now: int) -> int:
        """Percent. At 0 the robot refuses to drive."""
        raise NotImplementedError

    def set_led(self, red: int, green: int, blue: int) -> None:
        raise NotImplementedError

    def set_servo(self, index: int, degrees: int) -> None:
        raise NotImplementedError

    def set_tone(self, hertz: int) -> None:
        """0 is silence. With no "tone" among the abilities, this does nothing."""

    def read_truth(self, offset: int, count: int) -> bytes:
        """Only a simulated robot has any, and then "truth" is among its abilities."""
        return b""

    def fetch(self, item: int) -> bytes:
        """Something large, such as messages.SETTINGS. Raises ValueError if there is no such thing."""
        raise ValueError("it has no such thing")

    def store(self, item: int, data: bytes) -> None:
        """Keep something that was uploaded, and use it from now on. Raises ValueError to refuse it."""
        raise ValueError("it cannot keep that")
