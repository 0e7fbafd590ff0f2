"""The real drivers on the chip models, with every I2C transfer on show."""

import json

import pytest

from bugbot_firmware import messages, settings, ticks
from bugbot_firmware.boards import open_saved_board
from bugbot_host.firmware_files import blobs_for
from bugbot_host.virtual.microcontroller import Wires, build_board
from bugbot_host.virtual.on_chip.machine_alike import Machine


class Bench:
    """Ticks as slowly as a driver has to bear, on a clock that wraps after its first second."""

    def __init__(self, folder, board, faults=(), world="lesson", tick=0.02, **chosen):
        self.folder, self.tick = folder, tick
        self.circuit = build_board(str(world), board, faults, 1)
        self.simulator = self.circuit.simulator
        self.wires = Wires(self.circuit, ticks.WRAP - 1000)
        self.transfers = []  # address, bytes written, count read
        self.meddle = lambda address, data, count: None
        self.on_frame = self.circuit.on_frame
        self.busiest_tick = 0
        self.grids = []
        self._transfer, self.wires.i2c_transfer = self.wires.i2c_transfer, self._watch
        for name, data in blobs_for(board).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(data)
        settings.save({**settings.DEFAULTS, "board": board, **chosen}, str(folder / settings.FILE))

    def boot(self):
        self.devices = open_saved_board(Machine(self.wires), str(self.folder))
        return self

    def run(self, seconds):
        for _ in range(round(seconds / self.tick)):
            self.simulator.run_until(self.simulator.now + self.tick, self.on_frame)
            before, now = self.circuit.bus_bytes, self.wires.ticks_ms()
            self.devices.service(now)
            self.busiest_tick = max(self.busiest_tick, self.circuit.bus_bytes - before)
            self.battery = self.devices.read_battery(now)
            if ranges := self.devices.read_ranges(now):
                self.grids.append(list(memoryview(ranges).cast("H")))
        return self

    def settle(self):
        """Run until every chip works."""
        for _ in range(300):
            if set(self.run(0.1).states().values()) == {"ok"}:
                return self
        pytest.fail(f"still {self.states()}")

    def health(self):
        return json.loads(self.devices.fetch(messages.HEALTH))

    def states(self):
        return {name: chip["state"] for name, chip in self.health()["chips"].items()}

    def imu(self):
        return self.devices.read_imu(self.wires.ticks_ms())

    def _watch(self, sda, scl, address, count, data):
        self.meddle(address, data, count)
        answer = self._transfer(sda, scl, address, count, data)
        self.transfers.append((address, data, count))
        return answer


@pytest.fixture
def bench(tmp_path):
    return lambda *arguments, **options: Bench(tmp_path, *arguments, **options)


@pytest.fixture(params=["s3", "p4"])
def board(request):
    return request.param


@pytest.fixture
def quiet_room(tmp_path):
    """No noise, and walls at different distances on each side."""
    path = tmp_path / "room.toml"
    path.write_text("size = [120, 200]\nwall_height = 60\nstart = [40, 140, 20]\nnoise = false\n", "utf-8")
    return path
