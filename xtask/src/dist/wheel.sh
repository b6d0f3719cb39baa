# Makes the wheel in TARGET/wheels, from the top of the checkout. SCRATCH has THIRD-PARTY.
# usage: wheel.sh PROFILE TARGET SCRATCH
set -euo pipefail
umask 022
profile=$1 target=$2 scratch=$3
glibc=2.28

tools=$target/wheel-tools
[ -x "$tools/bin/pip" ] || python3 -m venv --clear "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check maturin==1.17.2 ziglang==0.17.1 wheel==0.45.1
export PATH=$tools/bin:$PATH ZIG_GLOBAL_CACHE_DIR=$tools/cache ZIG_LOCAL_CACHE_DIR=$tools/cache

# zig links against the symbols of an older glibc. It gets only the last step, where `maturin --zig` would build
# everything again. So the libraries that heft puts into programs are the very ones that are tested.
cat >"$tools/linker" <<END
#!/bin/sh
exec maturin zig cc -- -target $(uname -m)-linux-gnu.$glibc "\$@"
END
chmod +x "$tools/linker"
maturin build --profile "$profile" --compatibility "manylinux_${glibc/./_}" --auditwheel check --out "$scratch/bare" \
    -- -C "linker=$tools/linker"

# maturin can add only files of the checkout.
wheel unpack --dest "$scratch/unpacked" "$scratch"/bare/*.whl >/dev/null
info=$(echo "$scratch"/unpacked/*/*.dist-info)
cat crates/ui/bundle/NOTICE "$scratch/THIRD-PARTY" >"$info/licenses/THIRD-PARTY"
# One of an earlier version would be mistaken for this one.
rm -rf "$target/wheels"
mkdir "$target/wheels"
wheel pack --dest-dir "$target/wheels" "$scratch"/unpacked/* >/dev/null
ls "$target"/wheels/*.whl
