# shellcheck shell=bash
# Stands in for a reader of the manual: it opens the page of a command that serves one, then presses Ctrl-C.
set -eu

terasweep() {
  if [[ ${1:-} != view && " $* " != *" --listen "* ]]; then
    command terasweep "$@"
    return
  fi
  local said server
  exec {said}< <(exec terasweep "$@" --listen 127.0.0.1:0 2>&1)
  server=$!
  while read -r -u "$said" line; do
    echo "$line" >&2
    if [[ $line =~ http://127\.0\.0\.1:[0-9]+/ ]]; then
      curl -fsS --noproxy '*' -o /dev/null "${BASH_REMATCH[0]}"
      kill "$server"
      wait "$server"
      return
    fi
  done
  return 1
}
