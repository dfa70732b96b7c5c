"""Loopback ports that no other test takes, by the launcher's rule: see cli/cluster/ports.h."""

import random
import socket
import time
from collections import deque
from collections.abc import Iterator

BLOCK_PORTS = 32
BLOCKS = range(10_016, 32_768, BLOCK_PORTS)  # By their first ports.
# Hadoop's client keeps an idle connection for 10 s, and would fail its first call to a new cluster there.
REST_SECONDS = 15


def _try_to_listen(port: int) -> socket.socket | None:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return None


def _is_free(port: int) -> bool:
    if probe := _try_to_listen(port):
        probe.close()
    return probe is not None


class Claims:
    """Keeps blocks from new clusters, even while all their daemons are down."""

    def __init__(self) -> None:
        self._held: list[socket.socket] = []

    def add(self, port: int) -> bool:
        """Claims the block of this port, unless it has none or that is claimed already."""
        first = port - port % BLOCK_PORTS
        claim = _try_to_listen(first) if first in BLOCKS and port != first else None
        if claim:
            self._held.append(claim)
        return claim is not None

    def release(self) -> None:
        while self._held:
            self._held.pop().close()

    def retire(self) -> None:
        """For a cluster that has ended: its blocks rest until clients have forgotten it."""
        now = time.monotonic()
        _RESTING.append((now + REST_SECONDS, self))
        while _RESTING[0][0] < now:
            _RESTING.popleft()[1].release()


_RESTING: deque[tuple[float, Claims]] = deque()


def _free_ports() -> Iterator[int]:
    for first in random.SystemRandom().sample(BLOCKS, len(BLOCKS)):
        claims = Claims()
        rest = range(first + 1, first + BLOCK_PORTS)
        if claims.add(rest[0]) and all(map(_is_free, rest)):
            _KEPT.append(claims)
            yield from rest
        else:
            claims.release()
    raise AssertionError("found no free ports on 127.0.0.1")


_KEPT: list[Claims] = []
_PORTS = _free_ports()


def free_port() -> int:
    """It is this process's until that ends, so it stays free while its server restarts."""
    return next(_PORTS)
