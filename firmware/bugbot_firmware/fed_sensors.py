"""Hardware in the loop: the laptop's simulator stands in for the sensors, and the real motors stay off."""


class FedSensors:
    """Gives the core the values that the laptop fed in last, as `Devices` gives it real ones."""

    def __init__(self) -> None:
        self._heading = 0.0
        self._knocked = False
        self._ranges: bytes | None = None

    def feed(self, heading: float, knocked: bool, ranges: bytes) -> None:
        self._heading, self._knocked, self._ranges = heading, knocked, ranges

    def read_ranges(self, now: int) -> "bytes | None":
        ranges, self._ranges = self._ranges, None
        return ranges

    def read_imu(self, now: int) -> "tuple[float, float, float, bool]":
        knocked, self._knocked = self._knocked, False
        return self._heading, 0.0, 0.0, knocked
