"""When low-occupancy proposes launch bounds, and when --fix may write them."""

import harness

# It takes a few registers more than the 64 that half an H100's SM allows, and can do without them.
KERNEL = """\
__global__ void {bounds}multiply(float* data, int steps) {{
  float sums[48] = {{}};
  for (int step = 0; step < steps; ++step) {{
#pragma unroll
    for (int k = 0; k < 48; ++k) sums[k] += data[step * 64 + k / 6] * data[step * 32 + threadIdx.x + k % 6];
  }}
#pragma unroll
  for (int k = 0; k < 48; ++k) data[k * 1024 + threadIdx.x] = sums[k];
}}
"""
MAIN = """\
int main(int argc, char**) {{
  float* result;
  cudaMalloc(&result, 1 << 30);
  multiply<<<4096, 256>>>(result, 100);
  {more}
}}
"""


@harness.needs("nvcc")
class LaunchBounds(harness.ScratchTest):
    def fixed(self, source):
        path = self.write("a.cu", source)
        self.kernlint("check", "a.cu", "--device", "h100", "--fix")
        return path.read_text()

    def proved(self):
        findings = self.report("a.cu", "--device", "h100", "--verify-fixes")["findings"]
        return [fix for finding in findings if finding["rule"] == "low-occupancy" for fix in finding["fixes"]]

    def test_new_bounds_cover_the_largest_launch(self):
        source = KERNEL.format(bounds="") + MAIN.format(more="multiply<<<1, 512>>>(result, 1);")
        self.assertIn("__launch_bounds__(512, 2)", self.fixed(source))
        self.assertEqual(self.proved(), [])

    def test_a_count_of_blocks_is_added_to_the_authors_expression(self):
        source = KERNEL.format(bounds="__launch_bounds__(2 * 128) ") + MAIN.format(more="")
        self.assertIn("__launch_bounds__(2 * 128, 4)", self.fixed(source))

    def test_bounds_that_a_launch_might_pass_are_only_advice(self):
        unknown_size = MAIN.format(more="multiply<<<4096, argc>>>(result, 1);")
        callable_from_elsewhere = "void run(float* result) { multiply<<<4096, 256>>>(result, 100); }\n"
        for host_code in (unknown_size, callable_from_elsewhere):
            source = KERNEL.format(bounds="") + host_code
            self.assertEqual(self.fixed(source), source)
            self.assertEqual([fix["safe"] for fix in self.proved()], [False])


if __name__ == "__main__":
    harness.main()
