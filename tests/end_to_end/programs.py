"""Small CUDA programs that several tests check."""

# Line 2 holds a variable in local memory, and line 6 a launch that is refused.
FLAWED = """__global__ void tally(const int* keys, int* out) {
  int counts[64] = {};
  for (int i = 0; i < 1000; ++i) counts[keys[i] & 63]++;
  out[threadIdx.x] = counts[keys[threadIdx.x] & 63];
}
void run(int* data) { tally<<<1024, 2048>>>(data, data); }
"""
FLAWED_FINDINGS = {("local-memory", 2), ("invalid-launch", 6)}

CLEAN = """__global__ void clear(float* data) { data[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
void run(float* data) { clear<<<4096, 256>>>(data); }
"""


def alarms(report):
    return {(f["rule"], f["line"]) for f in report["findings"] if f["severity"] != "note"}


def statuses(report):
    return {row["path"]: row["status"] for row in report["files"]}
