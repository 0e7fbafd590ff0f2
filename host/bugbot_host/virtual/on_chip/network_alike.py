"""A stand-in for MicroPython's `network` module. Any name and password join, and the address is loopback."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Radio:
    PM_NONE = 0

    def __init__(self, wires: "Any") -> None:
        self._wires = wires
        self._joining = self._joined = False

    def active(self, on: bool) -> None:
        pass

    def config(self, pm: int) -> None:
        pass

    def connect(self, network: str, password: str) -> None:
        self._joining = True

    def disconnect(self) -> None:
        self._joining = self._joined = False

    def isconnected(self) -> bool:
        """Once the network has been lost, it stays lost until the firmware asks to join again."""
        if not self._wires.wifi_in_reach():
            self._joined = False
        elif self._joining:
            self._joining, self._joined = False, True
        return self._joined

    def ifconfig(self) -> "tuple[str, str, str, str]":
        return "127.0.0.1", "255.0.0.0", "127.0.0.1", "127.0.0.1"


class Network:
    STA_IF = 0

    def __init__(self, wires: "Any") -> None:
        self._radio = _Radio(wires)

    def hostname(self, name: str) -> None:
        pass

    def WLAN(self, interface: int) -> _Radio:
        return self._radio
