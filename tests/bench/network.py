"""YARN's AppMaster and shuffle listen on every address, so they get a network of their own."""

import ctypes
import functools
import os
import socket
from pathlib import Path

from tests.harness.programs import run

NEW_HOST_NAME, NEW_USERS, NEW_NETWORK = 0x04000000, 0x10000000, 0x40000000


@functools.cache
def keep_to_loopback() -> None:
    """Moves this process, and those that it starts, to a new network that has nothing but loopback."""
    user, group = os.geteuid(), os.getegid()
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(NEW_NETWORK | NEW_HOST_NAME | (NEW_USERS if user else 0)) != 0:
        raise SystemExit(f"cannot make a network namespace for YARN: {os.strerror(ctypes.get_errno())}")
    if user:
        for name, text in {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}.items():
            Path("/proc/self", name).write_text(text)
    socket.sethostname("localhost")
    run("ip", "link", "set", "lo", "up")
