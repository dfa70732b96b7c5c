"""The `howdah` program itself."""

import re
from pathlib import Path

import pytest

from tests.harness.programs import HOWDAH, run


def test_every_level_has_help_without_a_configuration(tmp_path: Path) -> None:
    overview = run(HOWDAH, "--help").text
    commands = [[name] for name in re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE)]
    assert ["dfs"] in commands
    commands += [["cluster", verb] for verb in ("start", "stop", "status")]
    commands += [
        ["dfs", name] for name in re.findall(r"\t\[(-(?!help|usage)\w+) ", run(HOWDAH, "dfs", "-usage").text)
    ]
    for command in commands:
        assert command[-1] in run(HOWDAH, *command, "--help", env={"HOME": str(tmp_path)}).text
    assert list(tmp_path.iterdir()) == []


def test_the_version() -> None:
    assert re.fullmatch(r"Howdah \d+\.\d+\.\d+\n", run(HOWDAH, "--version").text)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a command"),
        (["dsf"], 'unknown command "dsf"'),
        (["--confg"], 'unknown option "--confg"'),
        (["--config"], "needs a value"),
        (["--config", "conf", "--local", "dfs"], "not both"),
        (["--local", "datanode"], "no daemons"),
        (["namenode", "format"], 'unexpected argument "format"'),
        (["example"], "secondarysort"),
        (["example", "../../../bin/howdah"], "unknown example"),
        (["cluster", "restart"], "start, stop or status"),
        (["cluster", "start", "--datanodes", "0"], "from 1 to"),
        (["cluster", "start", "--port", "70000"], "from 0 to 65535"),
    ],
)
def test_a_wrong_command_line_is_explained(arguments: list[str], cause: str, tmp_path: Path) -> None:
    result = run(HOWDAH, *arguments, env={"HOME": str(tmp_path)}, check=False)
    assert (result.status, result.text) == (2, "")
    assert cause in result.stderr
    assert "Usage:" in result.stderr
