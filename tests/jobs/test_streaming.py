"""`howdah streaming`. tests/interop/test_same_as_streaming.py compares its results with Hadoop's."""

import random
import shlex
from pathlib import Path
from typing import Unpack

import pytest

from tests.harness.cluster import Cluster, defines
from tests.harness.programs import DATA, HOWDAH, ROOT, Argument, Result, RunOptions, run
from tests.jobs.places import Place

ONE_TRY = defines({"mapreduce.map.maxattempts": "1", "mapreduce.reduce.maxattempts": "1"})


@pytest.fixture
def local(scratch: Path) -> Place:
    return Place(scratch / "files")


@pytest.fixture(autouse=True)
def _private_cache(scratch: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TMPDIR", str(scratch))


def stream(place: Place, *options: Argument, out: str = "out", **how: Unpack[RunOptions]) -> Result:
    paths = ("-input", place.path("in"), "-output", place.path(out))
    return run(HOWDAH, *place.options, "streaming", *options, *paths, **how)


def fail(place: Place, *options: Argument) -> str:
    before = place.names()
    result = stream(place, *ONE_TRY, *options, check=False)
    assert result.status == 1, result.stderr
    assert place.names() == before
    return result.stderr


def script(folder: Path, text: str, name: str = "script") -> list[Argument]:
    """The options that ship this mapper, which is not executable."""
    (folder / name).write_bytes(text.encode())
    return ["-files", folder / name, "-mapper", name]


def parts(place: Place, out: str = "out") -> list[bytes]:
    return [place.read(f"{out}/{name}") for name in place.names(out) if name.startswith("part-")]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [0, 2, 2, 2]),
        (
            ["-partitioner", "KeyFieldBasedPartitioner", "-Dmapred.text.key.partitioner.options=-k1,1"],
            [2, 0, 1, 1],
        ),
    ],
)
def test_keys_go_to_hadoops_parts(place: Place, options: list[str], expected: list[int]) -> None:
    keys = [b"keybboclhew", b"lighthouse", b"fig", b"\xc3\xa9"]
    place.write("in", b"\n".join(keys))
    stream(place, "-mapper", "cat", "-reducer", "cat", "-numReduceTasks", 3, *options)
    assert place.names("out") == ["_SUCCESS", "part-00000", "part-00001", "part-00002"]
    found = {key: number for number, part in enumerate(parts(place)) for key in part.split()}
    assert [found[key] for key in keys] == expected


def test_the_python_example_runs_as_its_own_text_says(place: Place, seed: int) -> None:
    example = ROOT / "mapreduce/examples/secondary_sort.py"
    text = example.read_text().split("howdah streaming -")[1].split("-input IN")[0]
    options = shlex.split("-" + text.replace("\\\\\n", ""))
    rows = (DATA / "secondary-sort/input.txt").read_bytes()
    place.write("in", b"\xef\xbb\xbf" + rows.replace(b"\n", b"\r\n\r\n"))
    stream(place, *options, cwd=ROOT)
    assert place.read() == (DATA / "secondary-sort/expected.txt").read_bytes()

    chance = random.Random(seed)
    values = {f"k{key}": [chance.randrange(-(10**20), 10**20) for _ in range(50)] for key in range(200)}
    lines = [f"{key},{value}\n" for key, group in values.items() for value in group]
    chance.shuffle(lines)
    place.dfs("-rm", place.path("in"))
    place.write("in", "".join(lines).encode())
    stream(place, *options, "-numReduceTasks", 3, out="many", cwd=ROOT)
    assert sorted(place.read("many/part-*").decode().splitlines()) == sorted(
        f"{key}\t{','.join(map(str, sorted(group)))}" for key, group in values.items()
    )


@pytest.mark.parametrize("lines", [3, 200_000])
def test_a_mapper_may_stop_reading(local: Place, lines: int) -> None:
    local.write("in", b"".join(b"line %d\n" % number for number in range(lines)))
    assert "input unread" in stream(local, "-mapper", "head -n 1").stderr
    assert local.read() == b"line 0\t\n"
    assert "unread" not in stream(local, "-mapper", "cat", "-reducer", "wc -l", out="all").stderr


def test_a_failing_script_shows_its_status_and_last_words(place: Place, scratch: Path) -> None:
    place.write("in", b"row\n")
    message = fail(place, *script(scratch, "#!/bin/sh\necho partial\necho bad row >&2\nexit 3\n"))
    assert "exited with status 3" in message
    assert "bad row" in message
    assert 'reducer "false" exited with status 1' in fail(place, "-mapper", "cat", "-reducer", "false")
    stream(
        place, "-files", scratch / "script", "-mapper", "script", "-Dstream.non.zero.exit.is.failure=false"
    )
    assert place.read().splitlines()[0] == b"partial\t"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#!/bin/sh\r\ncat\r\n", "carriage return"),
        ("#!/usr/bin/env python3\r\nprint()\r\n", "carriage return"),
        ("#!/usr/bin/python1.5 -u\n", 'interpreter "/usr/bin/python1.5"'),
        ("#!/usr/bin/env python1.5\n", "python1.5"),
        ("\ufeff#!/bin/sh\ncat\n", "byte-order mark"),
        ("#!/bin/sh\nkill -9 $$\n", "signal 9"),
        ("#!/bin/sh\nhead -c 20000000 /dev/zero\n", "the line is larger than"),
    ],
)
def test_a_script_that_cannot_work_has_its_cause_named(
    local: Place, scratch: Path, text: str, cause: str
) -> None:
    local.write("in", b"row\n")
    assert cause in fail(local, *script(scratch, text))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["-mapper", "com.example.MyMapper"], "a script in any language"),
        (["-reducer", "org.apache.hadoop.mapred.lib.LongSumReducer"], "aggregate"),
        (["-partitioner", "com.example.ByYear"], "KeyFieldBasedPartitioner"),
        (["-Dmapred.output.key.comparator.class=com.example.Order"], "KeyFieldBasedComparator"),
        (["-inputformat", "com.example.XmlFormat"], "TextInputFormat"),
        (["-outputformat", "com.example.XmlFormat"], "TextOutputFormat"),
        (["-Dmapred.output.compress=true", "-Dmapred.output.compression.codec=com.example.Lzo"], "Lzo"),
        (["-inputreader", "StreamXmlRecordReader"], "record.delimiter"),
        (["-io", "typedbytes"], "lines of text"),
        (["-mapper", "grep 'x"], "not closed"),
        (["-mapper", "python3", "map.py"], "in quotes"),
        (["-cmdenv", "NAME"], "NAME=VALUE"),
        (["-partitioner", "KeyFieldBasedPartitioner", "-Dmapred.text.key.partitioner.options=-k0"], "from 1"),
    ],
)
def test_what_cannot_run_is_refused_before_submission(local: Place, options: list[str], advice: str) -> None:
    local.write("in", b"row\n")
    message = fail(local, *options)
    assert advice in message
    assert "job_local" not in message


@pytest.mark.parametrize(
    "text",
    [
        "head -c 5000000 /dev/zero | tr '\\0' '\\n'; cat >/dev/null",
        "head -c 5000000 /dev/zero >&2; cat >/dev/null",
        "exec >&- 2>&-; cat >/dev/null",
        "exec <&-; seq 300000",
        "sed p | tee /dev/stderr",
        "exec 3<&0; sleep 60 <&3 & echo done",
    ],
)
def test_no_use_of_its_streams_makes_a_script_hang(local: Place, scratch: Path, text: str) -> None:
    local.write("in", b"a line of input\n" * 200_000)
    stream(local, *script(scratch, text), "-reducer", "NONE", timeout=50)
    assert "_SUCCESS" in local.names("out")


def test_long_lines_pass_whole(local: Place) -> None:
    lines = [b"a\t" + b"v" * 3_000_000, b"b" * 300_000 + b"\tv", b"c\t"]
    local.write("in", b"\n".join(reversed(lines)))
    by_fields = (
        "-Dmapred.output.key.comparator.class=KeyFieldBasedComparator",
        "-Dmapred.text.key.comparator.options=-k1",
    )
    stream(local, *by_fields, "-mapper", "cat", "-combiner", "cat", "-reducer", "cat")
    assert local.read().splitlines() == lines


def test_a_script_sees_its_job_and_reports_to_it(place: Place, scratch: Path) -> None:
    place.write("in", b"x")
    (scratch / "helper.py").write_text("WORD = 'imported'\n")
    mapper = """#!/usr/bin/env python3
import os, sys, helper
sys.stdin.read()
open("note", "x").close()
for line in "counter:Own,Rows,2", "counter:Own,Rows,-1", "status:busy", "counter:few", "counter:a,b,+-1":
    print("reporter:" + line, file=sys.stderr)
print("helper", helper.WORD, sep="\\t")
print("tmp", os.access(os.environ["TMPDIR"], os.W_OK), sep="\\t")
for name, value in os.environ.items():
    print(name, repr(value), sep="\\t")
"""
    options = ("-cmdenv", "OWN=a b,${user.name}%41", "-jobconf", "my.own-key=1", "-Dmapred.map.tasks=1")
    result = stream(place, *script(scratch, mapper), "-file", scratch / "helper.py", *options)
    seen = dict(line.replace("'", "").split("\t") for line in place.read().decode().splitlines())
    assert seen["mapreduce_map_input_file"].endswith(place.path("in"))
    assert seen["map_input_file"] == seen["mapreduce_map_input_file"]
    if place.cluster:
        assert (seen["HOME"], seen["LOGNAME"]) == (seen["TMPDIR"], seen["USER"])
    assert seen["mapreduce_task_attempt_id"].startswith("attempt_")
    assert seen["mapreduce_job_id"] == seen["mapred_job_id"] in result.stderr
    expected = {"OWN": "a b,${user.name}%41", "my_own_key": "1", "helper": "imported", "tmp": "True"}
    assert {name: seen[name] for name in expected} == expected
    assert (result.counters["Rows"], result.counters["Malformed reporter lines"]) == (1, 2)


def test_reports_keep_a_slow_script_alive(local: Place, scratch: Path) -> None:
    local.write("in", b"x\n")
    timeout = "-Dmapred.task.timeout=2000"
    busy = "for step in $(seq 30); do echo reporter:status:$step >&2; sleep 0.1; done; cat"
    stream(local, timeout, *script(scratch, busy))
    local.dfs("-rm", "-r", local.path("out"))
    assert "timeout" in fail(local, timeout, "-mapper", "sleep 60")


def test_a_script_can_add_side_files_and_use_the_file_system(place: Place, scratch: Path) -> None:
    place.write("in", b"x")
    place.write("lookup", b"found\n")
    text = f"""cat
        {HOWDAH} dfs -get {place.path("lookup")} .
        {HOWDAH} dfs -put lookup $mapreduce_task_output_dir/side-$mapreduce_task_partition"""
    stream(place, *script(scratch, text), "-numReduceTasks", 0)
    assert place.names("out") == ["_SUCCESS", "part-00000", "side-0"]
    assert place.read("out/side-0") == b"found\n"


def test_another_users_python_script_runs(cluster: Cluster, other_user: str, scratch: Path) -> None:
    (scratch / "who.py").write_text("import getpass, tempfile\ntempfile.mkdtemp()\nprint(getpass.getuser())")
    folder = f"/tmp/{scratch.name}"
    cluster.dfs("-put", "-", f"{folder}-in", stdin=b"x")
    options = ("-files", scratch / "who.py", "-mapper", "python3 who.py", "-input", f"{folder}-in")
    cluster.howdah("streaming", *options, "-output", folder, user=other_user)
    assert cluster.read(f"{folder}/part-00000").decode() == f"{other_user}\t\n"


def test_a_combiner_may_change_keys(local: Place, seed: int) -> None:
    chance = random.Random(seed)
    words = ["".join(chance.choices("abAB", k=4)) for _ in range(100_000)]
    local.write("in", "\n".join(words).encode())
    steps = ("-mapper", "cat", "-combiner", "tr AB ab", "-reducer", "uniq -c")
    stream(local, "-Dio.sort.mb=1", *steps, "-numReduceTasks", 3)
    counts = [line.split() for line in local.read().decode().splitlines()]
    lowered = [word.lower() for word in words]
    assert sorted((word, int(count)) for count, word in counts) == [
        (word, lowered.count(word)) for word in sorted(set(lowered))
    ]


def test_keys_that_compare_equal_stay_distinct(local: Place) -> None:
    local.write("in", b"1\ta\n01\tb\n1\tc\n1.0\td\n")
    options = (
        "-Dmapred.output.key.comparator.class=KeyFieldBasedComparator",
        "-Dmapred.text.key.comparator.options=-n",
    )
    stream(local, *options, "-mapper", "cat", "-reducer", "cat")
    assert local.read() == b"01\tb\n1\ta\n1\tc\n1.0\td\n"


def test_a_total_order_needs_no_partition_file(place: Place, scratch: Path, seed: int) -> None:
    chance = random.Random(seed)
    numbers = [chance.randrange(-5000, 5000) for _ in range(60_000)]
    place.write("in", "".join(f"n={number}\n" for number in numbers).encode())
    options = (
        "-Dmapred.output.key.comparator.class=KeyFieldBasedComparator",
        "-Dmapred.text.key.comparator.options=-nr",
    )
    stream(
        place,
        *options,
        *script(scratch, "cut -c3-"),
        "-partitioner",
        "TotalOrderPartitioner",
        "-numReduceTasks",
        4,
    )
    found = [[int(word) for word in part.split()] for part in parts(place)]
    assert [number for part in found for number in part] == sorted(numbers, reverse=True)
    assert all(10_000 < len(part) < 20_000 for part in found)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (b"Sum:a\t1", "LongValueSum"),
        (b"LongValueSum:a\tone", "not a 64-bit integer"),
        (b"LongValueSum:a\t+-1", "not a 64-bit integer"),
        (b"LongValueSum:a\t9223372036854775807\nLongValueSum:a\t1", "does not fit"),
    ],
)
def test_aggregate_refuses_what_it_cannot_sum(local: Place, rows: bytes, cause: str) -> None:
    local.write("in", rows)
    assert cause in fail(local, "-mapper", "cat", "-reducer", "aggregate")


def test_an_old_script_runs_through_links(cluster: Cluster, folder: str, scratch: Path) -> None:
    for name in ("hadoop", "mapred"):
        (scratch / name).symlink_to(HOWDAH)
    (scratch / "bin").mkdir()
    (scratch / "bin/map.sh").write_text("#!/bin/sh\ngrep -f words || true\n")
    (scratch / "bin/reduce.sh").write_text("#!/bin/sh\ncat - tools/suffix\n")
    (scratch / "suffix").write_text("the\tend\n")
    old = f"""set -e
        printf 'one\\ntwo\\n' | hadoop fs -put - {folder}/in
        echo two | hadoop fs -put - {folder}/list
        tar czf tools.tgz suffix && hadoop fs -put tools.tgz {folder}
        hadoop jar $HADOOP_HOME/contrib/streaming/hadoop-*streaming*.jar -jobconf mapred.reduce.tasks=1 \\
            -file bin/*.sh -mapper bin/map.sh -reducer reduce.sh -cacheFile {folder}/list#words \\
            -cacheArchive {cluster.uri}{folder}/tools.tgz#tools -input {folder}/in -output {folder}/first
        mapred streaming -input {folder}/first -output {folder}/second \\
            -inputformat org.apache.hadoop.mapred.KeyValueTextInputFormat \\
            -mapper org.apache.hadoop.mapred.lib.IdentityMapper \\
            -reducer org.apache.hadoop.mapred.lib.IdentityReducer
        hadoop fs -cat {folder}/second/part-00000"""
    environment = {"PATH": f"{scratch}:/usr/bin:/bin", "HADOOP_CONF_DIR": str(cluster.conf)}
    assert run("sh", "-c", old, cwd=scratch, env=environment).stdout == b"the\tend\ntwo\t\n"
    assert "howdah example" in cluster.howdah("jar", "hadoop-examples.jar", "pi", check=False).stderr
    assert "howdah streaming" in cluster.howdah("jar", "my.jar", "com.example.Main", check=False).stderr
