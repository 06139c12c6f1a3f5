# Copy this job into .gitlab-ci.yml. Its image needs CMake, the CUDA Toolkit and kernlint's package, and no GPU.
kernlint:
  variables:
    KERNLINT_CACHE_DIR: $CI_PROJECT_DIR/.cache/kernlint
  cache:
    key: kernlint
    paths: [.cache/kernlint]
    when: always
  script:
    - cmake -S . -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    - kernlint check -p build --baseline kernlint-baseline.json --fail-on warning
      --report gitlab=code-quality.json --report html=kernlint.html
  artifacts:
    when: always
    paths: [kernlint.html]
    reports:
      codequality: code-quality.json
