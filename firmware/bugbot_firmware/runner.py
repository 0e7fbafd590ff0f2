"""One round of the robot's main loop: listen, see to the chips, think."""

from .core import Firmware
from .drivers import const
from .messages import USB_PIECE
from .switchboard import Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from .boards.board import Board
    from .wifi import WifiPort

    class Port(Protocol):
        def read(self) -> bytes:
            """Whatever has arrived. It never waits."""

        def write(self, data: bytes) -> object: ...


_USB_WINDOW = const(1)  # a second unread report would overfill the USB buffer, and the write would block


class Runner:
    """Call `step` every few milliseconds, and at least every 20."""

    def __init__(
        self, devices: "Board", usb: "Port", boot_id: int, now: int, wifi: "WifiPort | None" = None
    ) -> None:
        self._wifi = wifi
        self.firmware = Firmware(devices, boot_id, now)
        self._devices = devices
        self._usb = usb
        self._usb_caller = Caller(usb.write, _USB_WINDOW, USB_PIECE)

    def step(self, now: int) -> None:
        try:
            data = self._usb.read()
            if data:
                self.firmware.hear(self._usb_caller, data, now)
            if self._wifi:
                self._wifi.step(self.firmware, now)
                self._devices.wifi_address = self._wifi.address
            self._devices.service(now)
            self.firmware.tick(now)
            if self._wifi:
                self._wifi.flush()
        except BaseException:  # Ctrl-C too
            self._devices.stop_motors()
            if self._wifi:
                self._wifi.close()
            raise
