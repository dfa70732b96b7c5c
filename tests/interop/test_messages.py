"""Our message definitions agree with the descriptors in Hadoop's jars."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from tests.harness.cluster import Cluster
from tests.harness.programs import ROOT, run
from tests.interop import message_names as names
from tests.interop.clients import java

# What Descriptors.java prints: "messages", "enums" and "files", each by the name of a type.
Schema = dict[str, dict[str, Any]]


@dataclass
class Comparison:
    """Follows pairs of types through their fields, and collects the differences."""

    ours: Schema
    theirs: Schema

    def __post_init__(self) -> None:
        self.pairs: set[tuple[str, str]] = set()
        self.differences: list[str] = []
        for name in self.ours["files"]:
            namesake = [name] if f"{name}Proto" in self.theirs["files"] and not self.is_own(name) else []
            for counterpart in names.COUNTERPARTS.get(name, namesake):
                self.compare(name, f"{counterpart}Proto")

    def is_own(self, name: str) -> bool:
        is_listed = not names.OWN_MESSAGES.isdisjoint({name, name.split(".")[0]})
        return is_listed or self.ours["files"][name] in names.OWN_FILES

    def unmatched(self) -> list[str]:
        matched = {name for name, _ in self.pairs}
        return [name for name in self.ours["files"] if name not in matched and not self.is_own(name)]

    def compare(self, name: str, counterpart: str) -> None:
        if (name, counterpart) not in self.pairs:
            self.pairs.add((name, counterpart))
            compare = self.compare_enums if name in self.ours["enums"] else self.compare_messages
            self.differences += [f"{name} and {counterpart}: {text}" for text in compare(name, counterpart)]

    def compare_enums(self, name: str, counterpart: str) -> list[str]:
        theirs = {number: value for value, number in self.theirs["enums"][counterpart].items()}
        differences = []
        for value, number in self.ours["enums"][name].items():
            found = theirs.get(number, "unused")
            if not (value.endswith(found) or found.endswith(value) or names.VALUE_NAMES.get(value) == found):
                differences.append(f"{number} is {value} here and {found} there")
        return differences

    def compare_messages(self, name: str, counterpart: str) -> list[str]:
        theirs = {field["number"]: field for field in self.theirs["messages"][counterpart]}
        numbers = {field["name"].lower(): number for number, field in theirs.items()}
        differences = []
        for field in self.ours["messages"][name]:
            other = theirs.pop(field["number"], None)
            if numbers.get(field["name"].replace("_", ""), field["number"]) != field["number"]:
                differences.append(f"{field['name']} has another number there")
            if other is not None:
                differences += [f"{field['name']}: {text}" for text in self.compare_fields(field, other)]
            elif field["number"] < names.FIRST_OWN_FIELD or field["label"] == "required":
                differences.append(f"{field['name']} is not there")
        missing = [field["name"] for field in theirs.values() if field["label"] == "required"]
        return differences + [f"the required {field} is not here" for field in missing]

    def compare_fields(self, field: dict[str, Any], other: dict[str, Any]) -> list[str]:
        # Bytes can stand for text, and an unsigned number for an enum.
        if (field["type"], other["type"]) in {("bytes", "string"), ("uint32", "enum")}:
            other = other | {"type": field["type"]}
        if field["target"] and field["type"] == other["type"]:
            self.compare(field["target"], other["target"])
        return [
            f"{aspect} is {field[aspect]} here and {other[aspect]} there"
            for aspect in ("type", "label", "packed", "fallback")
            if field[aspect] != other[aspect]
        ]


@pytest.fixture(scope="module")
def schemas_text(shared_cluster: Cluster) -> str:
    sources = sorted(ROOT.glob("common/proto/*.proto"))
    ours = run(
        "protoc", f"-I{ROOT}", "--include_imports", "--descriptor_set_out=/dev/stdout", *sources
    ).stdout
    program = Path(__file__).with_name("Descriptors.java")
    return java(shared_cluster, program, *names.HADOOP_CLASSES, stdin=ours).text


@pytest.fixture
def schemas(schemas_text: str) -> list[Schema]:
    """Ours and Hadoop's, for a test to change."""
    return list(json.loads(schemas_text))


def test_messages_agree_with_hadoops(schemas: list[Schema]) -> None:
    differences = Comparison(*schemas).differences
    assert not differences, "\n".join(differences)


def test_every_message_is_compared(schemas: list[Schema]) -> None:
    assert Comparison(*schemas).unmatched() == [], "name their counterparts in message_names.py"
    assert set(names.COUNTERPARTS) | names.OWN_MESSAGES <= set(schemas[0]["files"])


@pytest.mark.parametrize(
    "mistake", [{"number": 9}, {"type": "sint64"}, {"label": "optional"}, {"name": "block_id"}], ids=str
)
def test_a_wrong_field_is_found(schemas: list[Schema], mistake: dict[str, Any]) -> None:
    stamp = next(field for field in schemas[0]["messages"]["Block"] if field["name"] == "stamp")
    stamp.update(mistake)
    assert any(text.startswith("Block and ExtendedBlockProto") for text in Comparison(*schemas).differences)


def test_a_wrong_value_and_a_new_message_are_found(schemas: list[Schema]) -> None:
    schemas[0]["enums"]["ChecksumType"]["CHECKSUM_CRC32C"] = 1
    schemas[0]["files"]["Novelty"] = "common/proto/hdfs.proto"
    comparison = Comparison(*schemas)
    assert any(text.startswith("ChecksumType") for text in comparison.differences)
    assert "Novelty" in comparison.unmatched()
