
{
    echo "Linux $(uname -r)"
    /usr/lib/x86_64-linux-gnu/libc.so.6 | head -n 1
    echo "expected glibc $(cat /etc/expected-glibc)"
} >/results/machine.log

as_nobody="/bin/setpriv --reuid 65534 --regid 65534 --clear-groups"

record ebpf_kinds fault_kinds
record ebpf_stacks --only faults hard_stacks
record ebpf_owners owners
echo 3 >/proc/sys/kernel/perf_event_paranoid
user=$as_nobody record paranoid --only faults true
# The advice at that level must be enough when it is followed.
with_capability() { $as_nobody --inh-caps "+$capability" --ambient-caps "+$capability" "$@"; }
for capability in perfmon sys_admin; do user=with_capability record "paranoid_$capability" --only faults true; done
# A container's root often has CAP_PERFMON and not CAP_SYS_ADMIN.
user="/bin/setpriv --bounding-set -sys_admin" record paranoid_container --only faults true
echo 2 >/proc/sys/kernel/perf_event_paranoid
user=$as_nobody record perf_kinds fault_kinds
user=

record pidfd_spawn --only heap pidfd_spawner
user="small_pages sandboxed" record ledger rss_gap 0
user=sandboxed record heirs heirs
user=

LD_PRELOAD=$(heft lib) HEAPPROFILE=/tmp/dump /cases/odd_frames/more/odd_frames >/results/dump.log 2>&1
cp /tmp/dump*.heap /results/dump.heft

# Attaches to a process with two threads, has it allocate, and detaches. NAME_program.log has the program's answers.
attach() {
    name=$1 answers=/results/$1_program.log
    mkfifo "/tmp/$name"
    $user obedient <"/tmp/$name" >"$answers" 2>&1 &
    program=$!
    exec 3>"/tmp/$name"
    wait_until grep -q ready "$answers"
    $user heft record -q -o "/results/$name.heft" --only heap -p $program >"/results/$name.log" 2>&1 3>&- &
    wait_until has_begun_or_ended
    printf '%s\n' allocate thread fork plugin >&3
    wait_until has_answered 4
    kill -TERM $! 2>/dev/null
    wait $!
    echo "status $?" >>"/results/$name.log"
    printf '%s\n' allocate 'direct?' >&3
    exec 3>&-
    wait $program
    echo "status $?" >>"$answers"
}
has_begun_or_ended() { [ -s "/results/$name.heft" ] || ! kill -0 $! 2>/dev/null; }
has_answered() { [ "$(grep -c ok "$answers")" = "$1" ]; }
cp /bin/plugin.so .
attach attached_by_root
user=$as_nobody attach attached_by_user

finish
