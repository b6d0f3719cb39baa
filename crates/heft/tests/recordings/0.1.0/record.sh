#!/bin/sh
# How these recordings were made, as root, with the release's heft as $1. They are never made again.
set -eu
here=$(dirname "$(realpath "$0")")
# The paths go into the recordings, and `read_file` needs a real disk.
mkdir -m 777 /var/tmp/v1
cp "$1" "$here/service.c" "$here/settling.c" "$here/../../../../../workloads/slow_leak.cpp" /var/tmp/v1
cd /var/tmp/v1
gcc -O2 -g -pthread -o service service.c
gcc -O2 -g -o settling settling.c
g++ -O1 -g -o slow_leak slow_leak.cpp
head -c 32K /dev/urandom >data
sync data

as_root="env -i XDG_CACHE_HOME=$PWD/cache"
as_nobody="setpriv --reuid 65534 --regid 65534 --clear-groups env -i XDG_CACHE_HOME=$PWD/user-cache"
$as_root ./heft record -q -o ebpf.heft ./service plain
$as_nobody ./heft record -q -o perf.heft ./service larger
$as_root ./heft record -q -o sampled.heft --only heap --sample=4K --seed 1 ./service plain
$as_root ./heft record -q -o faults.heft --only faults ./service plain
$as_root ./heft record -q -o killed.heft ./service killed || [ $? = 137 ]
$as_root ./heft record -q -o bounded.heft --max-size 64K ./service busy
$as_root ./heft record -q -o settling.heft --only heap ./settling
$as_root ./heft record -q -o slow_leak.heft --only heap ./slow_leak 3
cp ./*.heft "$here"
rm -r /var/tmp/v1
