#!/bin/busybox sh
# The start of the guest's only program, which `scenarios.sh` ends.
# Each scenario leaves NAME.heft, and heft's output and status in NAME.log.

/bin/busybox mkdir -p /proc /sys /dev /tmp /disk /results /applets
/bin/busybox --install -s /applets
export PATH=/bin:/applets HOME=/tmp
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
mount -t cgroup2 none /sys/fs/cgroup
for module in $(cat /modules/order); do insmod "/modules/$module"; done
mke2fs /dev/vda >/dev/null
mount -t ext4 /dev/vda /disk
chmod 777 /disk /results /tmp
cd /disk

record() {
    name=$1
    shift
    echo "$name, at $(cut -d . -f 1 /proc/uptime) s"
    $user heft record -o "/results/$name.heft" "$@" >"/results/$name.log" 2>&1
    echo "status $?" >>"/results/$name.log"
}

# The limit only turns a hang into a failed check.
wait_until() {
    for _ in $(seq 300); do "$@" && return || sleep 0.2; done
    echo "gave up waiting until $*"
}

finish() {
    tar -cf /dev/vdc -C /results .
    sync
    poweroff -f
}

