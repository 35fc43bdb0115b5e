#!/usr/bin/env bash
# Times the commands that read files: reports on a million nodes, and the census.
# Usage: tools/files.sh NETCRAWL [NODES [PREFIX]]
set -euo pipefail
netcrawl=$1
dir=$(mktemp -d)

coproc simulator { exec "$netcrawl" -q simulate --port 0 --profile instant --nodes "${2:-1000000}"; }
# shellcheck disable=SC2154
pid=$simulator_PID
trap 'kill "$pid"; rm -rf "$dir"' EXIT
read -r bootstrap <&"${simulator[0]}"
"$netcrawl" -q crawl --summary --db "$dir/crawl.db" "$bootstrap" >/dev/null
"$netcrawl" -q simulate census --prefix "${3:-10.0.0.0/8}" >"$dir/census"

measure() {
	env time -f "%e s, %U + %S s of CPU, %M kB: ${*%%/*}" "$netcrawl" -q "$@" >/dev/null
}
for format in text json html graphml; do
	measure report --format "$format" "$dir/crawl.db"
done
for _ in 1 2 3; do
	measure census read "$dir/census"
	for format in table csv parquet; do
		measure census read --format "$format" "$dir/census"
	done
	measure census summary "$dir/census"
done
