#!/usr/bin/env python3
"""Measure the probe on a GPU, and leave programs and profiles in a folder for analyse.py. It needs no LLVM."""

import argparse
import csv
import glob
import importlib.util
import shutil
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evidence import HERE, ROOT, SCENARIOS, Claims, launch_cases, records, run, total

OCCUPANCY_METRIC = "sm__warps_active.avg.pct_of_peak_sustained_active"
MILLION = 1_000_000
WARM_UP = 8000  # launches, as in launch_cost.cu


def find_tool(name: str, pattern: str) -> str | None:
    return shutil.which(name) or max(glob.glob(pattern), default=None)


def figures(output: str) -> dict[str, float]:
    line = next(line for line in output.splitlines() if line.startswith("microseconds="))
    return {name: float(value) for name, value in (word.split("=") for word in line.split())}


class Bench(Claims):
    def __init__(self, recorder: Path, folder: Path, rounds: int) -> None:
        super().__init__()
        self.recorder = recorder
        self.folder = folder
        self.rounds = rounds

    def compile(self, source: Path) -> None:
        neutral = f"-fdebug-prefix-map={ROOT}=/src/kernlint"
        driver = ["-lcuda"] if source.stem == "scenarios" else []
        done = run("nvcc", "-arch=native", "-O2", "-g", "-Xcompiler", neutral, source.relative_to(ROOT), *driver,
                   "-o", self.folder / source.stem, timeout=600)
        if done.returncode != 0:
            sys.exit(done.stderr)

    def profile(self, name: str) -> Path:
        return self.folder / f"{name}.profile"

    def recording(self, name: str, *options: str) -> list[str | Path]:
        return [self.recorder, "-o", self.profile(name), *options, "--"]

    def cost(self, prefix: list[str | Path], threads: int, launches: int, microseconds: int) -> dict[str, float]:
        return figures(run(*prefix, self.folder / "launch_cost", str(threads), str(launches), str(microseconds)).stdout)

    def counts(self) -> None:
        for threads in (1, 8):
            name = f"million_{threads}"
            bare = self.cost([], threads, MILLION // 100, 0)["megabytes"]
            added = self.cost(self.recording(name), threads, MILLION, 0)["megabytes"] - bare
            counted, timed = (total(self.profile(name), field) - WARM_UP for field in ("count", "timed"))
            self.check(counted == timed == MILLION, f"{threads} threads: {counted:,} counted, {timed:,} timed")
            self.check(added < 64, f"{threads} threads: the probe and CUPTI add {added:.1f} MB to {bare:.1f} MB")

    def median_costs(self, ways: dict[str, list[str | Path]], launches: int, microseconds: int) -> dict[str, float]:
        times: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(self.rounds):
            for name, prefix in ways.items():
                times[name].append(self.cost(prefix, 1, launches, microseconds)["microseconds"])
        print(f"       microseconds for each launch of {microseconds}-microsecond kernels: {times}")
        return {name: statistics.median(values) for name, values in times.items()}

    def costs(self) -> None:
        ways: dict[str, list[str | Path]] = {"bare": [], "probe": self.recording("cost")}
        nsys = find_tool("nsys", "/opt/nvidia/nsight-*/*/host/target-linux-x64/nsys")
        if nsys:
            ways["nsys"] = [nsys, "profile", "-t", "cuda", "-s", "none", "--cpuctxsw=none", "-f", "true", "-o",
                            self.folder / "nsys"]
        short = self.median_costs(ways, 100_000, 0)
        ratio = short["probe"] / short["nsys"] if nsys else None
        self.check(ratio is not None and ratio <= 1.1,
                   f"a launch costs {ratio:.2f} times its cost under Nsight Systems" if ratio else "nsys is missing")
        long = self.median_costs(ways, 20_000, 50)
        longer = {name: f"{time / long['bare'] - 1:.2%}" for name, time in long.items() if name != "bare"}
        self.check(long["probe"] <= long["bare"] * 1.01, f"50-microsecond kernels take longer by {longer}")

    def same_behaviour(self, name: str, command: list[str | Path], *options: str) -> None:
        bare, probed = run(*command), run(*self.recording(name, *options), *command)
        said = " / ".join(line.replace(f"{self.folder}/", "") for line in probed.stderr.splitlines())
        self.check((bare.stdout, bare.returncode) == (probed.stdout, probed.returncode),
                   f"{name} keeps its output {probed.stdout!r} and status {probed.returncode}: {said}")

    def scenarios(self) -> None:
        def record_one(name: str) -> None:
            self.same_behaviour(name, [self.folder / "scenarios", name])

        alone = ("faults", "blocks", "counted")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(record_one, [name for name in SCENARIOS if name not in alone]))
        record_one("faults")
        record_one("blocks")
        self.same_behaviour("counted", [self.folder / "scenarios", "counted"], "--counters")
        self.same_behaviour("counted_resets", [self.folder / "scenarios", "resets"], "--counters")

    def cases(self) -> None:
        def record_one(case: Path) -> None:
            run(*self.recording(case.stem), self.folder / case.stem)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(record_one, launch_cases()))

    def rules(self) -> None:
        run(*self.recording("slow"), self.folder / "slow")
        run(*self.recording("launch-failed"), self.folder / "launch-failed")
        run(*self.recording("achieved-occupancy", "--counters"), self.folder / "achieved-occupancy")

    def pytorch(self) -> None:
        if importlib.util.find_spec("torch") is None:
            self.check(False, "PyTorch is missing")
            return
        self.same_behaviour("torch", [sys.executable, HERE / "torch_steps.py"])
        replayed = [launch["count"] for launch in records(self.profile("torch"), "launch") if "graph" in launch]
        kernels, count = len(records(self.profile("torch"), "kernel")), total(self.profile("torch"), "count")
        self.check(replayed == ["7"] and count == total(self.profile("torch"), "timed"),
                   f"PyTorch: {count} launches of {kernels} kernels, and a graph replayed {replayed} times")

    def occupancy(self) -> None:
        program = self.folder / "limiters"
        run(*self.recording("limiters", "--counters"), program)
        ours = [int(launch.get("occupancy_ppm", 0)) / 1e4 for launch in records(self.profile("limiters"), "launch")]
        ncu = find_tool("ncu", "/opt/nvidia/nsight-compute/*/ncu")
        runs = []
        for _ in range(self.rounds if ncu else 0):
            output = run(str(ncu), "--csv", "--clock-control", "none", "--metrics", OCCUPANCY_METRIC, program).stdout
            runs.append([float(row[-1]) for row in csv.reader(output.splitlines()) if OCCUPANCY_METRIC in row])
        self.check(len(ours) == 4 and {len(each) for each in runs} == {4}, "the probe and ncu each measured 4 launches")
        for mine, theirs in zip(ours, zip(*runs)):
            near = abs(mine - statistics.median(theirs)) <= 5 or min(theirs) <= mine <= max(theirs)
            self.check(near, f"achieved occupancy {mine:.2f}%, and by ncu {theirs}")


def main() -> None:
    parts = ["scenarios", "cases", "rules", "pytorch", "occupancy", "counts", "costs"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recorder", type=Path, help="the built kernlint-record")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=3, help="runs of each timing")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.recorder.resolve(), options.folder.resolve(), options.rounds)
    with ThreadPoolExecutor() as pool:
        sources = [*HERE.glob("*.cu"), *launch_cases(), ROOT / "tests/cases/occupancy/limiters.cu",
                   ROOT / "tests/rules/launch-failed.cu", ROOT / "tests/rules/achieved-occupancy.cu"]
        list(pool.map(bench.compile, sources))
    for part in options.parts:
        getattr(bench, part)()
    bench.exit()


if __name__ == "__main__":
    main()
