"""Shares one robot among many laptops, over ZeroMQ.

To the robot the bridge is one caller. To the laptops it is the robot: it runs the firmware's own
switchboard, so the lease and the credit work as they do there. It passes each command on with the stamp
that the laptop gave it, and never makes up or repeats one. So the robot's own deadman and expiry still hold.
"""

import logging
import math
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import zmq

from bugbot.connection import Connection
from bugbot.connection.connection import SILENCE_SECONDS
from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError, RobotBusyError, RobotConnectError
from bugbot.links import pairing_keys
from bugbot.robot.connect import open_link
from bugbot_firmware import messages, ticks, zmtp
from bugbot_firmware.switchboard import Caller, Switchboard

log = logging.getLogger("bugbot")

MOST_CALLERS = 100
MOST_MESSAGES_A_SECOND = 10_000  # from one caller
MOST_UNANSWERED = 4  # commands from one caller, which so cannot crowd the others off a slow cable

_WINDOW = 8
_ANSWER_MS = 300
_REPLUG_SECONDS = 0.3
_LAST_CHANCE_SECONDS = 0.3
_BETWEEN_LOOKS_AT_THE_ROBOT = 50  # messages
_DONT_WAIT, _READABLE, _EVENTS = int(zmq.DONTWAIT), int(zmq.POLLIN), int(zmq.EVENTS)
_MORE_TO_COME = _DONT_WAIT | int(zmq.SNDMORE)


class _Laptop(Caller):
    this_second = 0
    messages_this_second = 0


@dataclass(frozen=True, slots=True)
class _Question:
    """A command that the robot has yet to answer."""

    caller: Caller
    session: int | None
    kind: int
    number: int
    asked_at: int


class Bridge(Switchboard):
    """Shares the robot at `robot_address`, and finds it again if it is unplugged. Port 0 picks a free one."""

    def __init__(self, robot_address: str | None, seed: int | None, port: int, lan: bool = False) -> None:
        super().__init__()
        self._open_link = partial(open_link, robot_address, seed, real_time=True)
        self._laptops: dict[bytes, _Laptop] = {}
        self._questions: dict[int, _Question] = {}
        self._context = zmq.Context()
        self.robot: Connection | None = None
        try:
            self._socket, self.address = _listen(self._context, port, lan)
            self._find_robot(fall_back=True)
        except BaseException:
            self.close()
            raise

    def serve(self, keep_going: Callable[[], bool] = lambda: True) -> None:
        while keep_going():
            try:
                if self.robot:
                    self._pass_messages(self.robot)
                else:
                    time.sleep(_REPLUG_SECONDS)
                    self._find_robot()
                    log.warning("The robot is back.")
            except (RobotConnectError, RobotBusyError) as error:
                if self.robot:
                    log.warning("Lost the robot, and waiting for it to come back. %s", error)
                    self._lose_robot()

    def close(self) -> None:
        self._lose_robot()
        self._context.destroy(linger=0)

    def describe(self) -> dict[str, object]:
        assert self.robot
        return self.robot.greeting | {"piece": self.robot.piece}

    def obey(self, caller: Caller, kind: int, number: int, payload: bytes, stamp: int, now: int) -> None:
        assert self.robot
        waiting = [each.kind for each in self._questions.values() if each.caller is caller]
        is_first_stop = kind & ~messages.PLEASE_ANSWER in messages.STOPS and kind not in waiting
        if len(waiting) < MOST_UNANSWERED or is_first_stop:
            our_number = self.robot.forward(kind | messages.PLEASE_ANSWER, stamp, payload)
            self._questions[our_number] = _Question(caller, caller.session, kind, number, now)

    def driver_left(self, now: int) -> None:
        if self.robot:
            self.robot.start_again()  # which stops the motors, and frees the robot's own lease

    def _pass_messages(self, robot: Connection) -> None:
        link = robot.link
        sources = [self._socket] if link.pollable is None else [self._socket, link.pollable]
        zmq.zmq_poll([(source, _READABLE) for source in sources], math.ceil(link.idle_seconds() * 1000))
        for _ in range(_BETWEEN_LOOKS_AT_THE_ROBOT):
            if not self._socket.getsockopt(_EVENTS) & _READABLE:  # type: ignore[operator]
                break
            identity, data, *more = self._socket.recv_multipart()
            if not more:
                self._hear_laptop(identity, data, ticks.from_seconds(link.now()))
            if self._questions:
                break  # the answer may be here already
        is_silent = robot.listen(0) - robot.frame_made_at > SILENCE_SECONDS
        # It may be this program that was held up, so a silent robot gets one more chance to answer.
        if is_silent and not robot.wait_until(partial(_is_heard, robot), _LAST_CHANCE_SECONDS):
            raise robot.silence()

    def _hear_laptop(self, identity: bytes, data: bytes, now: int) -> None:
        laptop = self._laptops.get(identity) or self._admit(identity, now)
        if laptop.this_second != now // 1000:
            laptop.this_second, laptop.messages_this_second = now // 1000, 0
        laptop.messages_this_second += 1
        if laptop.messages_this_second <= MOST_MESSAGES_A_SECOND:
            self.hear(laptop, data, now)

    def _admit(self, identity: bytes, now: int) -> _Laptop:
        """ZeroMQ does not say who has left, so we forget. Whoever is still there greets again."""
        if len(self._laptops) >= MOST_CALLERS:

            def worth_keeping(identity: bytes) -> tuple[bool, bool, int]:
                laptop = self._laptops[identity]
                return laptop is self.driver, laptop.session is not None, ticks.since(laptop.heard_at, now)

            self.hang_up(self._laptops.pop(min(self._laptops, key=worth_keeping)), now)
        self._laptops[identity] = _Laptop(partial(self._send, identity), _WINDOW)
        return self._laptops[identity]

    def _send(self, identity: bytes, data: bytes) -> None:
        # A ROUTER drops what a laptop has no room for, so one that sleeps holds up nobody.
        self._socket.send(identity, _MORE_TO_COME)
        self._socket.send(data, _DONT_WAIT)

    def _on_report(self, frame: Frame) -> None:
        assert self.robot
        report = frame.state_and_ranges
        now = ticks.from_seconds(self.robot.frame_made_at)
        if self.robot.rebooted:  # every laptop must greet again, and so find that out
            self.robot.rebooted = False
            self._forget_laptops()
        self._questions = {
            n: q for n, q in self._questions.items() if ticks.since(now, q.asked_at) < _ANSWER_MS
        }
        self.publish(report, now)

    def _on_answer(self, our_number: int, answer: bytes) -> None:
        question = self._questions.pop(our_number, None)
        if question and question.caller.session == question.session:
            question.caller.answer(question.kind, question.number, question.asked_at, answer)

    def _find_robot(self, fall_back: bool = False) -> None:
        link = self._open_link(fall_back=fall_back)
        try:
            self.robot = Connection(link, f"the bridge on {socket.gethostname()}")
        except BaseException:
            link.close()
            raise
        self.robot.on_report, self.robot.on_answer = (self._on_report,), self._on_answer
        self._on_report(self.robot.frame)

    def _lose_robot(self) -> None:
        robot, self.robot = self.robot, None
        self._forget_laptops()
        if robot:
            robot.close()

    def _forget_laptops(self) -> None:
        self.callers, self.driver = [], None
        self._laptops.clear()
        self._questions.clear()


def _is_heard(robot: Connection) -> bool:
    return robot.link.now() - robot.frame_made_at <= SILENCE_SECONDS


def _listen(
    context: "zmq.Context[zmq.Socket[bytes]]", port: int, lan: bool
) -> "tuple[zmq.Socket[bytes], str]":
    router = context.socket(zmq.ROUTER)
    router.maxmsgsize = zmtp.LONGEST_MESSAGE
    router.rcvhwm, router.sndhwm = 100, 4 * _WINDOW
    # With a domain, libzmq refuses its oldest protocol, which any web page's request could pass for.
    router.zap_domain = b"bugbot"
    key = pairing_keys.new_bridge_key()
    if lan:
        router.curve_secretkey = pairing_keys.curve_keys(key)[1]
        router.curve_server = True
    try:
        router.bind(f"tcp://{'0.0.0.0' if lan else '127.0.0.1'}:{port or '*'}")
    except zmq.ZMQError as error:
        raise BugBotError(
            f"Cannot listen on port {port}: {error.strerror}. Close the other bridge, or use another --port."
        ) from error
    bound = router.getsockopt_string(zmq.LAST_ENDPOINT)
    return router, f"{bound.replace('0.0.0.0', _address_on_the_network())}/{key}" if lan else bound


def _address_on_the_network() -> str:
    """Which of our addresses the system would use to reach others. A UDP `connect` sends nothing."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe, suppress(OSError):
        probe.connect(("192.0.2.1", 9))  # reserved for examples
        return str(probe.getsockname()[0])
    log.warning("This laptop seems to be on no network. If it is, put its own address in place of 127.0.0.1.")
    return "127.0.0.1"
