. ./make_guest.sh

mkdir -p root/bin
cp "$(command -v busybox)" "$(command -v setpriv)" root/bin
strip -o root/bin/heft "$(command -v heft)"
for program in fault_kinds swapper killed_at_peak; do cc -O2 -g -o root/bin/$program $program.c; done
cp --parents $(ldd root/bin/* 2>/dev/null | grep -o '/[^ :]*\.so[^ :]*' | sort -u) root
make_guest guest linux-image-amd64
