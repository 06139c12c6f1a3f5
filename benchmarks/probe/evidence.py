"""What the two halves of the probe's benchmark share."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SCENARIOS = ["graph", "driver", "killed", "quits", "forks", "resets", "faults", "blocks", "memory", "shapes",
             "counted", "hurries"]

Record = dict[str, str]


def launch_cases() -> list[Path]:
    return [case for case in sorted((ROOT / "tests/cases/launch").glob("*.cu")) if "int main(" in case.read_text()]


def run(*command: str | Path, timeout: int = 120, cwd: Path = ROOT) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=timeout, cwd=cwd)


def records(profile: Path, kind: str) -> list[Record]:
    """The records of one kind; of those with the same section and id, the last."""
    found = {}
    for line in profile.read_text().splitlines():
        if line.startswith(kind + " ") and line.endswith(" ;"):
            record = {name: unquote(value) for name, value in (word.split("=", 1) for word in line.split()[1:-1])}
            found[record["in"], record["id"]] = record
    return list(found.values())


def total(profile: Path, field: str) -> int:
    return sum(int(launch.get(field, 0)) for launch in records(profile, "launch"))


class Claims:
    """Prints each claim with its figures, and remembers whether all held."""

    def __init__(self) -> None:
        self.failures = 0

    def check(self, holds: bool, text: str) -> None:
        self.failures += not holds
        print("ok    " if holds else "FAILED", text, flush=True)

    def exit(self) -> None:
        sys.exit(1 if self.failures else 0)
