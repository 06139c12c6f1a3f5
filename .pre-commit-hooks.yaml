- id: kernlint
  name: kernlint
  description: Check the CUDA sources that a commit changes.
  entry: kernlint check
  language: system
  files: '\.cu$'
  require_serial: true

- id: kernlint-project
  name: kernlint (whole project)
  description: Check all CUDA sources when a source, a header or the settings change. The cache skips the rest.
  entry: kernlint check
  language: system
  files: '(\.(cu|cuh|h|hpp|inl)|(^|/)\.kernlint\.yaml)$'
  pass_filenames: false
