#!/usr/bin/env bash
# Runs one experiment on this machine: three nodes, a dataset and the load client. docs/experiment.md is the guide.
set -euo pipefail

usage() {
	cat <<'TEXT'
usage: scripts/run-local.sh [WORKLOAD] [options] [-- flags of skiff serve]

WORKLOAD is debug (the default), medium, stress, or the path of a workload file.

  --duration TIME     run the client this long, such as 30s, whatever the workload's count
  --kill WHO@SECONDS  kill -9 the leader, a follower, or node1 to node3, that long into the run;
                      may be repeated, and makes the client fail over
  --threads N         requests under way at once (64)
  --rate N            requests a second (flat out)
  --no-event-logs     leave the event logs off, which makes the nodes faster
  --logs DIR          where the logs go (logs/ in the checkout)
  --data DIR          keep the nodes' data there, and load the dataset only once (a temporary folder)
  --port-offset N     added to every port (8001-8003, 8081-8083, 7421-7423)
TEXT
}

die() {
	echo "run-local.sh: $*" >&2
	exit 1
}

root=$(cd "$(dirname "$0")/.." && pwd)
skiff=$root/bin/skiff
workload='' logs=$root/logs data='' port_offset=0 event_logs=true
kills=() bench_flags=() serve_flags=() pids=() killers=() client=''

read_arguments() {
	while (($#)); do
		case $1 in
		--help | -h) usage && exit ;;
		--) shift && serve_flags=("$@") && break ;;
		--no-event-logs) event_logs=false ;;
		--*=*) set -- "" "${1%%=*}" "${1#*=}" "${@:2}" ;;
		--duration | --kill | --threads | --rate | --logs | --data | --port-offset)
			(($# > 1)) || die "$1 needs a value"
			read_option "$1" "$2" && shift
			;;
		-*) die "unknown option $1; see --help" ;;
		*)
			[[ -z $workload ]] || die "name one workload, not both $workload and $1"
			workload=$1
			;;
		esac
		shift
	done
	workload=${workload:-debug}
	[[ -f $workload ]] || workload=$root/configs/workloads/$workload
	[[ -f $workload ]] || die "there is no workload ${workload##*/}: name debug, medium, stress or a file"
}

read_option() {
	case $1 in
	--logs) logs=$2 ;;
	--data) data=$2 ;;
	--port-offset)
		[[ $2 =~ ^(0|[1-9][0-9]*)$ ]] || die "--port-offset $2: write a number"
		port_offset=$2
		;;
	--kill)
		[[ $2 =~ ^(leader|follower|node[123])@[0-9]+(\.[0-9]+)?s?$ ]] || die "--kill $2: write it like leader@10"
		kills+=("${2%s}") bench_flags+=(--failover)
		;;
	--duration) if [[ $2 =~ ^[0-9.]+$ ]]; then bench_flags+=("$1" "$2s"); else bench_flags+=("$1" "$2"); fi ;;
	*) bench_flags+=("$1" "$2") ;;
	esac
}

# address BASE NUMBER is a port of node NUMBER, and addresses BASE that port of all three.
address() { echo "127.0.0.1:$(($1 + $2 + port_offset))"; }
addresses() { echo "$(address "$1" 1),$(address "$1" 2),$(address "$1" 3)"; }

# shellcheck disable=SC2317 # The EXIT trap calls it.
stop_everything() {
	local status=$? pid
	trap - EXIT
	for pid in $client ${killers[@]+"${killers[@]}"} ${pids[@]+"${pids[@]}"}; do kill "$pid" 2>/dev/null || true; done
	wait 2>/dev/null
	rm -rf "$scratch"
	exit "$status"
}

start_nodes() {
	local n event_log=''
	[[ -s $data/secret ]] || (umask 077 && od -An -N32 -tx1 /dev/urandom | tr -d ' \n' >"$data/secret")
	[[ -s $data/admin.key ]] || (umask 077 && od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$data/admin.key")
	unset SKIFF_SECRET SKIFF_ADMIN_KEY SKIFF_KEY SKIFF_KEY_FILE
	SKIFF_SERVER=$(addresses 8080)
	export SKIFF_SECRET_FILE=$data/secret SKIFF_ADMIN_KEY_FILE=$data/admin.key SKIFF_SERVER

	for n in 1 2 3; do
		if $event_logs; then event_log=$logs/server-$n.log; fi
		"$skiff" serve --id "node$n" --data "$data/node$n" --event-log "$event_log" \
			--listen "$(address 8080 $n)" --plain-listen "$(address 8000 $n)" --peer-listen "$(address 7420 $n)" \
			--join "$(addresses 7420)" --bootstrap-expect 3 --drain 0s ${serve_flags[@]+"${serve_flags[@]}"} 2>"$logs/node-$n.stderr" &
		pids[n]=$!
	done
	for _ in {1..60}; do
		for n in 1 2 3; do
			kill -0 "${pids[n]}" 2>/dev/null || die "node$n could not start: $(tail -n 1 "$logs/node-$n.stderr")"
		done
		if "$skiff" cluster status --wait --timeout 1s 2>/dev/null; then return; fi
	done
	die "the nodes did not become ready; see $logs/node-1.stderr"
}

load_dataset() {
	if ((records > $(cat "$data/node1/records" 2>/dev/null || echo 0))); then
		echo "Loading $records records."
		"$skiff" dataset --records "$records" | "$skiff" import - --rejects "$logs/dataset.rejects.csv"
		"$skiff" cluster status --wait >/dev/null
		echo "$records" >"$data/node1/records"
	fi
}

# kill_later WHO SECONDS ends, sleep and all, if the run ends first.
kill_later() {
	local victim=$1 sleeper
	sleep "$2" &
	sleeper=$!
	trap 'kill $sleeper 2>/dev/null; echo "The run ended before $1@$2; pass a longer --duration." >&2; exit 1' TERM
	trap 'kill $sleeper 2>/dev/null; exit 130' INT
	wait $sleeper
	if [[ $victim != node? ]]; then
		victim=$("$skiff" cluster status | awk -v role="$1" '$3 == role && $4 == "ready" && !found++ { print $1 }')
	fi
	[[ -n $victim ]] || die "there is no $1 to kill at $2 s"
	kill -9 "${pids[${victim#node}]}" 2>/dev/null || die "$victim is dead already at $2 s"
	echo "Killed $victim ($1) at $2 s." >&2
}

# The hit ratio is the share of the clients' lookups that some node's cache answered.
report_caches() {
	local n
	command -v curl >/dev/null || return 0
	for n in 1 2 3; do curl -s "http://$(address 8000 $n)/metrics" || true; done | awk '
		/^skiff_cache_hits_total/ { hits += $2 }
		/^skiff_cache_(hits|misses)_total\{asker="client"/ { lookups += $2 }
		/^skiff_cache_forwards_total/ { forwards += $2 }
		/^skiff_cache_fallbacks_total/ { fallbacks += $2 }
		END { if (lookups) printf "Caches: %.1f%% hits, %.1f%% forwarded, %.1f%% fell back.\n",
			100 * hits / lookups, 100 * forwards / lookups, 100 * fallbacks / lookups }'
}

read_arguments "$@"
"$root/scripts/compile.sh"
bench_flags+=(--workload "$workload" --servers "$(addresses 8000)")
records=$("$skiff" bench --print-records "${bench_flags[@]}")

scratch=$(mktemp -d)
trap stop_everything EXIT
trap 'exit 130' INT TERM
data=${data:-$scratch}
mkdir -p "$data" "$logs"
rm -f "$logs"/{client.log,client.svg,server-{1,2,3}.log,dataset.rejects.csv}

start_nodes
load_dataset
echo "Running ${workload##*/}."
for kill in ${kills[@]+"${kills[@]}"}; do
	kill_later "${kill%@*}" "${kill#*@}" &
	killers+=($!)
done
"$skiff" bench --log "$logs/client.log" --plot "$logs/client.svg" "${bench_flags[@]}" &
client=$! status=0
wait "$client" 2>/dev/null || status=$? # Quiet, because the shell would announce a killed node here.
for killer in ${killers[@]+"${killers[@]}"}; do
	kill "$killer" 2>/dev/null || true
	wait "$killer" 2>/dev/null || status=1
done
client='' killers=()
((${#kills[@]})) || report_caches
echo "The logs and the plot are in $logs."
exit "$status"
