"""The soak's clients and jobs. They are paced, check their own results, and keep a bounded amount of data."""

import contextlib
import http.client
import os
import random
import re
import shutil
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar, Unpack
from urllib.parse import urlsplit

from tests.faults.test_jobs import PATIENCE
from tests.harness.appenders import Appender
from tests.harness.cluster import Cluster, defines
from tests.harness.driver import Driver
from tests.harness.programs import HOWDAH, Argument, Result, RunOptions, run
from tests.harness.waiting import wait_until
from tests.harness.web import Web
from tests.harness.workload import BLOCK_BYTES, SIZES, Writer
from tests.jobs.faulty import FaultyJob
from tests.jobs.places import Place

T = TypeVar("T")

ROOT = "/soak"
# No loop of a round goes on for longer, whatever has gone wrong.
MOST_STEPS = 2000


def is_turned_away(message: str) -> bool:
    """A new client fails at once if its master is down, and has then changed nothing."""
    return "is the cluster running?" in message and "Running job_" not in message


def insist(*command: Argument, **options: Unpack[RunOptions]) -> Result:
    """Runs a command until it is not turned away."""

    def attempt() -> Result | None:
        result = run(*command, **(options | {"check": False}))
        if not is_turned_away(result.stderr):
            return result
        time.sleep(0.3)
        return None

    result = wait_until(attempt, "a master to be back", 120)
    assert result.status == 0 or not options.get("check", True), f"{command}: {result.stderr}"
    return result


class InsistentPlace(Place):
    def howdah(self, *arguments: Argument, **options: Unpack[RunOptions]) -> Result:
        return insist(HOWDAH, *self.options, *arguments, **options)

    def dfs(self, *arguments: Argument, **options: Unpack[RunOptions]) -> Result:
        return self.howdah("dfs", *arguments, **options)

    def run(
        self, job: str | Path, settings: dict[str, str] | None = None, **options: Unpack[RunOptions]
    ) -> Result:
        return insist(*self.command(job, settings), **options)


class ShellWriter(Writer):
    """With the default settings, none of its steps may fail."""

    most_files = 8

    def _perform(self, command: list[str], stdin: bytes) -> str:
        time.sleep(0.25)
        InsistentPlace(self.folder, self.cluster).dfs(*command, stdin=stdin)
        return ""


class WebWriter(Writer):
    """Plain HTTP has no second try, so a kill may fail a step."""

    most_files = 8
    web: Web

    def _perform(self, command: list[str], stdin: bytes) -> str:
        time.sleep(0.2)
        path = command[-1]
        try:
            if command[0] == "-put":
                reply = self.web.call("PUT", "CREATE", path, stdin, overwrite="true")
                if reply.status == 201:
                    reply = self.web.call("GET", "OPEN", path)
                    assert reply.status != 200 or reply.body == stdin, f"WebHDFS has changed {path}"
            elif command[0] == "-mv":
                reply = self.web.call("PUT", "RENAME", command[1], destination=path)
            else:
                reply = self.web.call("DELETE", "DELETE", path)
        except (OSError, http.client.HTTPException) as failure:
            return repr(failure)
        return "" if reply.status == 200 else repr(reply.body)


class PacedAppender(Appender):
    def _call(self, verb: str, *arguments: str) -> None:
        time.sleep(0.05)
        super()._call(verb, *arguments)


class LastingClient:
    """One process that outlives every kill, and makes most of the calls. None of them may fail."""

    def __init__(self, cluster: Cluster, driver: Driver, seed: int) -> None:
        self.driver = driver
        self.steps = 0
        self._folder = f"{cluster.uri}{ROOT}/lasting"
        self._random = random.Random(seed)
        self._files: dict[str, bytes] = {}
        driver("mkdir", self._folder)

    def run(self, stop: threading.Event) -> None:
        for _ in range(MOST_STEPS):
            if stop.wait(0.04):
                return
            self._step(*(f"{self._folder}/{number}" for number in self._random.sample(range(32), 2)))
            self.steps += 1

    def _step(self, uri: str, other: str) -> None:
        data = self._random.randbytes(self._random.choice(SIZES[:7]))
        kind = self._random.choice(["append", "truncate", "rename", "delete"])
        if uri not in self._files:
            self.driver.create(uri, data)
            self._files[uri] = data
            return
        assert self.driver.read(uri) == self._files[uri], f"changed: {uri}"
        if kind == "append":
            self.driver.append(uri, data)
            self._files[uri] += data
        elif kind == "truncate":
            self._files[uri] = self._files[uri][: len(data)]
            self.driver("truncate", uri, len(self._files[uri]))
        elif kind == "rename" and other not in self._files:
            assert self.driver("try-rename", uri, other) == "done"
            self._files[other] = self._files.pop(uri)
        else:
            assert self.driver("try-delete", uri) == "done"
            del self._files[uri]


class Quitters:
    """Clients that die in the middle of a transfer. What they were to replace must stay as it was."""

    def __init__(self, cluster: Cluster, seed: int) -> None:
        self.steps = 0
        self.web: Web
        self._cluster = cluster
        self._random = random.Random(seed)
        self._path = f"{ROOT}/quitters/file"
        self._data = self._random.randbytes(3 * BLOCK_BYTES)
        cluster.dfs("-mkdir", "-p", f"{ROOT}/quitters")
        cluster.write(self._path, self._data)

    def run(self, stop: threading.Event) -> None:
        for _ in range(MOST_STEPS):
            self._random.choice([self._quit_a_put, self._quit_a_read, self._quit_an_upload])()
            self.steps += 1
            if stop.wait(1.5):
                return

    def verify(self) -> None:
        assert self._cluster.read(self._path) == self._data, f"changed: {self._path}"

    def _quit_a_put(self) -> None:
        with self._cluster.spawn("dfs", "-put", "-f", "-", self._path) as client:
            assert client.stdin is not None
            with contextlib.suppress(BrokenPipeError):
                os.write(client.stdin.fileno(), bytes(self._random.randrange(2 * BLOCK_BYTES)))
            client.kill()

    def _quit_a_read(self) -> None:
        with self._cluster.spawn("dfs", "-Dhowdah.client.read.local=false", "-cat", self._path) as client:
            assert client.stdout is not None
            size = self._random.randrange(2 * BLOCK_BYTES)
            found = client.stdout.read(size)
            client.kill()
            message = client.communicate()[1].decode()
        assert found == self._data[:size] or (not found and is_turned_away(message)), message

    def _quit_an_upload(self) -> None:
        with contextlib.suppress(OSError, http.client.HTTPException):
            reply = self.web.first_step("PUT", "CREATE", self._path, overwrite="true")
            if reply.status != 307:
                return
            url = urlsplit(reply.fields["Location"])
            with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=60)) as connection:
                part = bytes(self._random.randrange(2 * BLOCK_BYTES))
                connection.request("PUT", f"{url.path}?{url.query}", part, {"Content-Length": "9999999"})


class Jobs:
    """One at a time, each kind in turn."""

    def __init__(self, cluster: Cluster, scratch: Path, seed: int) -> None:
        self.outcomes: Counter[str] = Counter()
        self._scratch = scratch
        self._random = random.Random(seed)
        self._place = InsistentPlace(f"{ROOT}/job", cluster)
        self._kinds = endless_shuffle(
            self._random, [self._rank, self._count_words, self._stream, self._fail, self._kill, self._abandon]
        )
        scratch.mkdir()

    def run(self, stop: threading.Event) -> None:
        for _ in range(MOST_STEPS):
            next(self._kinds)()
            self._place.dfs("-rm", "-r", "-skipTrash", self._place.folder)
            shutil.rmtree(self._scratch / "job", ignore_errors=True)
            if stop.wait(1):
                return

    def _faulty(self, inputs: list[str]) -> FaultyJob:
        settings = {"mapreduce.job.reduces": str(self._random.randint(1, 3)), "faulty.pause-us": "100000"}
        return FaultyJob(self._place, self._scratch / "job", inputs, PATIENCE | settings)

    def _write_words(self) -> list[str]:
        words = [f"w{number}" for number in self._random.choices(range(500), k=6000)]
        for part in range(2):
            self._place.write(f"in/{part}", "".join(f"{word}\n" for word in words[part::2]).encode())
        return words

    def _check_counts(self, words: list[str]) -> None:
        expected = sorted(f"{word}\t{count}" for word, count in Counter(words).items())
        assert sorted(self._place.read().decode().splitlines()) == expected, "a job has miscounted"
        self.outcomes["checked"] += 1

    def _rank(self) -> None:
        job = self._faulty(["emit 2000", "scatter 2000", "emit 2000\nprint 50"])
        assert job.run().counters["Reduce output records"] == 6000
        job.verify(3, 2000)
        self.outcomes["checked"] += 1

    def _count_words(self) -> None:
        words = self._write_words()
        self._place.run("wordcount", PATIENCE)
        self._check_counts(words)

    def _stream(self) -> None:
        """Its side file is new each time, so the nodes' caches must make room."""
        words = self._write_words()
        self._place.write("side", b"extra\n" + bytes(BLOCK_BYTES))
        self._place.howdah(
            *("streaming", *defines(PATIENCE), "-files", f"hdfs://{self._place.path('side')}"),
            *("-input", self._place.path("in"), "-output", self._place.path("out"), "-numReduceTasks", 2),
            *("-mapper", """sh -c 'sleep 0.3; sed "s/^/$(head -1 side)/"'"""),
            *("-reducer", """awk '{ n[$1]++ } END { for (word in n) print word "\\t" n[word] }'"""),
        )
        self._check_counts([f"extra{word}" for word in words])

    def _fail(self) -> None:
        job = self._faulty(["emit 1000", self._random.choice(["throw", "crash"])])
        job.settings["mapreduce.map.maxattempts"] = "2"
        assert "failed 2 times" in (message := job.fail()), message
        self.outcomes["failed"] += 1

    def _kill(self) -> None:
        job = self._faulty(["emit 1000", "stray 1\nhold"])
        with held(job) as (submitter, name):
            self._place.howdah("job", "-kill", name)
            assert submitter.wait(120) == 1
        assert self._place.names() == ["in"], "a killed job has left output"
        self.outcomes["killed"] += 1

    def _abandon(self) -> None:
        """The job goes on without its submitter."""
        job = self._faulty(["emit 1000\nhold", "emit 1000"])
        with held(job) as (submitter, name):
            submitter.kill()
        (job.markers / "go").touch()
        wait_until(lambda: "SUCCEEDED" in self._place.howdah("job", "-status", name).text, name, 120, 0.5)
        job.verify(2, 1000)
        self.outcomes["checked"] += 1


@contextlib.contextmanager
def held(job: FaultyJob) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """Gives the submitter and the job's id, once a task holds."""
    stderr = job.scratch / "stderr"

    def has_begun_or_ended() -> bool:
        has_begun = job.announced("held-*") and "Running job_" in stderr.read_text()
        return bool(has_begun) or job.submitter.poll() is not None

    for _ in range(200):
        with job.running() as submitter:
            wait_until(has_begun_or_ended, "a task to hold", 120)
            if submitter.poll() is None:
                yield submitter, re.findall(r"job_\d+_\d+", stderr.read_text())[0]
                return
        if not is_turned_away(stderr.read_text()):
            break
        time.sleep(0.3)
    raise AssertionError(stderr.read_text())


def endless_shuffle(chance: random.Random, choices: list[T]) -> Iterator[T]:
    while True:
        yield from chance.sample(choices, len(choices))
