# Functions for a `prepare.sh`, which fills `root`. What they download is kept in `downloads`.

# Prints the directory into which a package is unpacked. `apt_options` may choose another architecture.
unpack() {
    unpacked=downloads/$1${apt_options:+.foreign}
    if [ ! -d "$unpacked" ]; then
        apt-get ${apt_options-} download "$1" >&2
        dpkg -x "$1"_*.deb "$unpacked.partial"
        mv "$unpacked.partial" "$unpacked"
    fi
    echo "$unpacked"
}

# Lists a module after those that it needs. One that is built in has no file.
add_module() (
    file=$(find "$kernel/" -name "$(echo "$1" | tr '_-' '??').ko*" | head -n 1)
    [ -n "$file" ] && [ ! -e "$guest/modules/$1" ] || exit 0
    xz -dcf "$file" >"$guest/modules/$1"
    for needed in $(strings "$guest/modules/$1" | sed -n 's/^depends=//p' | tr ',' ' '); do add_module "$needed"; done
    echo "$1" >>"$guest/modules/order"
)

# Makes the directory $1, with the kernel that the package $2 depends on, an initramfs and three disks.
make_guest() {
    guest=$1
    kernel=$(unpack "$(apt-cache ${apt_options-} depends "$2" | awk '/Depends: linux-image/ { print $2; exit }')")
    mkdir -p "$guest/modules"
    cp "$kernel"/boot/vmlinuz-* "$guest/kernel"
    for module in virtio_pci virtio_blk crc32c_generic ext4 lzo-rle zram; do add_module $module; done
    cat init.sh scenarios.sh >root/init
    chmod +x root/init
    # The kernel unpacks one archive after another.
    { (cd root && find . | archive) && (cd "$guest" && find modules | archive); } >"$guest/initramfs"
    truncate -s 256M "$guest/files.disk" "$guest/swap.disk" "$guest/results.disk"
}

archive() { cpio --quiet -o -H newc -R 0:0; }
