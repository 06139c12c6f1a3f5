#!/usr/bin/env bash
# The step of action.yml: one run gives the annotations, the job's summary, and the SARIF and HTML reports.
set -euo pipefail

arguments=()

# Adds each line of the first argument that is not blank, after the other arguments.
add_lines() {
  local lines=$1 line
  shift
  while read -r line; do
    if [ -n "$line" ]; then arguments+=("$@" "$line"); fi
  done <<<"$lines"
}

program=${INPUT_KERNLINT:-$(command -v kernlint || echo "$GITHUB_ACTION_PATH/scripts/run")}
reports=$(mktemp -d "$RUNNER_TEMP/kernlint.XXXXXX")
declare -A files=([sarif]=kernlint.sarif [html]=kernlint.html [markdown]=kernlint.md)

for format in "${!files[@]}"; do arguments+=(--report "$format=$reports/${files[$format]}"); done
add_lines "${INPUT_PATHS:-}"
add_lines "${INPUT_BUILD_DIR:-}" -p
add_lines "${INPUT_DEVICES:-}" --device
add_lines "${INPUT_BASELINE:-}" --baseline
add_lines "${INPUT_FAIL_ON:-}" --fail-on
add_lines "${INPUT_ARGUMENTS:-}"

status=0
"$program" check --format github "${arguments[@]}" || status=$?

echo "status=$status" >>"$GITHUB_OUTPUT"
for format in "${!files[@]}"; do
  if [ -f "$reports/${files[$format]}" ]; then echo "$format=$reports/${files[$format]}" >>"$GITHUB_OUTPUT"; fi
done
if [ -f "$reports/kernlint.md" ]; then cat "$reports/kernlint.md" >>"$GITHUB_STEP_SUMMARY"; fi
exit "$status"
