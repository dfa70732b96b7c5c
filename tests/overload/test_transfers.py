"""Transfers that never end take only their user's share of a DataNode's threads."""

import pytest

from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.metrics import await_sample
from tests.harness.raw_rpc import Fields, RawClient, delimited, encode, field
from tests.harness.waiting import wait_until
from tests.harness.web import Web
from tests.overload.load import MIB, READ_BLOCK, Crowd, growing_less_than, namenode_of

# More than a connection's buffers hold.
LENGTH = 32 * MIB
PORT_IS_FULL = b"8 connections"
SETTINGS = {"data": "dfs.datanode.max.transfer.threads", "http": "howdah.http.max.connections"}


def read_request(cluster: Cluster, port: str, user: str) -> bytes:
    if port == "http":
        link = Web.of(cluster).first_step("GET", "OPEN", "/file", user_name=user).fields["Location"]
        return f"GET /{link.split('/', 3)[3]} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    with RawClient(namenode_of(cluster), user=user) as client:
        located = field(field(client("getBlockLocations", {1: "/file", 2: 0, 3: 1}), 1), 2)
    header: Fields = {1: {1: field(located, 1), 2: field(located, 5)}, 2: "reader"}
    return READ_BLOCK + delimited(encode({1: header, 2: 0, 3: LENGTH}))


@pytest.mark.parametrize("port", SETTINGS)
def test_one_users_transfers_leave_room_for_another(new_cluster: ClusterFactory, port: str) -> None:
    cluster = new_cluster(datanodes=1, settings={SETTINGS[port]: "8"})
    cluster.write("/file", bytes(LENGTH))
    await_sample(cluster, "datanode1", "howdah_datanode_connections", 0)

    with (
        Crowd(getattr(cluster.nodes()["datanode1"], port)) as crowd,
        growing_less_than(128 * MIB, cluster, "datanode1"),
    ):

        def answer_to(request: bytes) -> bytes:
            crowd.add(1, request)
            return crowd.sockets[-1].recv(4000)

        def start_reading(user: str) -> bytes:
            def answer_with_a_thread() -> bytes | None:
                # A thread that has just answered may still count as busy.
                answer = answer_to(read_request(cluster, port, user))
                return None if PORT_IS_FULL in answer else answer

            return wait_until(answer_with_a_thread, "a free thread")

        start_reading("greedy")
        oldest = crowd.sockets[-1]
        for _ in range(6):
            start_reading("greedy")
        refusal = start_reading("greedy")
        assert b"user greedy has 7 transfers" in refusal
        assert SETTINGS[port].encode() in refusal
        assert port == "data" or refusal.startswith(b"HTTP/1.1 503")

        start_reading("honest")
        honest = crowd.sockets[-1]
        assert PORT_IS_FULL in answer_to(b"")
        if port == "data":
            # The refusal races with the request.
            for _ in range(20):
                refused = cluster.dfs("-cat", "/file", check=False).stderr
                assert PORT_IS_FULL.decode() in refused
                assert "corrupt" not in refused
        for reader in (oldest, honest):
            with reader.makefile("rb") as content:
                assert len(content.read(LENGTH // 4)) == LENGTH // 4
