#!/usr/bin/env bash
# Builds a copy of the Cython modules and of csrc/ with ASan and UBSan, and runs the tests on it. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH
copy=$PWD/build/sanitize
mkdir -p "$copy"
git ls-files -co --exclude-standard | xargs cp -u -p --parents -t "$copy"

# Only this interpreter loads ASan. LD_PRELOAD would also put it in the compilers and emulators that the tests start.
python -m venv --clear --copies --without-pip "$copy/venv"
for library in libstdc++.so.6 "$(readlink -f "$(cc -print-file-name=libasan.so)")"; do
  patchelf --add-needed "$library" "$copy/venv/bin/python"
done
python -c 'import site, sys; print(sys.argv[1], site.getsitepackages()[0], sep="\n")' "$copy" \
  >"$(echo "$copy"/venv/lib/*/site-packages)/paths.pth"

# CPython keeps memory to the end. Compiled code is checked for leaks by every test.
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:abort_on_error=1:quarantine_size_mb=32
export UBSAN_OPTIONS=print_stacktrace=1
(cd "$copy" && MLIRC_SANITIZE=1 venv/bin/python setup.py -q build_ext --inplace)
cp mlirc/runtime/libmlirc_runtime.a "$copy/mlirc/runtime" # what is linked with it runs without ASan
cd "$copy"
venv/bin/python -m pytest -q -n auto -m "not native" "$@"
