"""The example jobs, in local mode and on a cluster, against models in Python."""

import collections
import random
import zlib

import pytest

from tests.harness.programs import DATA, HOWDAH, run
from tests.jobs.places import Place

# Many maps, many spills, and merges of spills.
CRAMPED = {
    "mapreduce.input.fileinputformat.split.maxsize": "1500k",
    "mapreduce.task.io.sort.mb": "1",
    "mapreduce.task.io.sort.factor": "2",
}


def reducers(count: int) -> dict[str, str]:
    return {"mapreduce.job.reduces": str(count)}


def test_secondary_sort_gives_the_expected_file(place: Place) -> None:
    place.write("in", (DATA / "secondary-sort/input.txt").read_bytes())
    job = place.run("secondarysort")
    assert place.read() == (DATA / "secondary-sort/expected.txt").read_bytes()
    assert place.names() == ["in", "out"]
    assert place.names("out") == ["_SUCCESS", "part-r-00000"]
    assert job.stdout == b""
    assert job.counters["Map input records"] == 27
    assert job.counters["Reduce output records"] == 5


@pytest.mark.parametrize("count", [1, 3, 40])
def test_sort_gives_the_expected_file(place: Place, count: int) -> None:
    place.dfs("-put", DATA / "sort/input", place.path("in"))
    place.run("sort", reducers(count))
    assert place.read() == (DATA / "sort/expected.txt").read_bytes()
    assert len(place.names("out")) == count + 1


def test_secondary_sort_with_one_key_that_holds_half_the_values(place: Place, seed: int) -> None:
    chance = random.Random(seed)
    values = collections.defaultdict(list)
    lines = []
    for _ in range(300_000):
        key = chance.choice(["hot", f"k{chance.randrange(5000)}"])
        values[key].append(chance.randrange(-(1 << 63), 1 << 63) >> chance.randrange(64))
        lines.append(f"{key} {values[key][-1]}\n")
    place.write("in", "".join(lines).encode())
    job = place.run("secondarysort", CRAMPED | reducers(4))
    expected = [f"{key}\t{','.join(map(str, sorted(numbers)))}" for key, numbers in values.items()]
    assert sorted(place.read().decode().splitlines()) == sorted(expected)
    assert job.counters["Spilled Records"] > job.counters["Map output records"]


@pytest.mark.parametrize("shape", ["uniform", "ascending", "mostly one value"])
def test_sort_shares_the_work_among_reducers(place: Place, seed: int, shape: str) -> None:
    chance = random.Random(seed)
    numbers = [chance.randrange(-(1 << 63), 1 << 63) for _ in range(200_000)]
    if shape == "ascending":
        numbers.sort()
    if shape == "mostly one value":
        numbers = [number if number % 10 == 0 else -7 for number in numbers]
    place.write("in", "".join(f"{number}\n" for number in numbers).encode())
    place.run("sort", CRAMPED | reducers(8))
    parts = [place.read(f"out/part-r-{part:05}").decode().splitlines() for part in range(8)]
    expected = [f"{rank}\t{number}" for rank, number in enumerate(sorted(numbers), 1)]
    assert [line for part in parts for line in part] == expected
    assert max(map(len, parts)) < len(numbers) / 4


def test_word_count_keeps_bytes_as_they_are(place: Place) -> None:
    place.write("in", b"caf\xe9 caf\xe8\tcaf\xe9\r\n\n n\x00l")
    job = place.run("wordcount")
    assert place.read() == b"caf\xe8\t1\ncaf\xe9\t2\nn\x00l\t1\n"
    assert (job.counters["Map output records"], job.counters["Reduce input records"]) == (4, 3)


def test_terasort_orders_what_teragen_wrote(place: Place) -> None:
    made = run(
        HOWDAH, *place.options, "example", "teragen", "-Dmapreduce.job.maps=3", 50_001, place.path("in")
    )
    assert place.names("in") == ["_SUCCESS", "part-m-00000", "part-m-00001", "part-m-00002"]
    data = place.read("in/part-*")
    records = [data[start : start + 100] for start in range(0, len(data), 100)]
    assert len(set(records)) == 50_001
    assert "out of order" in place.fail("teravalidate")

    place.run("terasort", CRAMPED | reducers(3))
    assert place.read() == b"".join(sorted(records))
    run(*place.command("teravalidate", CRAMPED, "out", "report"))
    checksum = sum(map(zlib.crc32, records))
    assert made.counters["CHECKSUM"] == checksum
    assert place.read("report/part-*") == f"checksum\t{checksum:x}\nrecords\t50001\n".encode()


def test_teravalidate_checks_the_order_across_files(place: Place) -> None:
    place.write("in/1", b"b" * 100)
    place.write("in/2", b"a" * 100)
    assert "out of order" in place.fail("teravalidate")


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_result(place: Place) -> None:
    place.write("in", b'\xef\xbb\xbf"b";2\r\n;\r\n\r\n  a , -1 \r\nb\t1')
    place.run("secondarysort")
    assert place.read() == b"a\t-1\nb\t1,2\n"
