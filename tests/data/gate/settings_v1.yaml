version: 1
devices: [h100, RTX 4090]
watchdog: 2.5
rules:
  partial-warp: off
  resource-regression:
    severity: warning
    occupancy: 10%
include: src
exclude:
  - third_party/
  - "src/**/*_test.cu"
budgets:
  - kernels: "gemm*"
    max-registers: 128
    max-shared-bytes: 49152
    max-stack-bytes: 0
    max-spill-bytes: 16
    min-occupancy: 25%
    max-seconds: 0.5
