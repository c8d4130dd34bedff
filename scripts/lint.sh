#!/usr/bin/env bash
# Lints the given Go packages or, with none given, all Go, shell and Python in the tree.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=${XDG_CACHE_HOME:-$HOME/.cache}/terasweep-lint
export PATH=$tools/bin:$PATH
if ! { command -v golangci-lint && command -v ruff && command -v mypy; } >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "Install golangci-lint, ruff and mypy, or micromamba to fetch them." >&2
    exit 1
  fi
  micromamba create -q -y -p "$tools" -c conda-forge golangci-lint=2.12.2 ruff=0.16.9 mypy=2.3.0 >&2
fi

if (($#)); then
  exec golangci-lint run --allow-serial-runners "$@"
fi
go vet ./...
golangci-lint run --allow-serial-runners ./...
# The interpreter's test inputs are written as loosely as users write theirs.
git ls-files -z '*.sh' .ci/run ':!internal/script/testdata' | xargs -0 shellcheck -x
git ls-files -z '*.py' | xargs -0r ruff check
git ls-files -z '*.py' ':!*testdata/*' | xargs -0r mypy --explicit-package-bases --disallow-untyped-defs --ignore-missing-imports
