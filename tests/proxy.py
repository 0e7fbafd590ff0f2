"""A TCP proxy on loopback that plays a poor network."""

import random
import select
import socket
import threading
import time
from collections import deque
from contextlib import suppress


class Proxy(threading.Thread):
    """`delay` and `jitter` apply each way. `sent` keeps all that the laptop side said."""

    def __init__(self, address, delay=0.0, jitter=0.0):
        super().__init__(daemon=True)
        port, slash, key = address.removeprefix("tcp://127.0.0.1:").partition("/")
        self.target = ("127.0.0.1", int(port))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}{slash}{key}"
        self.delay, self.jitter, self.chance = delay, jitter, random.Random(1)
        self.stalled_until = 0.0
        self.sent = b""
        self.cutting = False
        self.running = True

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.running = False
        self.join()

    def stall(self, seconds):
        self.stalled_until = time.monotonic() + seconds

    def cut(self):
        """Drop every connection. New ones are let through."""
        self.cutting = True

    def run(self):
        other_end, queues, laptops = {}, {}, set()

        def close(end):
            for each in (end, other_end[end]):
                del other_end[each], queues[each]
                each.close()

        while self.running:
            for end in select.select([self.listener, *other_end], [], [], 0.002)[0]:
                if end is self.listener:
                    with suppress(OSError):
                        laptop, robot = self.listener.accept()[0], socket.create_connection(self.target)
                        for one, other in ((laptop, robot), (robot, laptop)):
                            one.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                            other_end[one], queues[one] = other, deque()
                        laptops.add(laptop)
                elif end in other_end:
                    data = b""
                    with suppress(OSError):
                        data = end.recv(65536)
                    self.sent += data * (end in laptops)
                    due = time.monotonic() + self.delay + self.chance.uniform(0, self.jitter)
                    queues[other_end[end]].append((due, data))
                    if not data:
                        close(end)
            for end, queue in queues.items():
                while queue and max(queue[0][0], self.stalled_until) <= time.monotonic():
                    with suppress(OSError):
                        end.sendall(queue.popleft()[1])
            while other_end and (self.cutting or not self.running):
                close(next(iter(other_end)))
            self.cutting = False
        self.listener.close()
