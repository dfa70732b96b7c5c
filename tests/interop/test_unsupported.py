"""Asking for a feature that Howdah lacks gives an error that says so, never a false success."""

from pathlib import Path

from tests.harness.cluster import Cluster
from tests.interop.clients import java

REFUSALS = {"org.apache.hadoop.ipc.RpcNoSuchMethodException", "java.lang.UnsupportedOperationException"}


def test_features_that_we_lack_are_refused(cluster: Cluster, folder: str) -> None:
    lines = java(cluster, Path(__file__).with_name("Unsupported.java"), folder).text.splitlines()
    outcomes = dict(line.split(": ") for line in lines)
    assert {request: outcome for request, outcome in outcomes.items() if outcome not in REFUSALS} == {
        "afterwards": "0 entries"
    }
