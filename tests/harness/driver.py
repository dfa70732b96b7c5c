"""A client library in a process of its own, which a test drives call by call."""

import select
import subprocess
from typing import Self

from tests.harness.programs import BUILD, Argument, clean_environment

DRIVER = BUILD / "tests/client_driver"


class CallFailed(Exception):
    pass


class Driver:
    def __init__(self, *command: Argument) -> None:
        """By default Howdah's library, in tests/cluster/client_driver.cc, which lists the commands."""
        words = [str(word) for word in command or [DRIVER]]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True, env=clean_environment())

    def __call__(self, verb: str, uri: str, *arguments: Argument) -> str:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        print(verb, uri, *arguments, file=self.process.stdin, flush=True)
        assert select.select([self.process.stdout], [], [], 120)[0], f"{verb} {uri} hangs"
        status, _, result = str(self.process.stdout.readline()).strip().partition(" ")
        if status != "ok":
            raise CallFailed(f"{verb} {uri}: {result}")
        return result

    def write(self, uri: str, data: bytes, then: str | None = None) -> None:
        """`then` is flush, sync or close."""
        if data:
            self("write", uri, data.hex())
        if then:
            self(then, uri)

    def create(self, uri: str, data: bytes, then: str = "close", block_size: int = 1 << 20) -> None:
        self("create", uri, block_size)
        self.write(uri, data, then)

    def append(self, uri: str, data: bytes, then: str = "close") -> None:
        self("append", uri)
        self.write(uri, data, then)

    def read(self, uri: str) -> bytes:
        return bytes.fromhex(self("read", uri))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Kills it, so its open files are left as by a crash."""
        self.process.kill()
        self.process.communicate()
