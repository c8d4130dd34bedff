#!/usr/bin/env bash
# Copies bin/terasweep, with its man pages, completions, manual and licences, under the given prefix.
set -euo pipefail
umask 022
mkdir -p "$1"
prefix=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
doc=$prefix/share/doc/terasweep

# licences prints the licence of Go and of each module that is linked in.
licences() {
  local name folder found
  {
    echo "Go $(go env GOROOT)"
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/terasweep | sort -u
  } | while read -r name folder; do
    found=$(find "$folder/" -maxdepth 1 -type f -iregex '.*/\(licen[sc]e\|copying\|notice\|patents\)[^/]*' | sort)
    printf '\n==== %s ====\n\n' "$name"
    if [[ -n $found ]]; then
      xargs -d '\n' cat <<<"$found"
    else
      echo "It ships no licence file here; see THIRD_PARTY.md."
    fi
  done
}

install -D bin/terasweep "$prefix/bin/terasweep"
mkdir -p "$doc" "$prefix"/share/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
bin/terasweep completion bash >"$prefix/share/bash-completion/completions/terasweep"
bin/terasweep completion zsh >"$prefix/share/zsh/site-functions/_terasweep"
bin/terasweep completion fish >"$prefix/share/fish/vendor_completions.d/terasweep.fish"
bin/terasweep man "$prefix/share/man/man1"
cp -R LICENSE ./*.md docs "$doc/"
licences >"$doc/GO_LICENSES.txt"
