. ./make_guest.sh

# The testing suite comes from the mirror that this machine uses for its own.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror:?apt has no mirror of Debian} testing main" >testing.list
use_own_apt -o Dir::Etc::SourceList="$PWD/testing.list" -o Dir::Etc::SourceParts=-

libraries=usr/lib/x86_64-linux-gnu
for tree in root sysroot; do
    mkdir -p $tree/$libraries $tree/usr/lib64
    ln -s usr/lib usr/lib64 $tree
done
for package in libc6 libc6-dev linux-libc-dev; do cp -a "$(unpack $package)/usr" sysroot; done

# C is built against the new glibc, so that it calls the new versions of functions. Other headers are this machine's.
use_compiler gcc "$(command -v gcc) --sysroot=$PWD/sysroot -B$PWD/sysroot/$libraries -idirafter /usr/include \
    -L$PWD/sysroot/$libraries -L/$libraries -Wl,-rpath-link,$PWD/sysroot/$libraries:/$libraries"
build_cases

mkdir root/bin root/etc
cp "$(command -v busybox)" "$(command -v setpriv)" root/bin
ln -s busybox root/bin/sh
strip -o root/bin/heft "$(command -v heft)"
for source in fault_kinds.c rss_gap.c pidfd_spawner.c "$programs"/small_pages.c "$programs"/sandboxed.c \
    "$programs"/heirs.c "$programs"/faults/owners.c "$programs"/faults/hard_stacks.c; do
    gcc -O2 -g -w -pthread -I"$programs" -o "root/bin/$(basename "$source" .c)" "$source"
done
gcc -O2 -g -w -pthread -o root/bin/obedient "$programs/attach/obedient.c" second_thread.c
gcc -O2 -g -shared -fPIC -o root/bin/plugin.so "$programs/attach/plugin.c"

# The allocators stay this machine's, and then its glibc is replaced.
copy_libraries root/bin/* $(find root/cases -type f -perm -u+x)
for package in libc6 libgcc-s1 libstdc++6; do
    unpacked=$(unpack $package)
    cp -a --remove-destination "$unpacked/$libraries"/*.so* root/$libraries
done
ln -sf /$libraries/ld-linux-x86-64.so.2 root/usr/lib64
apt-cache $apt_options show --no-all-versions libc6 | sed -n 's/^Version: \([0-9.]*\).*/\1/p' >root/etc/expected-glibc

make_guest testing linux-image-amd64
