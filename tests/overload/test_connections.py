"""Connections that are many, stall or never read keep nobody else out, and take bounded memory."""

import pytest

from tests.harness.cluster import Cluster
from tests.harness.metrics import samples
from tests.harness.programs import HOWDAH, run
from tests.harness.raw_rpc import Fields, RawClient
from tests.harness.waiting import wait_until
from tests.harness.web import Web
from tests.overload.load import (
    LOGIN,
    MIB,
    READ_BLOCK,
    Crowd,
    Witness,
    call,
    fill_greedy_folder,
    growing_less_than,
    namenode_of,
    size,
)

CONNECTIONS = size(300, 5000)


def use_every_port(cluster: Cluster) -> None:
    cluster.write("/file", b"content")
    assert cluster.read("/file") == b"content"
    assert Web.of(cluster).call("GET", "OPEN", "/file").body == b"content"


@pytest.mark.parametrize(
    ("name", "port", "opening"),
    [
        ("namenode1", "rpc", b"hrpc"),
        ("namenode1", "rpc", LOGIN),
        ("namenode1", "http", b"GET / HTT"),
        ("datanode1", "http", b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"),
        ("datanode1", "data", READ_BLOCK),
    ],
    ids=["rpc-stranger", "rpc-user", "http-in-header", "http-kept-open", "data"],
)
def test_stalled_connections_keep_nobody_out(
    target: Cluster, witness: Witness, name: str, port: str, opening: bytes
) -> None:
    with Crowd(getattr(target.nodes()[name], port)) as crowd, growing_less_than(256 * MIB, target, name):
        with witness.working():
            crowd.add(CONNECTIONS, opening)
            if opening.endswith(b"\r\n\r\n"):
                # Until then they are in a request, and need not give way.
                crowd.await_answers()
            # Connections are accepted in order, so this one comes after all of those.
            use_every_port(target)
        assert samples(target, name)["howdah_process_threads"] < size(200, 4300)


def test_at_the_limit_the_user_with_the_most_connections_loses_one(target: Cluster) -> None:
    target.stop("namenode1")
    run("prlimit", "--nofile=256", HOWDAH, "cluster", "start", "--dir", target.folder, "namenode1")
    target.start()
    with Witness(target) as witness, Crowd(namenode_of(target)) as crowd:
        witness.work()
        # One at a time, as those that have yet to log in count for their host.
        crowd.add_in_turn(CONNECTIONS, LOGIN + call("getFileInfo", {1: "/"}))
        witness.work()
        use_every_port(target)
    assert "limit of 128 connections, and user greedy has the most" in target.log("namenode1")


def test_unfinished_requests_take_bounded_memory(target: Cluster, witness: Witness) -> None:
    most_of_a_frame = (4 * MIB).to_bytes(4) + bytes(4 * MIB - 100)
    with Crowd(namenode_of(target)) as crowd, growing_less_than(800 * MIB, target), witness.working():
        crowd.add(size(250, 5000), LOGIN + most_of_a_frame)
        words = "bytes of requests and unread replies, and user greedy has the most"
        wait_until(lambda: words in target.log("namenode1"), "the NameNode to close a connection")
        with RawClient(namenode_of(target), user="honest") as client:
            assert client("getFileInfo", {1: "/honest", 99: bytes(MIB)})


def test_a_huge_frame_is_refused_by_its_length(target: Cluster, witness: Witness) -> None:
    with Crowd(namenode_of(target)) as crowd, growing_less_than(32 * MIB, target), witness.working():
        crowd.add(size(20, 1000), LOGIN + (2000 * MIB).to_bytes(4))
        for peer in crowd.sockets:
            with peer.makefile("rb") as answer:
                assert f"is over the NameNode's limit of {4 * MIB}".encode() in answer.read()


def test_unread_replies_take_bounded_memory(target: Cluster, witness: Witness) -> None:
    fill_greedy_folder(target, name_length=200)
    listing: Fields = {1: "/greedy", 2: "", 3: 0}
    counts = [-1.0]

    def has_stopped_answering() -> bool:
        with RawClient(namenode_of(target), user="greedy") as client:
            client("getFileInfo", {1: "/"})
        counts.append(
            samples(target, "namenode1")['howdah_rpc_call_duration_seconds_count{method="getListing"}']
        )
        return counts[-1] == counts[-2]

    with Crowd(namenode_of(target)) as crowd, growing_less_than(size(400, 900) * MIB, target):
        with witness.working():
            crowd.add(size(50, 5000), LOGIN + call("getListing", listing) * 100)
            crowd.await_answers()
            wait_until(has_stopped_answering, "the NameNode to stop answering")
        assert len(witness.client("getListing", listing)) > 200_000
