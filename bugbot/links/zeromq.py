"""A link over the network, to a bridge or straight to a robot on Wi-Fi."""

import math
import re
import socket
from contextlib import suppress

import zmq
from zmq.utils.monitor import recv_monitor_message

from bugbot.errors import RobotConnectError
from bugbot.links import Link, pairing_keys
from bugbot_firmware import signing, zmtp

_ADDRESS = re.compile(r"tcp://(?P<host>[\w.-]+):(?P<port>\d{1,5})(?:/(?P<key>\S*))?", re.IGNORECASE)
_FIRST_CONTACT_MS = 200
_FAREWELL_MS = 100
_MOST_AT_ONCE = 200
_FULL_ADVICE = (
    "A robot on Wi-Fi may be full: close another program that uses it, or share it with `bugbot serve`."
)
# As plain ints, since pyzmq's enums take longer to combine than a message takes to send.
_DONT_WAIT, _READABLE, _EVENTS = int(zmq.DONTWAIT), int(zmq.POLLIN), int(zmq.EVENTS)


class ZeroMqLink(Link):
    """ZeroMQ reconnects by itself. Nothing is queued meanwhile, and the robot ignores what is late."""

    greeting_seconds = 1.8

    def __init__(self, address: str) -> None:
        parts = _ADDRESS.fullmatch(address)
        if not parts or not 0 < int(parts["port"]) < 65536:
            raise RobotConnectError(
                "A network address looks like tcp://192.168.1.20:5570, perhaps with /KEY on the end. "
                "Copy the whole of the line that `bugbot serve` printed."
            )
        self.address = f"tcp://{parts['host']}:{parts['port']}"  # no key, as this goes into messages
        try:
            host = socket.gethostbyname(parts["host"])
        except (OSError, UnicodeError) as error:
            raise RobotConnectError(
                f"No computer or robot called {parts['host']} can be found. Use its numeric address."
            ) from error
        self._key = parts["key"] or ""
        self._signer: signing.Signer | None = None
        self._context = zmq.Context()
        self._socket = self.pollable = self._context.socket(zmq.DEALER)
        self._socket.immediate = True
        self._socket.linger = _FAREWELL_MS
        self._socket.sndhwm = 16
        self._socket.maxmsgsize = zmtp.LONGEST_MESSAGE
        if self._key and not self._key.startswith(pairing_keys.ROBOT_KEY_PREFIX):
            self._socket.curve_publickey, self._socket.curve_secretkey = zmq.curve_keypair()
            self._socket.curve_serverkey = pairing_keys.curve_keys(self._key)[0]
        self._monitor = self._socket.get_monitor_socket(zmq.EVENT_CONNECTED | zmq.EVENT_HANDSHAKE_SUCCEEDED)
        self._socket.connect(f"tcp://{host}:{parts['port']}")
        self._socket.poll(_FIRST_CONTACT_MS, zmq.POLLOUT)

    def send(self, data: bytes) -> None:
        with suppress(zmq.Again):
            self._socket.send(self._signer.wrap(data) if self._signer else data, _DONT_WAIT)

    def receive(self, timeout: float) -> bytes:
        if timeout > 0:
            zmq.zmq_poll([(self._socket, _READABLE)], math.ceil(timeout * 1000))
        arrived: list[bytes] = []
        while len(arrived) < _MOST_AT_ONCE and self._socket.getsockopt(_EVENTS) & _READABLE:  # type: ignore[operator]
            arrived.append(self._unwrap(self._socket.recv()))
        return b"".join(arrived)

    def close(self) -> None:
        self._context.destroy()

    def leave_to_parent(self) -> bool:
        return True  # ZeroMQ's own threads were not forked, so even closing would hang

    def explain_silence(self) -> str:
        seen = set()
        while self._monitor.poll(0):
            seen.add(recv_monitor_message(self._monitor)["event"])
        if not seen:
            return (
                f"Nothing is listening at {self.address}. Check the address, that `bugbot serve` or the "
                "robot is running, and that you are on the same network."
            )
        if zmq.EVENT_HANDSHAKE_SUCCEEDED in seen:
            return (
                f"{self.address} is there, but no robot answers. Check that the robot is plugged in and on."
            )
        if self._key.startswith(pairing_keys.ROBOT_KEY_PREFIX):  # a robot's key is not tried until later
            return f"{self.address} did not let us in, or it is no BugBot. {_FULL_ADVICE}"
        return (
            f"{self.address} did not let us in: the key is {'wrong' if self._key else 'missing'}, or it "
            "is no BugBot. Copy the whole of the line that `bugbot serve` printed."
        ) + ("" if self._key else f" {_FULL_ADVICE}")

    def _unwrap(self, message: bytes) -> bytes:
        if message.startswith(signing.CHALLENGE):  # a robot, not a bridge, and a new connection to it
            wanted_id = message[len(signing.CHALLENGE) :][: signing.ID_SIZE]
            self._signer = signing.Signer(self._robot_key(wanted_id), message, signing.TO_ROBOT)
            return b""
        if self._signer:
            return self._signer.unwrap(message) or b""
        return b"" if self._key.startswith(pairing_keys.ROBOT_KEY_PREFIX) else message

    def _robot_key(self, wanted_id: bytes) -> bytes:
        key = None
        if not self._key:
            key = pairing_keys.find_robot_key(wanted_id)
        elif re.fullmatch(pairing_keys.ROBOT_KEY_PREFIX + "[0-9a-f]{32}", self._key):
            key = bytes.fromhex(self._key.removeprefix(pairing_keys.ROBOT_KEY_PREFIX))
        if key is None or signing.key_id(key) != wanted_id:
            raise RobotConnectError(
                f"This laptop is not paired with the robot at {self.address}: it lacks the right key. "
                "Plug the robot in, and run `bugbot deploy --wifi`."
            )
        return key
