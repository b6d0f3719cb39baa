. ./make_guest.sh

# apt keeps arm64's lists apart, so that this machine's own stay as they are.
apt=$PWD/apt
mkdir -p apt/lists/partial
touch apt/status
apt_options="-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Retries=3 -o Dir::Cache=$apt
    -o Dir::State::Lists=$apt/lists -o Dir::State::Status=$apt/status"
apt-get $apt_options update -qq

mkdir -p root/bin root/lib root/etc root/cases compilers
busybox=$(unpack busybox-static)
cp "$busybox/bin/busybox" root/bin
ln -s busybox root/bin/sh
echo nobody:x:65534:65534::/tmp:/bin/sh >root/etc/passwd
aarch64-linux-gnu-strip -o root/bin/heft heft.arm64
for library in ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libgcc_s.so.1 libstdc++.so.6 libatomic.so.1; do
    cp "$(aarch64-linux-gnu-gcc -print-file-name=$library)" root/lib
done
for package in libjemalloc2 libtcmalloc-minimal4 libmimalloc2.0; do
    allocator=$(unpack $package)
    cp -P "$allocator"/usr/lib/*/lib*.so.* root/lib
done
for library in root/lib/*malloc*.so.?; do ln -s "${library##*/}" "${library%.?}"; done

# The tables' commands find these first. A CPU that signs nothing skips the instructions that sign.
compiler() {
    flags="-mbranch-protection=standard -L$PWD/root/lib -I$PWD/crates/preload/include"
    printf '#!/bin/sh\nexec %s %s "$@"\n' "$2" "$flags" >"compilers/$1"
    chmod +x "compilers/$1"
}
compiler gcc aarch64-linux-gnu-gcc
compiler g++ aarch64-linux-gnu-g++
compiler clang "$(command -v clang) --target=aarch64-linux-gnu"
export PATH="$PWD/compilers:$PATH" programs="$PWD/crates/heft/tests/programs"
xargs -d '\n' -n 1 -P "$(nproc)" sh -ec <builds
find root/cases -type l -delete

gcc -O2 -g -o root/bin/fault_kinds fault_kinds.c
# Without eBPF, only so much of a stack is copied.
stacks="-O2 -g -w -pthread -DBUFFER=500 $programs/faults/hard_stacks.c"
gcc $stacks -fomit-frame-pointer -o root/bin/gcc_stacks
clang $stacks -fuse-ld=lld -o root/bin/clang_stacks

make_guest 4k-pages linux-image-cloud-arm64
make_guest 16k-pages linux-image-6.12-arm64-16k
