#!/usr/bin/env python3
"""Compare the processor time of `kernlint check` with that of `nvcc -c` on the same files, for one architecture."""

import argparse
import json
import re
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ARCHITECTURE_FLAG = re.compile(r"--?(gencode|generate-code|arch|gpu-architecture)(=|$)")


def processor_seconds(command: list[str], folder: Path | None = None) -> tuple[float, int]:
    """User and system time of the command and all that it waited for, and its exit status."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.returncode


def own_command(entry: dict[str, str]) -> list[str]:
    """A database's command, less its output and architectures."""
    words = iter(entry.get("arguments") or shlex.split(entry["command"]))
    kept = []
    for word in words:
        if word in ("-o", "-MF", "-MT") or ARCHITECTURE_FLAG.fullmatch(word):
            next(words)
        elif word != "-MD" and not ARCHITECTURE_FLAG.match(word):
            kept.append(word)
    return kept


def compile_commands(files: list[Path], build: Path | None) -> dict[Path, tuple[list[str], Path]]:
    if build is None:
        found = {}
        for file in files:
            # An annotated case names its own flags.
            own = re.search(r"^// args:.* -- (.*)$", file.read_text(errors="replace"), re.MULTILINE)
            found[file] = (["nvcc", "-c", str(file), *(own.group(1).split() if own else [])], Path.cwd())
        return found
    entries = json.loads((build / "compile_commands.json").read_text())
    by_file = {Path(entry["directory"], entry["file"]).resolve(): entry for entry in entries}
    return {file: (own_command(by_file[file]), Path(by_file[file]["directory"])) for file in files}


def host_entries(build: Path | None) -> list[dict[str, object]]:
    """A database's other files, in which kernlint looks for callers."""
    entries = json.loads((build / "compile_commands.json").read_text()) if build else []
    return [entry for entry in entries if not entry["file"].endswith(".cu")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="files, or folders of .cu files")
    parser.add_argument("-p", dest="build", type=Path, help="the folder that holds compile_commands.json")
    parser.add_argument("--flags", default="", help="further flags for both, as one string")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--device", help="a GPU of that architecture, to check for")
    parser.add_argument("--size", help="NAME=VALUE, for one more run with the cache filled")
    parser.add_argument("--kernlint", default="build/bin/kernlint")
    options = parser.parse_args()
    files = sorted(f.resolve() for path in options.paths for f in (path.rglob("*.cu") if path.is_dir() else [path]))
    flags = [*shlex.split(options.flags), f"-arch={options.arch}"]

    with tempfile.TemporaryDirectory() as scratch:
        compiling = 0.0
        database = []
        for file, (command, folder) in compile_commands(files, options.build).items():
            seconds, status = processor_seconds([*command, *flags, "-o", f"{scratch}/out.o"], folder)
            if status == 0:
                compiling += seconds
                database.append({"file": str(file), "directory": str(folder), "arguments": command + flags})
            else:
                print(f"left out, as nvcc rejects it: {file}", file=sys.stderr)
        if not database:
            parser.error("nvcc accepted no file")
        Path(scratch, "compile_commands.json").write_text(json.dumps(database + host_entries(options.build)))

        print(f"nvcc -c on {len(database)} files: {compiling:.1f} s")
        check = [options.kernlint, "check", "-p", scratch, "--cache-dir", scratch]
        check += ["--device", options.device] if options.device else []
        runs = {"empty cache": check, "nothing changed": check}
        if options.size:
            runs["another size"] = [*check, "--size", options.size]
        for run, command in runs.items():
            seconds, status = processor_seconds(command)
            if status not in (0, 1):
                parser.error(f"kernlint could not analyse every file (exit status {status})")
            print(f"kernlint, {run}: {seconds:.2f} s, {seconds / compiling:.3f} of nvcc")
    return 0


if __name__ == "__main__":
    sys.exit(main())
