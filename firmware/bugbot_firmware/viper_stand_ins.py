"""Lets viper code run in CPython, for the simulator. MicroPython has these built in."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class micropython:
    @staticmethod
    def viper(function: "Any") -> "Any":
        return function


def ptr8(buffer: "Any") -> "Any":
    return buffer


def ptr16(buffer: "Any") -> "Any":
    view: Any = memoryview(buffer)
    return view.cast("B").cast("H")


def ptr32(buffer: "Any") -> "Any":
    view: Any = memoryview(buffer)
    return view.cast("I")
