"""--fix keeps a program's meaning, its build and its gate, and edits only what is the project's own."""

import json
import os
import re
import shutil
from pathlib import Path

from harness import ScratchTest, main, needs

ROLLED = """__global__ void NAME(unsigned* data, int rounds) {
  unsigned ring[12] = {};
  while (rounds--) {
#pragma unroll 1
    for (int i = 0; i < 12; ++i) *data = ring[i] += *data * 3;
  }
}
"""
WEIGHTS = "struct Weights { int values[32]; int bias; };\n"
LOOK_UP = "__device__ __noinline__ int look_up(const Weights& weights, int i) { return weights.values[i]; }\n"


@needs("nvcc", "git", "g++")
class FixSafety(ScratchTest):
    def setUp(self):
        super().setUp()
        self.root = self.folder / "project"
        self.root.mkdir()
        self.run_program("git", "init", "-q", cwd=self.root)

    def lay_out(self, files, commands):
        self.files = {name: self.write(f"project/{name}", text).read_bytes() for name, text in files.items()}
        entries = [{"directory": str(self.root), "file": line.split()[-1], "command": line} for line in commands]
        self.write("project/build/compile_commands.json", json.dumps(entries))

    def fix(self, *arguments):
        return self.kernlint("check", "-p", "build", "--device", "h100", "--fix", *arguments, cwd=self.root)

    def edited(self):
        return {name for name, text in self.files.items() if (self.root / name).read_bytes() != text}

    def test_only_the_projects_own_files_are_edited_and_they_stay_as_they_were_saved(self):
        others = {
            "../vendor/outside.cuh": "lies outside the project",
            "build/made.cuh": "lies in a build folder",
            "ignored/local.cuh": "is ignored by Git",
            "submodule/theirs.cuh": "belongs to another checkout",
            "stamped.cuh": "is generated",
            "locked.cuh": "is read-only",
            "linked.cuh": "would be parted from its hard links",
        }
        files = {name: ROLLED.replace("NAME", f"k{number}") for number, name in enumerate(others)}
        files["stamped.cuh"] = "// Made from stamped.in. Do not edit.\n" + files["stamped.cuh"]
        files["third_party/first.cuh"] = "__device__ __noinline__ int first(int* v)\n"
        files["third_party/first.cuh"] += "{ return ++v[0] + v[1] + v[2] + v[3] + v[7]; }\n"
        source = "".join(f'#include "{name}"\n' for name in files) + ROLLED.replace("NAME", "own")
        source += "__global__ void escape(int* p) { int v[8] = {p[0], p[1]}; *p = first(v); }\n"
        files |= {"a.cu": source.replace("\n", "\r\n"), ".gitignore": "ignored/\n", "submodule/.git": "gitdir: none\n"}
        self.lay_out(files | {".kernlint.yaml": "exclude: [third_party/]\n"}, ["nvcc -arch=sm_90 -c a.cu"])
        (self.root / "locked.cuh").chmod(0o444)
        os.link(self.root / "linked.cuh", self.folder / "twin.cuh")
        own = self.root / "a.cu"
        own.chmod(0o750)
        if os.geteuid() == 0:
            os.chown(own, 1234, 5678)
        before = own.stat()

        messages = self.fix().stderr
        self.assertEqual(self.edited(), {"a.cu"})
        for name, reason in (others | {"first.cuh": "is excluded by the settings"}).items():
            self.assertIn(f"{os.path.basename(name)}' {reason}", messages)
        self.assertEqual(own.read_bytes(), self.files["a.cu"].replace(b"unroll 1", b"unroll"))
        after = own.stat()
        self.assertEqual((after.st_mode, after.st_uid, after.st_gid), (before.st_mode, before.st_uid, before.st_gid))

    def test_a_fix_that_selects_other_code_or_fails_the_gate_is_only_shown(self):
        source = WEIGHTS + LOOK_UP + """
inline __device__ __noinline__ int look_up(Weights& weights, int i) { return -weights.values[i]; }
__global__ void overloaded(Weights weights, int* out) { *out = look_up(weights, *out); }
__device__ int sign(char*) { return 1; }
__device__ int sign(const char*) { return -1; }
__global__ void table(int* out) { char vowels[] = "aeiouyAEIOUY"; *out = vowels[*out] * sign(vowels); }
__global__ void crowded(const float* in, float* out) {
  float held[56];
#pragma unroll 1
  for (int i = 0; i < 56; ++i) held[i] = in[i * 999 + threadIdx.x];
  __syncthreads();
#pragma unroll 1
  for (int i = 0; i < 56; ++i) out[i * 999 + threadIdx.x] = held[55 - i];
}
"""
        self.lay_out({"a.cu": source}, ["nvcc -arch=sm_90 -c a.cu"])
        findings = json.loads(self.fix("--format", "json").stdout)["findings"]
        self.assertEqual(self.edited(), set())
        self.assertEqual(
            {finding["subject"]: fix["proof"]["objection"] for finding in findings for fix in finding["fixes"]},
            {"weights": "binds-differently", "vowels": "binds-differently", "held": "fails-gate"},
        )

    def test_a_fix_that_may_be_slower_is_only_shown(self):
        source = WEIGHTS + LOOK_UP + """
__global__ void often(int* p) { const char few[] = "0123456789abcdef"; while (*p) *p += few[*p & 15]; }
__global__ void scattered(Weights weights, int* p) {
  for (int sum = look_up(weights, *p); sum > 0; sum -= weights.values[p[threadIdx.x]]) ++*p;
}
__global__ void lengthy(unsigned* p, int rounds) {
  unsigned ring[40] = {}, last = *p;
  while (rounds--) {
#pragma unroll 1
    for (int i = 0; i < 40; ++i) {
#pragma unroll
      for (int step = 0; step < 40; ++step) last = (last ^ last >> 15) * 77;
      *p = last = ring[i] += last;
    }
  }
}
"""
        self.lay_out({"a.cu": source}, ["nvcc -arch=sm_90 -c a.cu"])
        findings = json.loads(self.fix("--format", "json").stdout)["findings"]
        self.assertEqual(self.edited(), set())
        self.assertEqual(
            {(finding["subject"], fix["proof"]["objection"]) for finding in findings for fix in finding["fixes"]},
            {("few", None), ("weights", None), ("ring", None)},
        )

    def test_every_architecture_and_unit_that_reads_the_file_is_asked(self):
        kernel = "__global__ void NAME(Weights weights, int* out) {\n#if WHEN\n  ++weights.bias;\n#endif\n"
        kernel += "  *out = look_up(weights, *out);\n}\n"
        files = {
            "older.cuh": kernel.replace("NAME", "older").replace("WHEN", "__CUDA_ARCH__ == 750"),
            "shared.cuh": kernel.replace("NAME", "shared").replace("WHEN", "defined BIASED"),
            "a.cu": WEIGHTS + LOOK_UP + '#include "older.cuh"\n#include "shared.cuh"\n',
            "b.cu": WEIGHTS + LOOK_UP + '#define KERNELS "shared.cuh"\n#include KERNELS\n',
        }
        both = "-gencode arch=compute_75,code=sm_75 -gencode arch=compute_90,code=sm_90"
        self.lay_out(files, [f"nvcc {both} -c a.cu", "nvcc -arch=sm_90 -DBIASED -c b.cu"])
        messages = self.fix("a.cu").stderr
        self.assertEqual(self.edited(), set())
        self.assertRegex(messages, r"older.cuh:1: did not .*'a.cu'")
        self.assertRegex(messages, r"shared.cuh:1: did not .*'b.cu'")

    def test_of_several_units_in_the_way_the_first_is_named_with_any_number_of_threads(self):
        names = [f"unit{number}.cu" for number in range(4)]
        # The larger files start first.
        files = {name: f'#include "ring.cuh"\n{"// padding " * 50 * number}\n' for number, name in enumerate(names)}
        for name in names[1:]:
            files[name] += "#error not here\n"
        self.lay_out(files | {"ring.cuh": "static " + ROLLED}, [f"nvcc -arch=sm_90 -c {name}" for name in names])
        for threads in ("1", "4"):
            self.assertIn("it cannot be tried on 'unit1.cu'", self.fix("unit0.cu", "-j", threads).stderr)
            self.assertEqual(self.edited(), set())

    def test_the_host_compiler_is_asked_too(self):
        files = {
            "guarded.h": """#include <math.h>
BOTH inline float decay(const float* in, int rounds) {
  float ring[64] = {}, last = 0;
  while (rounds--) {
    for (int i = 0; i < 64; ++i) last = ring[i] = logf(ring[i] + in[i]) / (last + 3);
  }
  return last;
}
""",
            "written.h": """BOTH inline char vowel(int i) {
  char vowels[] = "aeiouyAEIOUY";
#ifndef __CUDACC__
  vowels[0] = '4';
#endif
  return vowels[i];
}
""",
            "host.cpp": '#define BOTH\n#include "guarded.h"\n#include "written.h"\n',
            "a.cu": '#define BOTH __host__ __device__\n#include "guarded.h"\n#include "written.h"\n'
            "__global__ void one(float* p, int n) { *p = decay(p, n); }\n"
            "__global__ void two(char* p) { *p = vowel(*p); }\n",
            ".kernlint.yaml": "rules:\n  low-occupancy: off\n  resource-regression:\n    occupancy: 100%\n",
        }
        host = "g++ -Wall -Werror -fsyntax-only -c host.cpp"
        self.lay_out(files, ["nvcc -arch=sm_90 -c a.cu", host.replace(" -fsyntax-only", "")])
        self.assertIn("'host.cpp' would no longer build", self.fix().stderr)
        self.assertEqual(self.edited(), {"guarded.h"})
        self.run_program(*host.split(), cwd=self.root)

    def test_what_the_toolkits_headers_warn_of_is_not_held_against_a_fix(self):
        toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
        headers = next(toolkit.glob("targets/*/include"), toolkit / "include")
        includes = "#if __has_include(<cuda_fp4.h>)\n#include <cuda_fp4.h>\n#endif\n"
        self.lay_out({"a.cu": includes + ROLLED.replace("NAME", "stir")},
                     [f"nvcc -arch=sm_90 -isystem {headers} -Xcompiler=-Wall,-Wextra -c a.cu"])
        self.fix()
        self.assertEqual(self.edited(), {"a.cu"})

    def test_each_kind_of_fix_is_made_once_and_leaves_the_gate_green(self):
        source = WEIGHTS + LOOK_UP + """#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) abort(); } while (0)
__global__ void copied(Weights weights, int* out) { *out = look_up(weights, *out); }
__global__ void spell(char* text) {
  const char letters[] = "the quick brown fox jumps over a dog";
  text[threadIdx.x] = letters[text[threadIdx.x] & 31];
}
__global__ void downward(int* data) {
  int ring[12] = {};
  for (int round = 0; round < data[1]; ++round) {
    int left = 12;
#pragma unroll 1
    while (left--) *data = ring[left] += *data * 3;
  }
}
__global__ void stage(int* data) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = data[threadIdx.x];
}
void run(int* data, bool wanted) {
  MUST(cudaMemset(data, 0, 4));
  if (wanted)
    stage<<<4096, 128, 65536>>>(data);
  else
    MUST(cudaDeviceSynchronize());
  MUST(cudaGetLastError());
  downward<<<4096, 256>>>(data);  // last
}
"""
        self.lay_out({"a.cu": source}, ["nvcc -arch=sm_90 -c a.cu"])
        gate = ("check", "-p", "build", "--device", "h100", "--fail-on", "warning")
        self.kernlint(*gate, "--write-baseline", "baseline.json", cwd=self.root)
        self.assertEqual(len(re.findall("fixed:", self.fix().stderr)), 5)
        fixed = (self.root / "a.cu").read_text()
        for text in (
            "copied(const __grid_constant__ Weights",
            "  static const char letters[]",
            "#pragma unroll\n    while (left--)",
            "SharedMemorySize, 65536); stage<<<4096, 128, 65536>>>(data); }\n  else",
            "// last\n  MUST(cudaGetLastError());\n}",
        ):
            self.assertIn(text, fixed)
        self.assertEqual(self.fix().stderr, "")
        self.kernlint(*gate, "--baseline", "baseline.json", cwd=self.root)


if __name__ == "__main__":
    main()
