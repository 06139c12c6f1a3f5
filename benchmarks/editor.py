#!/usr/bin/env python3
"""Time `kernlint lsp` from an edit to its diagnostic against `nvcc -c`, and watch its memory over many edits."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lsp_client import Client

KERNEL = """
__global__ void blur(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = -4; k <= 4; ++k) sum += in[min(max(i + k, 0), n - 1)];
  if (i < n) out[i] = sum / 9;
}
"""
SMALL = KERNEL + """
void run(const float* in, float* out, int n) {
  const int threads = THREADS;
  blur<<<(n + threads - 1) / threads, threads>>>(in, out, n);
}
"""
THRUST = """#include <thrust/device_vector.h>
#include <thrust/reduce.h>
""" + KERNEL + """
float run(const thrust::device_vector<float>& in) {
  const int n = in.size(), threads = THREADS;
  thrust::device_vector<float> out(n);
  blur<<<(n + threads - 1) / threads, threads>>>(in.data().get(), out.data().get(), n);
  return thrust::reduce(out.begin(), out.end());
}
"""


def nvcc_seconds(file: Path, runs: int) -> float:
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        subprocess.run(["nvcc", "-arch=sm_90", "-c", file, "-o", file.with_suffix(".o")], check=True)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def resident_mebibytes(client: Client) -> float:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{client.process.pid}/status").read_text())
    assert found is not None
    return int(found.group(1)) / 1024


def edit_seconds(client: Client, uri: str, program: str, number: int) -> float:
    """Each edit is a new text, and turns the launch from legal to illegal or back."""
    illegal = number % 2 == 0
    text = program.replace("THREADS", f"{2048 if illegal else 256} + 0 * {number}")
    began = time.perf_counter()
    client.change(uri, {"text": text})
    found = client.published(uri)
    seconds = time.perf_counter() - began
    if any(diagnostic["code"] == "invalid-launch" for diagnostic in found) != illegal:
        sys.exit(f"edit {number} got the wrong diagnostics: {found}")
    return seconds


def measure(kernlint: Path, file: Path, program: str, edits: int, nvcc_runs: int) -> None:
    file.write_text(program.replace("THREADS", "256"))
    compiling = nvcc_seconds(file, nvcc_runs)
    client = Client([kernlint, "lsp", "--no-cache", "--", "-arch=sm_90"], file.parent)
    client.initialize()
    began = time.perf_counter()
    client.open(file.as_uri(), file.read_text())
    client.compiled()
    opening = time.perf_counter() - began

    seconds, memory = [], []
    for number in range(edits):
        seconds.append(edit_seconds(client, file.as_uri(), program, number))
        memory.append(resident_mebibytes(client))
    client.stop()
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    samples = sorted({max(edits // 10, 1), edits // 2, edits})
    print(f"{file.name}: nvcc -c {compiling:.2f} s; open to figures with an empty cache {opening:.2f} s")
    print(f"  edit to diagnostic: median {median * 1000:.0f} ms ({median / compiling:.3f} of nvcc), ", end="")
    print(f"95th percentile {slow * 1000:.0f} ms ({slow / compiling:.3f})")
    print("  resident memory: " + ", ".join(f"{memory[n - 1]:.1f} MiB after {n} edits" for n in samples), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernlint", type=Path, default=Path("build/bin/kernlint"))
    parser.add_argument("--edits", type=int, default=500)
    parser.add_argument("--nvcc-runs", type=int, default=3)
    parser.add_argument("--only", choices=["small", "thrust"])
    options = parser.parse_args()
    if options.edits < 2 or options.nvcc_runs < 1:
        parser.error("it takes at least two edits and one run of nvcc")
    with tempfile.TemporaryDirectory() as scratch:
        for name, program in {"small": SMALL, "thrust": THRUST}.items():
            if options.only in (None, name):
                file = Path(scratch, f"{name}.cu").resolve()
                measure(options.kernlint.resolve(), file, program, options.edits, options.nvcc_runs)


if __name__ == "__main__":
    main()
