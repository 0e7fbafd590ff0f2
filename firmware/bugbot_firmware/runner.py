"""One round of the robot's main loop: listen, see to the chips, think."""

from .core import Firmware
from .switchboard import Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from .boards.board import Board

    class Port(Protocol):
        def read(self) -> bytes:
            """Whatever has arrived. It never waits."""

        def write(self, data: bytes) -> object: ...


_USB_WINDOW = 1  # a second unread report would overfill the USB buffer, and the write would block


class Runner:
    """Call `step` every few milliseconds, and at least every 20."""

    def __init__(self, devices: "Board", usb: "Port", boot_id: int, now: int) -> None:
        self.firmware = Firmware(devices, boot_id, now)
        self._devices = devices
        self._usb = usb
        self._usb_caller = Caller(usb.write, _USB_WINDOW)

    def step(self, now: int) -> None:
        try:
            data = self._usb.read()
            if data:
                self.firmware.hear(self._usb_caller, data, now)
            self._devices.service(now)
            self.firmware.tick(now)
        except BaseException:  # Ctrl-C too
            self._devices.stop_motors()
            raise
