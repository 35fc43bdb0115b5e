#!/usr/bin/env bash
# Runs experiments of tools/targets with the simulator behind a veth pair, and not on loopback.
# It needs root and iproute2. Usage: tools/veth.sh TARGETS NETCRAWL FLOOR EXPERIMENT...
set -euo pipefail
targets=$1 netcrawl=$(realpath "$2") floor=$3
shift 3
crawler=netcrawl-$$-crawler nodes=netcrawl-$$-nodes dir=$(mktemp -d)
trap 'ip netns del "$crawler"; ip netns del "$nodes"; rm -rf "$dir"' EXIT

# The simulator's nodes are in 127.1.0.0/16, and it listens only on the device called lo.
# So that range is routed like any other, and the nodes' end of the pair gets that name.
for ns in "$crawler" "$nodes"; do
	ip netns add "$ns"
	ip netns exec "$ns" sysctl -qw net.ipv4.conf.all.route_localnet=1 net.ipv4.conf.{all,default}.rp_filter=0
	ip -n "$ns" link set lo name loop up
	ip -n "$ns" addr del 127.0.0.1/8 dev loop
done
ip -n "$crawler" link add out up type veth peer name lo netns "$nodes"
ip -n "$crawler" addr add 10.9.1.1/24 dev out
ip -n "$nodes" addr add 10.9.1.2/24 dev lo
ip -n "$nodes" addr add 127.0.0.1/32 dev loop
ip -n "$nodes" link set lo up
ip -n "$nodes" route add local 127.1.0.0/16 dev lo
ip -n "$crawler" route add 127.1.0.0/16 via 10.9.1.2

cat >"$dir/netcrawl" <<END
#!/bin/sh
case " \$* " in *" simulate "*) exec ip netns exec $nodes "$netcrawl" "\$@" ;; esac
exec "$netcrawl" "\$@"
END
chmod +x "$dir/netcrawl"
ip netns exec "$crawler" "$targets" -netcrawl "$dir/netcrawl" -floor "$floor" "$@"
