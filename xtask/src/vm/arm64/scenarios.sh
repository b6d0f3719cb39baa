
{ grep -m 1 KernelPageSize /proc/self/smaps; grep -m 1 Features /proc/cpuinfo; } >/results/machine.log

as_nobody() { su nobody -c "PATH=$PATH; $*"; }
echo 2 >/proc/sys/kernel/perf_event_paranoid
user=as_nobody record perf_kinds --only faults fault_kinds
user=as_nobody record tagged_faults /cases/tagged_blocks/arm64/tagged_blocks
user=
record privileged --only faults --max-depth 2 fault_kinds
for program in gcc_stacks clang_stacks; do record $program --only faults --stack-sample 64K --buffer 64M $program; done

record python --only heap --python-objects python3 -S /keep.py

sleep 1000 &
record attached --only heap -p $!
kill $!

LD_PRELOAD=$(heft lib) HEAPPROFILE=/tmp/dump /cases/odd_frames/more/odd_frames >/results/dump.log 2>&1
cp /tmp/dump*.heap /results/dump.heft

finish
