# Makes `kernel`, `initramfs` and three disks. Debian's kernel is downloaded once, into `kernels`.

package=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
unpacked=kernels/$package
if [ ! -d "$unpacked" ]; then
    apt-get download "$package"
    dpkg -x "$package"_*.deb "$unpacked.partial"
    mv "$unpacked.partial" "$unpacked"
fi
cp "$unpacked"/boot/vmlinuz-* kernel

mkdir -p root/bin root/modules
cp "$(command -v busybox)" "$(command -v setpriv)" root/bin
strip -o root/bin/heft "$(command -v heft)"
for program in fault_kinds swapper killed_at_peak; do cc -O2 -g -o root/bin/$program $program.c; done
cp --parents $(ldd root/bin/* 2>/dev/null | grep -o '/[^ :]*\.so[^ :]*' | sort -u) root
install scenarios.sh root/init

# Lists a module after those that it needs. One that is built in has no file.
add_module() (
    file=$(find "$unpacked/" -name "$(echo "$1" | tr '_-' '??').ko*" | head -n 1)
    [ -n "$file" ] && [ ! -e "root/modules/$1" ] || exit 0
    xz -dcf "$file" >"root/modules/$1"
    for needed in $(strings "root/modules/$1" | sed -n 's/^depends=//p' | tr ',' ' '); do add_module "$needed"; done
    echo "$1" >>root/modules/order
)
for module in virtio_pci virtio_blk crc32c_generic ext4 lzo-rle zram; do add_module $module; done

(cd root && find . | cpio --quiet -o -H newc -R 0:0) >initramfs
truncate -s 256M files.disk swap.disk results.disk
