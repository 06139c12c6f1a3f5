"""A small project with one finding, for the tests of the gate and its integrations."""

from harness import ScratchTest


def histogram(bins=32, preamble=""):
    return f"""{preamble}
namespace {{
__global__ void histogram(const int* keys, int* out, int n) {{
  int counts[{bins}] = {{}};
  for (int i = 0; i < n; ++i) ++counts[keys[i] & {bins - 1}];
  out[threadIdx.x] = counts[keys[threadIdx.x] & {bins - 1}];
}}
}}
cudaError_t run(const int* keys, int* out, int n) {{
  histogram<<<4096, 256>>>(keys, out, n);
  return cudaGetLastError();
}}
"""


class RepositoryTest(ScratchTest):
    def setUp(self):
        super().setUp()
        self.write("src/histogram.cu", histogram())
        self.write(".kernlint.yaml", "devices: [h100]\n")
        self.git("init", "-q")
        self.commit()

    def git(self, *arguments, **options):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
        return self.run_program("git", *identity, *arguments, **options)

    def commit(self, **options):
        self.git("add", "-A")
        return self.git("commit", "-qm", "Change", **options)
