"""The stand-in for `machine` is as strict as the chip."""

import math
from contextlib import closing

import pytest

from bugbot_host.virtual.in_process import BoardLink
from bugbot_host.virtual.microcontroller import BOOT_TEXT, INPUT_BUFFER
from bugbot_host.virtual.on_chip.machine_alike import Machine


@pytest.fixture
def link():
    with closing(BoardLink("lesson", "p4", seed=1)) as link:
        link.chip.run_until(3)
        yield link


@pytest.fixture
def machine(link):
    return Machine(link.chip.wires)


def test_the_timeout_limits_a_whole_transfer(machine):
    pins = {"sda": machine.Pin(26), "scl": machine.Pin(27)}
    slow = machine.I2C(0, freq=100_000, **pins)
    assert slow.scan() == [0x28, 0x29, 0x60, 0x61, 0x62, 0x64]
    assert len(slow.readfrom_mem(0x29, 0, 540, addrsize=16)) == 540
    for too_long in (
        lambda: slow.readfrom_mem(0x29, 0, 560, addrsize=16),
        lambda: slow.writeto_mem(0x29, 0, bytes(560), addrsize=16),
    ):
        with pytest.raises(OSError, match="116"):
            too_long()
    assert machine.I2C(0, freq=100_000, timeout=100_000, **pins).readfrom_mem(0x29, 0, 560, addrsize=16)


def test_a_watchdog_that_is_not_fed_resets_the_chip_once(link, machine):
    watchdog = machine.WDT(timeout=1000)
    link.chip.run_until(3.9)
    watchdog.feed()
    link.chip.run_until(4.8)
    assert not link.chip.sent
    link.chip.run_until(9)
    assert link.chip.sent == BOOT_TEXT
    assert link.chip.wires.ticks_ms() == 4100 and link.chip.wires.reset_at == math.inf


def test_input_waits_for_room(link):
    link.send(bytes(1000))
    assert link.chip.room() == 0
    assert len(link.chip.read()) == INPUT_BUFFER == 260
