"""The HDFS that Howdah is compared with works, and cannot be reached from another machine."""

from tests.harness.programs import run
from tests.interop.clients import go_client
from tests.interop.real_hdfs import RealHdfs


def test_real_hdfs_serves_on_loopback_only(real_hdfs: RealHdfs) -> None:
    go_client(real_hdfs, "put", __file__, "/source")
    assert go_client(real_hdfs, "cat", "/source").text.startswith(f'"""{__doc__}')

    sockets = run("ss", "--no-header", "--listening", "--tcp", "--udp", "--numeric", "--processes").text
    addresses = [line.split()[4] for line in sockets.splitlines() if f"pid={real_hdfs.pid}," in line]
    assert {address.rpartition(":")[0] for address in addresses} == {"127.0.0.1"}
