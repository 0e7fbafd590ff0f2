"""The S3 robot's 16-channel PWM chip."""

import math

from .chip import Chip

_MODE, _CHANNELS, _CHANNELS_END, _ALL_CHANNELS, _PRESCALE = 0x00, 0x06, 0x46, 0xFA, 0xFE
_RESTART, _AUTO_INCREMENT, _SLEEP = 0x80, 0x20, 0x10
_FULL = 0x1000
_STEPS = 4096
_WAKE_TIME = 0.0005


class PCA9685(Chip):
    """Starts asleep, with every channel off and without auto-increment.

    Nothing comes out while it sleeps, and only then can the prescale be set. Channels that ran
    before a sleep stay off until a restart, 500 us or more after waking, or a write to a channel.

    Not modelled: the pulses themselves (only their duty), MODE2, the output enable pin, the
    external clock, and the all-call, sub-call and software reset addresses.
    """

    name = "PCA9685"

    def reset(self) -> None:
        self._registers = bytearray(256)
        self._registers[:_CHANNELS] = b"\x11\x04\xe2\xe4\xe8\xe0"
        self._registers[_CHANNELS:_CHANNELS_END] = b"\x00\x00\x00\x10" * 16
        self._registers[_PRESCALE] = 0x1E
        self._pointer = 0
        self._awake_at = math.inf

    @property
    def frequency(self) -> float:
        return 25e6 / (_STEPS * (self._registers[_PRESCALE] + 1))

    def duty(self, channel: int) -> float:
        """The share of the time for which a channel is high."""
        registers, at = self._registers, _CHANNELS + 4 * channel
        on, off = registers[at] | registers[at + 1] << 8, registers[at + 2] | registers[at + 3] << 8
        if off & _FULL or registers[_MODE] & (_SLEEP | _RESTART):
            return 0.0
        return 1.0 if on & _FULL else (off - on) % _STEPS / _STEPS

    def write(self, data: bytes) -> None:
        self._pointer = data[0]
        for value in data[1:]:
            self._store(self._next_register(), value)

    def read(self, count: int) -> bytes:
        return bytes(self._registers[self._next_register()] for _ in range(count))

    def _next_register(self) -> int:
        register = self._pointer
        if self._registers[_MODE] & _AUTO_INCREMENT:
            self._pointer = 0 if register in (_CHANNELS_END - 1, 0xFF) else register + 1
        return register

    def _store(self, register: int, value: int) -> None:
        registers = self._registers
        if register == _MODE:
            self._set_mode(value)
        elif register < _CHANNELS:
            registers[register] = value
        elif register < _CHANNELS_END:
            registers[register] = value
            registers[_MODE] &= ~_RESTART
        elif _ALL_CHANNELS <= register < _PRESCALE:
            for own in range(_CHANNELS + register - _ALL_CHANNELS, _CHANNELS_END, 4):
                self._store(own, value)
        elif register == _PRESCALE and registers[_MODE] & _SLEEP:
            registers[register] = max(value, 3)

    def _set_mode(self, value: int) -> None:
        paused = self._registers[_MODE] & _RESTART
        if value & _SLEEP:
            self._awake_at = math.inf
            if any(map(self.duty, range(16))):
                paused = _RESTART
        else:
            self._awake_at = min(self._awake_at, self.clock.now + _WAKE_TIME)
            if value & _RESTART and self.has_reached(self._awake_at):
                paused = 0
        self._registers[_MODE] = value & ~_RESTART | paused
