#!/usr/bin/env bash
# The checks that need a GPU and take too long for every run: on_gpu.sh BUILD [CHECK]...
# They run under WARPCHECK_BACKEND, which may be gpu, the default, or trace.
set -uo pipefail
build=${1:?Usage: on_gpu.sh BUILD [ncu|spread|agreement|soak|shuffle|parallel|busy]...}
shift
selftest=("$build/tests/selftest/selftest" --gtest_brief=1)
export WARPCHECK_BACKEND=${WARPCHECK_BACKEND:-gpu}

# Compares trace with the other backends. The model must be of the same GPU.
compare_backends() (
  program=$build/tests/agreement/trace/trace_agreement
  folder=$(mktemp -d)
  trap 'rm -r "$folder"' EXIT
  of_gpu() { grep -rhoP "\"$1\": *\"?\K\w+" "$folder/gpu" | sort -u; }
  WARPCHECK_BACKEND=gpu "$program" save "$folder" &&
    WARPCHECK_BACKEND=trace "$program" save "$folder" &&
    WARPCHECK_BACKEND=model WARPCHECK_ARCH=$(of_gpu arch) WARPCHECK_SM_COUNT=$(of_gpu sm_count) \
      "$program" save "$folder" &&
    "$program" compare "$folder"
)

run_check() {
  case $1 in
    ncu)
      "$(dirname "$0")/../../tools/compare_with_ncu.py" "$build/ncu" \
        --run "$build/tests/selftest/run_workloads"
      ;;
    agreement) compare_backends ;;
    soak) "$build/tests/stress/soak" ;;
    spread) "$build/tests/stress/counter_spread" ;;
    shuffle) "${selftest[@]}" --gtest_shuffle --gtest_repeat=20 ;;
    parallel) ctest --test-dir "$build" -j8 -L selftest --output-on-failure | grep -vE 'Start +[0-9]|Passed' ;;
    busy)
      "$build/tests/stress/keep_busy" &
      local rival=$! status=0
      sleep 2
      "${selftest[@]}" || status=1
      kill "$rival" && return "$status"
      ;;
    *) echo "There is no check $1." && return 2 ;;
  esac
}

if (($# == 0)); then
  set -- soak shuffle parallel busy
  if [[ $WARPCHECK_BACKEND == trace ]]; then set -- agreement "$@"; else set -- ncu spread "$@"; fi
fi
failed=()
for check; do
  echo "== $check"
  run_check "$check" || failed+=("$check")
done
echo "Failed: ${failed[*]:-none}"
((${#failed[@]} == 0))
