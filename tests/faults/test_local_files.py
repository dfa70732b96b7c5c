"""What the shell does to this machine's files when their disk fails it."""

from tests.harness.powercut import Disk
from tests.harness.programs import DATA, HOWDAH, run


def test_a_finished_copy_survives_a_power_cut(disk: Disk) -> None:
    run(HOWDAH, "--local", "dfs", "-get", DATA, disk.folder / "copy")
    disk.cut()
    disk.restore()
    run("diff", "-r", DATA, disk.folder / "copy")


def test_a_full_disk_keeps_the_old_file_and_leaves_no_stub(disk: Disk) -> None:
    target = disk.folder / "file"
    target.write_bytes(b"old")
    run("fallocate", "-l", "1T", disk.folder / "ballast", check=False)
    result = run(HOWDAH, "--local", "dfs", "-put", "-f", "-", target, stdin=bytes(32 << 20), check=False)
    assert (result.status, "No space left" in result.stderr) == (1, True)
    assert target.read_bytes() == b"old"
    assert not list(disk.folder.glob("*_COPYING_"))
