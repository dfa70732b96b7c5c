"""A few rounds of scripts/soak, and the proof that its judges can fail."""

import contextlib
import socket
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.faults import soak_growth as growth
from tests.faults.soak import Soak, soaking
from tests.harness.cluster import address_of
from tests.harness.waiting import wait_until

SEED = 1
LEAKS = 40


def test_a_short_soak_passes_until_faults_are_planted(scratch: Path) -> None:
    with soaking(scratch, SEED, ha=False) as soak:
        for _ in range(3):
            soak.play_round(1.5, spared=set())
        assert not soak.faults
        assert {"namenode", "datanode", "nodemanager", "resourcemanager"} <= set(soak.kills)
        assert min(soak.totals().values()) > 0, soak.totals()
        # Whether the rest grows cannot be told while it is warming up.
        verdicts = growth.judge(soak.samples)
        assert not [each.fault for each in verdicts if each.measure in growth.CEILINGS and each.fault]

        finds_leftovers(soak)
        finds_growth(soak)
        soak.cluster.write(f"{soak.shell.folder}/planted", b"")
        with pytest.raises(AssertionError, match=r"back from the dead.*planted"):
            soak.verify()


def finds_leftovers(soak: Soak) -> None:
    soak.cluster.dfs("-mkdir", "-p", ".staging/planted")
    replicas = next(soak.cluster.folder.glob("datanode*/replicas/*"))
    for folder in (soak.temporary, replicas, soak.cluster.folder / "nodemanager1/applications"):
        (folder / "planted").touch()
    with soak.cluster.spawn("dfs", "-put", "-", "/planted") as writer:
        wait_until(lambda: "planted" in soak.cluster.dfs("-ls", "/").text, "the writer to begin")
        soak.come_to_rest(patience=0)
    assert sum("planted" in fault for fault in soak.faults) == 5, soak.faults
    assert any(f"process {writer.pid}" in fault for fault in soak.faults)


def finds_growth(soak: Soak) -> None:
    """A DataNode has a thread and a descriptor for each connection."""
    node = soak.cluster.nodes()["datanode1"]

    def threads() -> int:
        return growth.measure_process(node.pid or 0)["threads"]

    with contextlib.ExitStack() as leaked:
        goal = threads() + LEAKS
        for _ in range(2 * LEAKS):
            leaked.enter_context(socket.create_connection(address_of(str(node.data))))
        wait_until(lambda: threads() >= goal, "the DataNode to accept them")
        soak.measure()
    faults = "\n".join(growth.faults_in(growth.judge(soak.samples)))
    assert "growing: datanode1, threads" in faults
    assert "growing: datanode1, descriptors" in faults
    assert "growing: datanode1, mappings" in faults


def faults_of(measure: str, value: Callable[[int], int], life: int = 150) -> list[str]:
    readings = [
        growth.Reading("datanode", turn // life, {"threads": 1, measure: value(turn)}) for turn in range(150)
    ]
    return growth.faults_in(growth.judge([{"datanode1": reading} for reading in readings]))


def test_the_judge_tells_a_leak_from_noise() -> None:
    def sawtooth(turn: int) -> int:
        return turn % 25 * growth.MIB

    assert not faults_of("heap", sawtooth)
    assert not faults_of("heap", lambda turn: min(turn, 50) * growth.MIB)
    assert "growing" in faults_of("heap", lambda turn: sawtooth(turn) + turn * 6 * growth.KIB)[0]
    assert "growing" in faults_of("descriptors", lambda turn: turn // 5)[0]
    assert "over its budget" in faults_of("checkpoints", lambda turn: 6 if turn == 9 else 2)[0]


def test_kills_hide_no_leak_from_the_judge() -> None:
    assert "growing" in faults_of("descriptors", lambda turn: turn % 100, life=100)[0]
    assert "growing" in faults_of("files", lambda turn: turn, life=10)[0]
    assert "lived long enough" in faults_of("files", lambda _: 1, life=10)[0]
