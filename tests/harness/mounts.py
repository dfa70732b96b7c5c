"""Keeps a run's disks and mounts from other processes on the machine."""

from tests.harness.network import LIBC

CLONE_NEWNS = 0x20000
MS_REC, MS_SLAVE = 0x4000, 0x80000


def keep_mounts_private() -> None:
    """A namespace that another run makes would copy our mounts, and keep a disk alive that we unmount.

    Only root may do this, and only root mounts disks.
    """
    if LIBC.unshare(CLONE_NEWNS) == 0:
        LIBC.mount(None, b"/", None, MS_REC | MS_SLAVE, None)
