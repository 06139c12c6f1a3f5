budgets:
  - kernels: "*"
    max-stack-bytes: 0
  - kernels: allowed_*
    max-stack-bytes: 128
  - kernels: tiled
    max-shared-bytes: 16384
  - kernels: "sized<2>"
    max-registers: 4
  - kernels: "*_blocks"
    min-occupancy: 75%
  - kernels: "{slow,quick}"
    max-seconds: 0.1
