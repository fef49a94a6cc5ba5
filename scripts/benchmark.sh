#!/usr/bin/env bash
# Measures Skiff beside nginx, etcd and SQLite. --help lists the parts, and docs/performance.md has the method.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

PATH+=:/usr/sbin
for program in nginx etcd sqlite3 wrk taskset; do
	if ! command -v $program >/dev/null; then
		echo "benchmark.sh: there is no $program. On Debian: apt-get install nginx-light etcd-server sqlite3 wrk" >&2
		exit 1
	fi
done

# Builds a commit as bin/skiff-baseline, with that commit's own script, and leaves the checkout alone.
build_baseline() (
	commit=$(git -C "$root" rev-parse --verify --quiet "$1^{commit}") || {
		echo "benchmark.sh: there is no commit $1" >&2
		exit 1
	}
	source=$(mktemp -d)
	trap 'rm -rf "$source"' EXIT
	git -C "$root" archive "$commit" | tar -x -C "$source"
	"$source/scripts/compile.sh"
	mv "$source/bin/skiff" "$root/bin/skiff-baseline"
)

"$root/scripts/compile.sh"
if [[ ${1-} == compare && $# -gt 1 && $2 != -* ]]; then
	build_baseline "$2"
	set -- compare --baseline "$root/bin/skiff-baseline" "${@:3}"
fi
go build -C "$root" -o bin/benchmark ./cmd/benchmark
unset "${!SKIFF_@}" # The nodes are to have default settings.
exec "$root/bin/benchmark" --binary "$root/bin/skiff" "$@"
