"""Runs clang-tidy on the files that it has not passed before: tidy.py CACHE_FOLDER FILE...

A pass is remembered by the content of the source, of the project's headers that it includes, and of the
settings, so it holds for every checkout on the machine. Run from the root of a configured checkout.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Compiler warnings are for g++ to give; clang finds some in the standard library itself.
TIDY = ["clang-tidy-19", "-p", "build", "--quiet", "--extra-arg=-w"]
INCLUDE = re.compile(r'^(?:#include|import) ["<]([^">]+)', re.MULTILINE)
INCLUDE_FOLDERS = [Path(), Path("mapreduce/include")]


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    named = [Path(name.replace(".pb.h", ".proto")) for name in INCLUDE.findall(file.read_text())]
    return [folder / path for path in named for folder in INCLUDE_FOLDERS if (folder / path).is_file()]


def with_includes(source: Path) -> list[Path]:
    files = [source]
    for file in files:
        files.extend(path for path in dict.fromkeys(direct_includes(file)) if path not in files)
    return files


def compile_commands() -> dict[Path, str]:
    """Each source's command, less what differs between checkouts."""
    root = Path.cwd()
    entries = json.loads(Path("build/compile_commands.json").read_text())
    return {
        Path(entry["file"]).relative_to(root): entry["command"].replace(str(root), "").replace(" -Werror", "")
        for entry in entries
        if "/build/generated/" not in entry["file"]
    }


def sources_that_cover(files: list[Path], sources: list[Path]) -> list[Path]:
    """clang-tidy sees a header only through a source that includes it."""
    chosen = [file for file in files if file in sources]
    covered = {path for source in chosen for path in with_includes(source)}
    for header in files:
        if header not in covered:
            chosen += [source for source in sources if header in with_includes(source)][:1]
    return list(dict.fromkeys(chosen))


def generate_headers() -> None:
    targets = subprocess.check_output(["ninja", "-C", "build", "-t", "targets", "all"], text=True)
    headers = re.findall(r"^(generated/\S+\.pb\.h):", targets, re.MULTILINE)
    subprocess.run(["ninja", "-C", "build", *headers], check=True, stdout=subprocess.DEVNULL)


def main(cache: Path, files: list[Path]) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    commands = compile_commands()
    version = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()[0]
    settings = [version, TIDY, Path(".clang-tidy").read_text()]

    def record_of(source: Path) -> Path:
        inputs = [settings, commands[source], [path.read_text() for path in with_includes(source)]]
        return cache / hashlib.sha256(json.dumps(inputs).encode()).hexdigest()

    def check(source: Path) -> bool:
        record = record_of(source)
        result = subprocess.run([*TIDY, source], capture_output=True, text=True, check=False)
        if result.returncode == 0:
            record.touch()
        else:
            print(result.stdout + result.stderr, end="", flush=True)
        return result.returncode == 0

    due = [source for source in sources_that_cover(files, list(commands)) if not record_of(source).exists()]
    print(f"clang-tidy: {len(due)} files to check", file=sys.stderr)
    generate_headers()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 1 if False in list(pool.map(check, due)) else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
