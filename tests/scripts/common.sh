# Sourced by the test scripts, which take the build folder. Each works in a folder of its own.
set -euo pipefail

build=$(readlink -f "$1")
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset GRAPHRUN_CACHE GRAPHRUN_PLUGIN_PATH

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# expect TEXT FILE
expect() {
    grep -qF -- "$1" "$2" || fail "no '$1' in $2: $(head -c 4000 "$2")"
}
