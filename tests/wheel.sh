#!/usr/bin/env bash
# Builds the sdist, and from it a manylinux wheel in wheelhouse/ for the given Python. Then uses that with no C compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$1" -m venv "$work/venv"
"$work/venv/bin/pip" install -q build
"$work/venv/bin/python" -m build --outdir "$work/dist" . >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
auditwheel repair --wheel-dir "$work/repaired" "$work"/dist/*.whl
"$work/venv/bin/pip" install -q "$work"/repaired/*manylinux*.whl
mkdir -p wheelhouse
cp "$work"/dist/*.tar.gz "$work"/repaired/*.whl wheelhouse

for file in py.typed ir/handles.pyi runtime/libmlirc_runtime.a runtime/csrc/runtime.h; do
  test -f "$work"/venv/lib/*/site-packages/mlirc/$file
done
cp -r examples "$work"
cd "$work"
export MLIRC_CACHE_DIR="$work/cache"
PATH="$work/venv/bin" python examples/demo.py
PATH="$work/venv/bin" mlirc batch examples/demo.onnx -o objects
test -f objects/demo.o
