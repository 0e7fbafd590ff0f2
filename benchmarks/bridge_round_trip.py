"""A command's round trip to a simulated robot through the bridge, beside a bare pyzmq echo."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import zmq

import bugbot

ECHO = """
import zmq
router = zmq.Context().socket(zmq.ROUTER)
print(f"tcp://127.0.0.1:{router.bind_to_random_port('tcp://127.0.0.1')}", flush=True)
while True:
    router.send_multipart(router.recv_multipart())
"""
SERVE = ["-m", "bugbot_host", "serve", "--robot", "sim", "--port", "0"]


def microseconds(calls: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The median time of each, taken in turns so that they meet the same load."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(20):
        for name, call in calls.items():
            for _ in range(200):
                began = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - began)
    return {name: statistics.median(each) * 1e6 for name, each in times.items()}


def measure() -> dict[str, float]:
    servers = [
        subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True)
        for arguments in (["-c", ECHO], SERVE)
    ]
    try:
        echo_address, bridge_address = (
            server.stdout.readline().strip() for server in servers if server.stdout
        )
        with (
            zmq.Context() as context,
            context.socket(zmq.DEALER) as dealer,
            bugbot.connect(bridge_address) as shared,
            bugbot.connect("sim") as direct,
        ):
            dealer.connect(echo_address)

            def bare() -> None:
                dealer.send(bytes(150))
                assert len(dealer.recv()) == 150

            # stop() returns only once the firmware has answered.
            return microseconds({"bare": bare, "bridge": shared.stop, "direct": direct.stop})
    finally:
        for server in servers:
            server.kill()


if __name__ == "__main__":
    took = measure()
    print(", ".join(f"{name} {each:.0f} us" for name, each in took.items()))
    print(f"The bridge adds {(took['bridge'] - took['direct']) / took['bare']:.2f}x a bare round trip.")
