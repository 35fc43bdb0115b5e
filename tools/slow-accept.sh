#!/usr/bin/env bash
# Runs a command in a network namespace where one simulated node in 16 takes 5 s to accept.
# It needs root, iproute2 and nftables. Usage: tools/slow-accept.sh COMMAND...
set -euo pipefail
rules='
table ip slow {
	set dialled { type ipv4_addr . inet_service; flags dynamic; timeout 40s; }
	set held { type ipv4_addr . inet_service; flags dynamic; timeout 4500ms; }
	chain in {
		type filter hook input priority 0;
		ip daddr & 0.0.0.15 == 0.0.0.7 tcp flags syn / syn,ack jump hold
	}
	chain hold {
		ip daddr . tcp sport != @dialled add @dialled { ip daddr . tcp sport } add @held { ip daddr . tcp sport }
		ip daddr . tcp sport @held drop
	}
}'
# shellcheck disable=SC2016
exec unshare --net bash -ec 'ip link set lo up; nft "$0"; exec "$@"' "$rules" "$@"
