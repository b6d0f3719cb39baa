. ./make_guest.sh

mkdir -p root/bin
cp "$(command -v busybox)" "$(command -v setpriv)" root/bin
strip -o root/bin/heft "$(command -v heft)"
for source in fault_kinds.c swapper.c "$programs/killed_on_cue.c"; do
    cc -O2 -g -o "root/bin/$(basename "$source" .c)" "$source"
done
copy_libraries root/bin/*
make_guest stable linux-image-amd64
