"""Calls that wait for a NameNode that is away neither pile up nor keep a daemon from stopping."""

import os
import signal
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.metrics import samples
from tests.harness.raw_rpc import RawClient, Refused
from tests.harness.raw_tokens import token_in
from tests.harness.tokens import issue
from tests.harness.waiting import wait_until
from tests.overload.load import Crowd


def test_held_calls_end_with_their_connection_or_their_namenode(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(ha=True, datanodes=1, settings={"howdah.namenode.election.hold.limit": "1h"})
    active = cluster.await_in_sync()
    standby = cluster.nodes()["namenode2" if active == "namenode1" else "namenode1"]
    cluster.kill("zookeeper1")
    cluster.kill(active)

    def dropped_calls() -> float:
        return samples(cluster, standby.name).get('howdah_rpc_call_failures_total{method="other"}', 0)

    with Crowd(str(standby.http)) as web:
        web.add(1, b"GET /webhdfs/v1/?op=GETFILESTATUS HTTP/1.1\r\nHost: localhost\r\n\r\n")
        before = dropped_calls()
        with RawClient(standby.rpc) as client:
            for _ in range(100):
                client.send("getFileInfo", {1: "/"})
            # Any role answers this, and those before it are then held.
            client("getHAServiceState", {})
        wait_until(lambda: dropped_calls() >= before + 100, "the calls of one who left to be dropped")

        web.sockets[0].setblocking(False)
        with pytest.raises(BlockingIOError):
            web.sockets[0].recv(1)
        assert standby.pid is not None
        os.kill(standby.pid, signal.SIGTERM)
        wait_until(lambda: standby.name in cluster.stopped(), "the NameNode to stop with a call held")


def test_few_calls_of_a_user_wait_for_the_check_of_a_token(target: Cluster, scratch: Path) -> None:
    token = token_in(issue(target, scratch / "token").file)
    address = target.nodes()["resourcemanager1"].rpc
    with (
        target.frozen("namenode1"),
        RawClient(address, protocol="howdah.HealthProtocol1", token=token) as client,
    ):
        for _ in range(500):
            client.send("checkUp", {})

        def is_over_the_limit() -> bool:
            with pytest.raises(Refused, match="RetriableException") as refusal:
                client.receive()
            return "has 256 calls" in str(refusal.value)

        wait_until(is_over_the_limit, "a call to be refused at once")
