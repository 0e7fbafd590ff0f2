"""A stand-in for MicroPython's `machine` module on an ESP32, for CPython and MicroPython alike.

It has only what the firmware uses, and `scan`. A transfer that would outlast the bus's timeout fails, as it
does on the chip.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ETIMEDOUT = 116
_CLOCKS_PER_BYTE = 9


class _Pin:
    IN, OUT, OPEN_DRAIN = 1, 3, 7
    PULL_UP = 2
    WAKE_HIGH = 5
    wires: "Any"
    waker: "_Pin | None" = None

    def __init__(
        self,
        number: int,
        mode: int = -1,
        pull: "int | None" = -1,
        *,
        value: "int | None" = None,
        hold: bool = False,
    ) -> None:
        self.number, self.is_held = number, hold
        self._is_output = mode in (self.OUT, self.OPEN_DRAIN)
        if pull == self.PULL_UP:
            self.wires.set_pin(number, 1)
        if value is not None:
            self.value(value)

    def value(self, level: "int | None" = None) -> "int | None":
        if level is None:
            return int(self.wires.get_pin(self.number))
        if self._is_output:
            self.wires.set_pin(self.number, 1 if level else 0)
        return None

    def irq(self, *, trigger: int, wake: int) -> None:
        if (trigger, wake) == (self.WAKE_HIGH, Machine.DEEPSLEEP):
            type(self).waker = self


class _I2C:
    wires: "Any"

    def __init__(self, id: int = 0, *, scl: _Pin, sda: _Pin, freq: int = 400_000, timeout: int = 50_000):
        self._sda, self._scl = sda.number, scl.number
        self._most_bytes = timeout * freq // (1_000_000 * _CLOCKS_PER_BYTE)

    def scan(self) -> "list[int]":
        found = []
        for address in range(0x08, 0x78):
            try:
                self._transfer(address, b"", 0)
            except OSError:
                continue
            found.append(address)
        return found

    def writeto_mem(self, address: int, register: int, data: bytes, *, addrsize: int = 8) -> None:
        self._transfer(address, register.to_bytes(addrsize // 8, "big") + bytes(data), 0)

    def readfrom_mem(self, address: int, register: int, count: int, *, addrsize: int = 8) -> bytes:
        return self._transfer(address, register.to_bytes(addrsize // 8, "big"), count)

    def readfrom_mem_into(self, address: int, register: int, buffer: bytearray, *, addrsize: int = 8) -> None:
        buffer[:] = self.readfrom_mem(address, register, len(buffer), addrsize=addrsize)

    def _transfer(self, address: int, data: bytes, count: int) -> bytes:
        address_bytes = 2 if data and count else 1
        if address_bytes + len(data) + count > self._most_bytes:
            raise OSError(_ETIMEDOUT)
        answer: bytes = self.wires.i2c_transfer(self._sda, self._scl, address, count, data)
        return answer


class _ADC:
    ATTN_11DB = 3
    wires: "Any"

    def __init__(self, pin: _Pin, *, atten: int = 3) -> None:
        self._pin = pin.number

    def read_uv(self) -> int:
        return int(self.wires.read_microvolts(self._pin))

    def read_u16(self) -> int:
        return int(self.wires.read_raw(self._pin))


class _PWM:
    wires: "Any"

    def __init__(self, pin: _Pin, *, freq: int = 5000, duty_u16: int = 32768) -> None:
        self._pin, self._freq = pin.number, freq
        self.duty_u16(duty_u16)

    def duty_u16(self, duty: int) -> None:
        self.wires.set_pwm(self._pin, self._freq, round(duty / 65536 / self._freq * 1e9))

    def deinit(self) -> None:
        self.duty_u16(0)


class _WDT:
    """Once started, only a hard reset stops it."""

    wires: "Any"

    def __init__(self, id: int = 0, timeout: int = 5000) -> None:
        self._timeout = timeout
        self.feed()

    def feed(self) -> None:
        self.wires.feed_watchdog(self._timeout)


class Machine:
    """`wires` is a microcontroller.Wires, or something that passes its calls on to one."""

    DEEPSLEEP = 4

    def __init__(self, wires: "Any") -> None:
        self._wires = wires
        # Subclasses, so that several boards in one program each have their own wires.
        self.Pin, self.I2C, self.ADC, self.PWM, self.WDT = (
            type(part.__name__[1:], (part,), {"wires": wires}) for part in (_Pin, _I2C, _ADC, _PWM, _WDT)
        )

    def bitstream(self, pin: _Pin, encoding: int, timing: "tuple[int, ...]", data: bytes) -> None:
        self._wires.bitstream(pin.number, bytes(data))

    def read_truth(self, offset: int, count: int) -> bytes:
        """No chip has this. The firmware only passes it on, to whoever watches."""
        truth: bytes = self._wires.read_truth(min(offset, 0x3FFFFFFF), count)
        return truth

    def unique_id(self) -> bytes:
        return b"\x02bug\xb0\x07"

    def reset(self) -> None:
        self._wires.reset()

    def deepsleep(self) -> None:
        """It never returns. A pull-up lasts through the sleep only on a pin that is held."""
        waker = self.Pin.waker  # type: ignore[attr-defined]
        self._wires.deep_sleep(waker.number if waker and waker.is_held else -1)
