"""One user's work, however much, does not come before another's calls."""

import contextlib
import selectors
import socket
import time

import pytest

from tests.harness.cluster import Cluster
from tests.harness.metrics import samples
from tests.harness.programs import BUILD, run
from tests.harness.raw_rpc import Fields, RawClient, Refused
from tests.harness.waiting import wait_until
from tests.harness.web import Web
from tests.overload.load import (
    IS_FULL,
    LOGIN,
    MIB,
    PATIENCE,
    Crowd,
    Witness,
    call,
    fill_greedy_folder,
    growing_less_than,
    namenode_of,
    size,
)


def test_a_call_overtakes_another_users_backlog(target: Cluster, witness: Witness) -> None:
    connections, calls = 40, 100
    with contextlib.ExitStack() as stack:
        clients = [
            stack.enter_context(RawClient(namenode_of(target), user="greedy")) for _ in range(connections)
        ]
        for client in (*clients, witness.client):
            client("getFileInfo", {1: "/"})
        with target.frozen("namenode1"):
            for number, client in enumerate(clients):
                for name in range(calls):
                    client.send("mkdirs", {1: f"/greedy/{number}/{name}", 2: {1: 0o755}, 3: 1})
            # A change, since those run in the order in which they are taken up, and lookups need not.
            witness.client.send("mkdirs", {1: "/honest/mark", 2: {1: 0o755}, 3: 0})
        witness.client.receive()
        for client in clients:
            for _ in range(calls):
                client.receive()
    assert int(target.dfs("-count", "/greedy").text.split()[0]) == 1 + connections * (1 + calls)
    # Ids are given out in order.
    web = Web.of(target)
    target.dfs("-mkdir", "/last")
    mark, last = (
        web.first_step("GET", "GETFILESTATUS", path).json["FileStatus"]["fileId"]
        for path in ("/honest/mark", "/last")
    )
    assert last - mark > connections * calls // 2


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("setTimes", {1: "/greedy", 2: 1, 3: 1}),
        ("getListing", {1: "/greedy", 2: "", 3: 0}),
        ("getContentSummary", {1: "/greedy"}),
    ],
    ids=["changes", "listings", "summaries"],
)
def test_another_user_is_served_during_a_flood(
    target: Cluster, witness: Witness, method: str, arguments: Fields
) -> None:
    fill_greedy_folder(target, name_length=10)
    batch = call(method, arguments) * 500
    deadline = time.monotonic() + PATIENCE
    with (
        Crowd(namenode_of(target)) as crowd,
        selectors.DefaultSelector() as selector,
        growing_less_than(500 * MIB, target),
    ):
        crowd.add(size(50, 1000), LOGIN + batch)
        for peer in crowd.sockets:
            peer.setblocking(False)
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, len(batch))
            selector.register(peer, selectors.EVENT_READ | selectors.EVENT_WRITE)
        unsent = dict.fromkeys(crowd.sockets, batch)
        peers = {peer.fileno(): peer for peer in crowd.sockets}
        with witness.working():
            while witness.changes < size(10, 300):
                assert time.monotonic() < deadline
                for key, events in selector.select(1):
                    peer = peers[key.fd]
                    if events & selectors.EVENT_READ:
                        assert peer.recv(MIB)
                    if events & selectors.EVENT_WRITE:
                        unsent[peer] = unsent[peer][peer.send(unsent[peer]) :] or batch
        failures = f'howdah_rpc_call_failures_total{{method="{method}"}}'
        assert samples(target, "namenode1")[failures] == 0
    waiting = f'howdah_rpc_calls_waiting{{method="{method}"}}'
    wait_until(lambda: samples(target, "namenode1")[waiting] == 0, "the calls of those who left to end")


def test_a_large_tree_is_deleted_beside_other_calls(target: Cluster, witness: Witness) -> None:
    load = (BUILD / "tests/bench_load", namenode_of(target))
    run(*load, "create", "/tree", size(20_000, 1_000_000))

    def edits_of_others() -> float:
        witness.work(50)
        return samples(target, "namenode1")["howdah_namenode_applied_edits"] - witness.changes

    edits = [edits_of_others()]
    with growing_less_than(256 * MIB, target):
        target.dfs("-rm", "-r", "-skipTrash", "/tree")
        assert not target.exists("/tree")

        def is_freed() -> bool:
            edits.append(edits_of_others())
            return edits[-1] == edits[-2] > edits[0] + size(20_000, 1_000_000) // 1000

        wait_until(is_freed, "the tree to be freed, in many edits", timeout=2 * PATIENCE)
    # A small tree may be gone before the first look.
    assert edits[1] < edits[-1] or not IS_FULL


def test_a_path_ten_thousand_deep_is_refused(target: Cluster, witness: Witness) -> None:
    path = "/honest" + "/d" * 10_000
    with pytest.raises(Refused, match="8000 bytes"):
        witness.client("mkdirs", {1: path, 2: {1: 0o755}, 3: 1})
    assert "8000 bytes" in target.dfs("-mkdir", "-p", path, check=False).stderr
    assert not target.exists("/honest/d")

    deepest = "/honest" + "/d" * 999
    target.dfs("-mkdir", "-p", deepest)
    assert target.dfs("-find", "/honest").text.split()[-1] == deepest
    target.dfs("-rm", "-r", "-skipTrash", "/honest/d")
    witness.work()
