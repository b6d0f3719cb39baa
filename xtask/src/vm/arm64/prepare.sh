. ./make_guest.sh

use_own_apt -o APT::Architecture=arm64 -o APT::Architectures=arm64

mkdir -p root/bin root/lib root/etc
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
archive=$(unpack libjemalloc-dev)
mkdir archives
cp "$archive"/usr/lib/*/libjemalloc_pic.a archives
for library in root/lib/*malloc*.so.?; do ln -s "${library##*/}" "${library%.?}"; done

python=$(dependencies python3 'python3[.]')
for package in "$python-minimal" "lib$python-minimal"; do
    unpacked=$(unpack "$package")
    cp -r "$unpacked/usr" root
done
ln -s "/usr/bin/$python" root/bin/python3
for package in libexpat1 zlib1g; do
    unpacked=$(unpack $package)
    find "$unpacked" -name 'lib*.so.*' -exec cp -P {} root/lib ';'
done
cat >root/keep.py <<'END'
import threading
def on_main(): return b"x" * 3000000
def on_worker(): return b"x" * 5000000
threading.Thread(target=on_worker).start()
on_main()
END

# A CPU that signs no return addresses skips the instructions that sign.
flags="-mbranch-protection=standard -L$PWD/root/lib -L$PWD/archives"
use_compiler gcc "aarch64-linux-gnu-gcc $flags"
use_compiler g++ "aarch64-linux-gnu-g++ $flags"
use_compiler clang "$(command -v clang) --target=aarch64-linux-gnu $flags"
build_cases

gcc -O2 -g -o root/bin/fault_kinds fault_kinds.c
# Without eBPF, only so much of a stack is copied.
stacks="-O2 -g -w -pthread -DBUFFER=500 $programs/faults/hard_stacks.c"
gcc $stacks -fomit-frame-pointer -o root/bin/gcc_stacks
clang $stacks -fuse-ld=lld -o root/bin/clang_stacks

make_guest 4k-pages linux-image-cloud-arm64
make_guest 16k-pages linux-image-6.12-arm64-16k
