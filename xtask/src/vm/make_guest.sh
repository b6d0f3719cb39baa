# Functions for a `prepare.sh`, which fills `root`. What they download is kept in `downloads`.

programs=$PWD/crates/heft/tests/programs

# Sets `apt_options`, so that apt has these further options and lists of its own. This machine's lists stay as they are.
use_own_apt() {
    mkdir -p apt/lists/partial
    touch apt/status
    apt_options="$* -o Acquire::Retries=3 -o Acquire::Languages=none -o Dir::Cache=$PWD/apt
        -o Dir::State::Lists=$PWD/apt/lists -o Dir::State::Status=$PWD/apt/status"
    apt-get $apt_options update -qq --error-on=any
}

# Prints the directory into which the newest version of a package is unpacked.
unpack() {
    file=$(apt-get ${apt_options-} download --print-uris "$1" | cut -d ' ' -f 2)
    unpacked=$PWD/downloads/${file:?there is no package $1}.unpacked
    if [ ! -d "$unpacked" ]; then
        rm -rf downloads/"$1"_*_"${file##*_}".unpacked*
        apt-get ${apt_options-} download "$1" >&2
        dpkg -x "$file" "$unpacked.partial"
        mv "$unpacked.partial" "$unpacked"
        rm "$file"
    fi
    echo "$unpacked"
}

# Prints the packages that $1 depends on, and whose names match the regular expression $2.
dependencies() { apt-cache ${apt_options-} depends "$1" | awk -v name="^$2" '$1 == "Depends:" && $2 ~ name { print $2 }'; }

# Copies the shared libraries that these files need into `root`.
copy_libraries() { cp --parents $(ldd "$@" 2>/dev/null | grep -o '[[:space:]]/\(usr/\)\?lib[^ :]*' | sort -u) root; }

# Makes $1 stand for the compiler command $2 in the builds that follow.
use_compiler() {
    mkdir -p compilers
    printf '#!/bin/sh\nexec %s -I%s "$@"\n' "$2" "$PWD/crates/preload/include" >"compilers/$1"
    chmod +x "compilers/$1"
    export PATH="$PWD/compilers:$PATH"
}

# Builds the awkward programs into root/cases, by the lines of `builds`.
build_cases() {
    mkdir -p root/cases
    programs=$programs xargs -d '\n' -n 1 -P "$(nproc)" sh -ec <builds
    find root/cases -type l -delete
}

# Lists a module after those that it needs. One that is built in has no file.
add_module() (
    file=$(find $kernel -name "$(echo "$1" | tr '_-' '??').ko*" | head -n 1)
    [ -n "$file" ] && [ ! -e "$guest/modules/$1" ] || exit 0
    xz -dcf "$file" >"$guest/modules/$1"
    for needed in $(strings "$guest/modules/$1" | sed -n 's/^depends=//p' | tr ',' ' '); do add_module "$needed"; done
    echo "$1" >>"$guest/modules/order"
)

# Makes the directory $1, with the kernel that the package $2 depends on, an initramfs and three disks.
make_guest() {
    guest=$1
    image=$(dependencies "$2" linux-image | head -n 1)
    # Newer kernels come in several packages.
    kernel=
    for package in $image $(dependencies "$image" 'linux-(binary|modules)'); do kernel="$kernel $(unpack "$package")"; done
    mkdir -p "$guest/modules"
    cp "$(find $kernel -type f -name 'vmlinuz*')" "$guest/kernel"
    for module in virtio_pci virtio_blk crc32c_generic ext4 lzo-rle zram; do add_module $module; done
    cat init.sh scenarios.sh >root/init
    chmod +x root/init
    # The kernel unpacks one archive after another.
    { (cd root && find . | archive) && (cd "$guest" && find modules | archive); } >"$guest/initramfs"
    truncate -s 256M "$guest/files.disk" "$guest/swap.disk" "$guest/results.disk"
}

archive() { cpio --quiet -o -H newc -R 0:0; }
