"""Doing one job on several robots at once, so that none waits for another's slow or broken link."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from bugbot.errors import BugBotError
from bugbot.robot import usb
from bugbot.robot.connect import port_key


class Outcome(NamedTuple):
    address: str  # without any key, so it may be shown
    text: str  # what the job returned, or why it failed
    failed: bool = False


def on_each(addresses: Sequence[str], all_on_usb: bool, job: Callable[[str], str]) -> Iterator[Outcome]:
    """Call `job` with each robot's address, each in its own thread. Outcomes come as they are ready.

    A port can be open only once, so each has one thread, which asks its name if a `usb:NAME` is wanted.
    """
    ports = usb.candidate_ports()
    if all_on_usb and not ports:
        yield Outcome("usb", usb.NONE_FOUND, failed=True)
    given = [address.strip() for address in addresses] + [port.device for port in ports if all_on_usb]
    given = [ports[0].device if each.lower() == "usb" and len(ports) == 1 else each for each in given]
    names = {each.lower(): each for each in given if each.lower().partition(":")[0] == "usb"}
    direct = {port_key(each): each for each in given if each.lower() not in names}
    found: set[str] = set()

    def visit(address: str, port: usb.Port | None) -> Outcome | None:
        if port and names:
            name = f"usb:{usb.greet(port).name or ' '}".lower()
            found.add(name)
            if name not in names and port_key(address) not in direct:
                return None
        return _attempt(address, job)

    on_usb = {port_key(port.device): port for port in ports}
    visits = {key: port.device for key, port in on_usb.items() if names} | direct
    outcomes: queue.SimpleQueue[Outcome | None] = queue.SimpleQueue()

    def run(key: str) -> None:
        outcome: Outcome | None = Outcome(_shown(visits[key]), "bugbot itself went wrong.", failed=True)
        try:
            outcome = visit(visits[key], on_usb.get(key))
        finally:
            outcomes.put(outcome)

    for key in visits:  # daemons, so that Ctrl-C need not wait for them
        threading.Thread(target=run, args=(key,), daemon=True).start()
    yield from filter(None, (outcomes.get() for _ in visits))
    for name in sorted(names.keys() - found):  # now that the ports are free, this finds out what is wrong
        yield _attempt(names[name], job)


def _attempt(address: str, job: Callable[[str], str]) -> Outcome:
    try:
        return Outcome(_shown(address), job(address))
    except (BugBotError, OSError) as error:
        return Outcome(_shown(address), str(error), failed=True)


def _shown(address: str) -> str:
    return "/".join(address.split("/")[:3]) if address.lower().startswith("tcp:") else address
