#!/usr/bin/env python3
"""Run clang-tidy on the given files, or on all that the build compiles, skipping those known to be clean."""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLEAN = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kernlint-build/tidy"
# The deep mode spends minutes inside the JSON and Clang libraries, whose findings are not shown.
SHALLOW_ANALYZER = ["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow,max-nodes=20000"]


def tool(name: str) -> str:
    return shutil.which(f"{name}-22") or name


def flags_of(command: str) -> list[str]:
    """The flags that decide what the code means; the precompiled header would hide a missing include."""
    words = iter(shlex.split(command))
    flags = []
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith(("-D", "-I", "-std=")) and word != "-DNDEBUG":
            flags.append(word)
    return flags


def fingerprint(file: Path, flags: list[str], version: bytes) -> str:
    """A digest of all that the result depends on, the same in every checkout."""
    listing = subprocess.run([tool("clang++"), "-MM", *flags, str(file)], capture_output=True, text=True, check=False)
    inputs = [Path(name) for name in shlex.split(listing.stdout.replace("\\\n", " "))[1:]]
    inputs += [file, Path(__file__), ROOT / ".clang-tidy", ROOT / "tests/.clang-tidy"]
    digest = hashlib.sha256(version + " ".join(flags).replace(str(ROOT), "").encode())
    for path in inputs:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def is_clean(file: Path, flags: list[str], version: bytes) -> bool:
    mark = CLEAN / fingerprint(file, flags, version)
    if mark.exists():
        return True
    command = [tool("clang-tidy"), "--quiet", str(file), "--", *flags, *SHALLOW_ANALYZER]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    mark.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    entries = json.loads((options.build / "compile_commands.json").read_text())
    flags = {Path(entry["file"]): flags_of(entry["command"]) for entry in entries}
    written_here = [file for file in flags if file.suffix == ".cpp" and options.build.resolve() not in file.parents]
    files = [file.resolve() for file in options.files] or written_here
    if unknown := [str(file) for file in files if file not in flags]:
        parser.error(f"the build does not compile {', '.join(unknown)}")

    CLEAN.mkdir(parents=True, exist_ok=True)
    version = subprocess.run([tool("clang-tidy"), "--version"], capture_output=True, check=True).stdout
    with ThreadPoolExecutor(options.jobs) as pool:
        clean = sum(pool.map(lambda file: is_clean(file, flags[file], version), files))
    print(f"clang-tidy: {clean} of {len(files)} files are clean")
    return 0 if clean == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
