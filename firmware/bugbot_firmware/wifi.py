"""The robot's Wi-Fi port: it joins the network and serves paired laptops, and never makes the loop wait."""

import errno
import json
import os
import select
import socket
from binascii import unhexlify

from . import signing, ticks, zmtp
from .messages import PORT
from .switchboard import Caller, Switchboard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE = "wifi.json"
MOST_LAPTOPS = 4

_WINDOW = 8
_CHECK_MS = 500
_JOIN_MS = 15_000  # asking again any sooner would interrupt a slow join
_PROVE_MS = 3000
_READ_BYTES = 1024  # from one laptop on one tick, so that a flood cannot hold up the deadman
_TCP, _NO_DELAY = 6, 1


class _Laptop:
    """One TCP connection."""

    def __init__(self, connection: "Any", key: bytes, now: int) -> None:
        connection.setblocking(False)
        connection.setsockopt(_TCP, _NO_DELAY, 1)
        self.connection = connection
        self._news = _watch(connection)
        self.caller = Caller(self._send, _WINDOW)
        self.paired = False
        self.heard_at = now
        challenge = signing.CHALLENGE + signing.key_id(key) + os.urandom(signing.RANDOM_SIZE)
        self._signer = signing.Signer(key, challenge, signing.FROM_ROBOT)
        self._reader = zmtp.Reader(challenge)
        self._unsent = zmtp.OPENING

    def step(self, switchboard: Switchboard, now: int) -> None:
        """Raises OSError or ValueError when the connection is over."""
        data = _unless_it_would_block(self.connection.recv, _READ_BYTES) if self._news.poll(0) else None
        if data == b"" or (not self.paired and ticks.since(now, self.heard_at) > _PROVE_MS):
            raise ValueError("closed, or not paired")
        for message in self._reader.feed(data or b""):
            frames = self._signer.unwrap(message)
            if frames is not None:
                self.paired, self.heard_at = True, now
                switchboard.hear(self.caller, frames, now)
        while self._reader.replies:
            self._queue(self._reader.replies.pop())
        self.flush()

    def flush(self) -> None:
        if self._unsent:
            self._unsent = self._unsent[_unless_it_would_block(self.connection.send, self._unsent) or 0 :]

    def _send(self, frames: bytes) -> None:
        self._queue(zmtp.frame(self._signer.wrap(frames)))

    def _queue(self, data: bytes) -> None:
        if len(self._unsent) < zmtp.LONGEST_MESSAGE:  # else the laptop is not reading, and misses this
            self._unsent += data


class WifiPort:
    """`settings` is wifi.json: the network's name and password, the pairing key, and perhaps a port."""

    def __init__(self, network: "Any", name: str, settings: "dict[str, Any]") -> None:
        self.address: str | None = None  # while we are listening
        self._name_and_password = settings["network"], settings["password"]
        self._key = unhexlify(settings["key"])
        self._port = settings.get("port", PORT)
        network.hostname(name)
        self._radio = network.WLAN(network.STA_IF)
        self._radio.active(True)
        self._radio.config(pm=self._radio.PM_NONE)  # a dozing radio hears commands too late
        self._listener: Any = None
        self._laptops: list[_Laptop] = []
        self._checked_at: int | None = None
        self._asked_to_join_at: int | None = None

    def step(self, switchboard: Switchboard, now: int) -> None:
        try:
            if self._checked_at is None or ticks.since(now, self._checked_at) >= _CHECK_MS:
                self._checked_at = now
                self._stay_joined(switchboard, now)
            if self.address and self._knocks.poll(0):
                self._accept(switchboard, now)
        except (OSError, RuntimeError):
            pass  # the network is in trouble, and the next check tries again
        for laptop in list(self._laptops):
            try:
                laptop.step(switchboard, now)
            except (OSError, ValueError):
                self._drop(laptop, switchboard, now)

    def flush(self) -> None:
        """Send what the tick has just produced, without waiting for the next `step`."""
        for laptop in self._laptops:
            try:
                laptop.flush()
            except OSError:
                pass  # `step` will meet the same error, and hang up

    def close(self) -> None:
        while self._laptops:
            self._laptops.pop().connection.close()
        if self._listener:
            self._listener.close()
        self._listener = self.address = None

    def _stop_listening(self, switchboard: Switchboard, now: int) -> None:
        for laptop in self._laptops:
            switchboard.hang_up(laptop.caller, now)
        self.close()

    def _stay_joined(self, switchboard: Switchboard, now: int) -> None:
        if self._radio.isconnected():
            self._asked_to_join_at = None
            host = self._radio.ifconfig()[0]
            address = "tcp://" + host + ":" + str(self._port)
            if address != self.address:
                self._stop_listening(switchboard, now)
                self._listen(host)
                self.address = address
            return
        self._stop_listening(switchboard, now)
        if self._asked_to_join_at is None or ticks.since(now, self._asked_to_join_at) >= _JOIN_MS:
            self._asked_to_join_at = now
            self._radio.disconnect()  # the chip refuses to start a join while it is in the middle of one
            self._radio.connect(*self._name_and_password)

    def _listen(self, host: str) -> None:
        self._listener = listener = socket.socket()
        listener.setblocking(False)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(socket.getaddrinfo(host, self._port)[0][-1])
        listener.listen(MOST_LAPTOPS)
        self._knocks = _watch(listener)

    def _accept(self, switchboard: Switchboard, now: int) -> None:
        accepted = _unless_it_would_block(self._listener.accept)
        if not accepted:
            return
        # A stranger can only ever push out another stranger, or a laptop that has long been silent.
        strangers = [laptop for laptop in self._laptops if not laptop.paired]
        silent = [laptop for laptop in self._laptops if ticks.since(now, laptop.heard_at) > _PROVE_MS]
        if len(self._laptops) >= MOST_LAPTOPS and (strangers or silent):
            self._drop((strangers or silent)[0], switchboard, now)
        if len(self._laptops) < MOST_LAPTOPS:
            self._laptops.append(_Laptop(accepted[0], self._key, now))
        else:
            accepted[0].close()

    def _drop(self, laptop: _Laptop, switchboard: Switchboard, now: int) -> None:
        switchboard.hang_up(laptop.caller, now)
        self._laptops.remove(laptop)
        laptop.connection.close()


def open_wifi(folder: str, name: str, network: "Any" = None) -> "WifiPort | None":
    """The port, if `bugbot deploy --wifi` has set one up. A robot without it is still good on USB."""
    try:
        with open(folder + "/" + FILE) as file:
            settings = json.loads(file.read())
        return WifiPort(network or __import__("network"), name, settings)
    except (OSError, ValueError, KeyError, TypeError, ImportError, AttributeError, RuntimeError):
        return None


def _watch(connection: "Any") -> "Any":
    """Asking this first is cheap. A `recv` takes its whole buffer from the heap, even to return nothing."""
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return poll


def _unless_it_would_block(call: "Any", *arguments: "Any") -> "Any":
    try:
        return call(*arguments)
    except OSError as error:
        if error.args[0] != errno.EAGAIN:
            raise
        return None
