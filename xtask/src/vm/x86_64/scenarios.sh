as_nobody="/bin/setpriv --reuid 65534 --regid 65534 --clear-groups"

# Runs commands while heft traces what the options say.
trace_while() {
    heft record -o "/results/$1.heft" $2 >"/results/$1.log" 2>&1 &
    until [ -s "/results/$1.heft" ] || ! kill -0 $!; do sleep 0.1; done
    sh -c "$3" >/dev/null
    kill -TERM $!
    wait $!
    echo "status $?" >>"/results/$1.log"
}

record ebpf_kinds fault_kinds

echo 3 >/proc/sys/kernel/perf_event_paranoid
user=$as_nobody record paranoid fault_kinds
user=$as_nobody record paranoid_only --only faults fault_kinds
echo 2 >/proc/sys/kernel/perf_event_paranoid
user=$as_nobody record perf_kinds fault_kinds
user=$as_nobody record perf_all --all --duration 1s
user=

echo 64M >/sys/block/zram0/disksize
mkswap /dev/zram0 >/dev/null
mkswap /dev/vdb >/dev/null
# Without read-ahead, every page costs a major fault.
echo 0 >/proc/sys/vm/page-cluster
swap_with_both_sources() {
    record "ebpf_$1" --only faults swapper
    record "perf_$1" --only faults --fault-source perf swapper
}
# A device that is added later is used later, and takes the lowest free number.
swapon /dev/vdb && swap_with_both_sources disk
swapon /dev/zram0 && swap_with_both_sources disk_first
swapoff /dev/vdb && swap_with_both_sources zram
swapon /dev/vdb && swap_with_both_sources zram_first
swapoff /dev/vdb /dev/zram0

echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/small
echo 300M >/sys/fs/cgroup/small/memory.max
# A snapshot that is read among faults misses some of them, so the recorder is stopped while the last block is touched.
# Its buffer must hold all those faults meanwhile.
mkfifo /tmp/cue
heft record -o /results/out_of_memory.heft --max-depth 4 --buffer 32M \
    sh -c 'echo $$ >/sys/fs/cgroup/small/cgroup.procs; exec killed_on_cue' <>/tmp/cue >/results/out_of_memory.log 2>&1 &
has_still_snapshot() {
    heft explain rss /results/out_of_memory.heft --at end --format json 2>/dev/null |
        grep '"estimate":false' | grep -q '"bytes":67108864'
}
wait_until has_still_snapshot
kill -STOP $!
wait_until grep -q stopped /proc/$!/status
echo 300 >/tmp/cue
wait_until grep -q 'populated 0' /sys/fs/cgroup/small/cgroup.events
kill -CONT $!
wait $!
echo "status $?" >>/results/out_of_memory.log
record swapped sh -c 'swapon /dev/zram0; exec swapper stay'

mkdir -p /sys/fs/cgroup/service/worker
cp /bin/fault_kinds /disk/outsider
inside_and_out='./outsider; echo $$ >/sys/fs/cgroup/service/worker/cgroup.procs; fault_kinds'
for source in ebpf perf; do
    trace_while "${source}_cgroup" "--fault-source $source --cgroup service" "$inside_and_out"
    trace_while "${source}_everything" "--fault-source $source --all" "$inside_and_out"
done

# What the web app's record page sends for the whole system.
ip link set lo up
heft ui --no-open >/tmp/url 2>/dev/null &
until [ -s /tmp/url ]; do sleep 0.1; done
ask() { wget -q -O - --post-data "$2" "$(cat /tmp/url)api/$1"; }
ask record-start '{"target": "system", "command": "", "faults": true, "heap": false, "maxDepth": "64",
    "output": "/results/page_everything.heft", "bufferMegabytes": 64, "duration": ""}' >/dev/null
until [ -s /results/page_everything.heft ] || ask record-status {} | grep -q '"isRecording":false'; do sleep 0.5; done
./outsider >/dev/null
ask record-stop {} >/dev/null
while ask record-status {} | tee /results/page_everything.log | grep -q '"isRecording":true'; do sleep 0.5; done
kill $!

finish
