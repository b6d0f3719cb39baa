# Makes packages/ from the heft on the path, the checkout at source/, and THIRD-PARTY.
set -euo pipefail
umask 022

version=$(heft --version | cut -d' ' -f2)
summary="Memory profiler for native Linux programs"
description="heft records the heap allocations and page faults of an unmodified C, C++ or
Rust program, and says where the memory went. It explains RSS, finds leaks and
waste, and fails a build on a regression."

# usage: stage ROOT ZSH-FOLDER
stage() {
    local usr=$PWD/$1/usr
    local manual=$usr/share/doc/heft
    install -Ds "$(command -v heft)" "$usr/bin/heft"
    DESTDIR=$PWD/$1 heft lib --install /usr

    # jemalloc's and gperftools' packages own these names in /usr/bin.
    rm "$usr"/bin/{jeprof,pprof}
    mkdir -p "$usr/libexec/heft"
    ln -s ../../bin/heft "$usr/libexec/heft/jeprof"
    ln -s ../../bin/heft "$usr/libexec/heft/pprof"

    heft man "$usr/share/man/man1"
    gzip -9n "$usr"/share/man/man1/*
    heft completions bash | install -Dm644 /dev/stdin "$usr/share/bash-completion/completions/heft"
    heft completions zsh | install -Dm644 /dev/stdin "$usr/share/zsh/$2/_heft"
    heft completions fish | install -Dm644 /dev/stdin "$usr/share/fish/vendor_completions.d/heft.fish"

    mkdir -p "$manual"
    cp -r --no-preserve=mode source/{README.md,ARCHITECTURE.md,LICENSE,docs,workloads} "$manual"
    cat source/crates/ui/bundle/NOTICE THIRD-PARTY >"$manual/THIRD-PARTY"
}

make_deb() {
    stage deb vendor-completions
    cp deb/usr/share/doc/heft/{LICENSE,copyright}
    # dpkg-shlibdeps works only in a source package.
    mkdir debian deb/DEBIAN
    echo "Source: heft" >debian/control
    local needs
    needs=$(dpkg-shlibdeps -O deb/usr/bin/heft deb/usr/lib/libheft.so)
    cat >deb/DEBIAN/control <<END
Package: heft
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The heft authors
Installed-Size: $(du -sk deb/usr | cut -f1)
Depends: ${needs#*=}
Suggests: graphviz, libc6-dbg
Section: devel
Priority: optional
Description: $summary
$(sed 's/^/ /' <<<"$description")
END
    echo "activate-noawait ldconfig" >deb/DEBIAN/triggers
    (cd deb && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
    dpkg-deb --root-owner-group -z3 --build deb packages
}

make_rpm() {
    stage rpm site-functions
    mv rpm/usr/{lib,lib64}
    sed -i '/^libdir=/s/lib$/lib64/' rpm/usr/lib64/pkgconfig/heft.pc
    cat >heft.spec <<END
Name: heft
Version: $version
Release: 1
Summary: $summary
License: MIT
Suggests: graphviz
# Only those who link to the library need it.
%global __requires_exclude pkg-config

%description
$description

%install
cp -a "$PWD/rpm/usr" "%{buildroot}"

%files
/usr/bin/heft
/usr/include/heft.h
/usr/lib64/libheft.so
/usr/lib64/pkgconfig/heft.pc
/usr/libexec/heft
/usr/share/bash-completion/completions/heft
/usr/share/fish/vendor_completions.d/heft.fish
/usr/share/zsh/site-functions/_heft
%doc /usr/share/doc/heft
%doc /usr/share/man/man1/*
END
    # The files are finished, and the package says nothing of the machine that made it.
    rpmbuild -bb heft.spec --define "_topdir $PWD/rpmbuild" --define "_dbpath $PWD/rpmbuild/db" \
        --define "_rpmdir $PWD/packages" --define "_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm" \
        --define "__os_install_post %{nil}" --define "debug_package %{nil}" --define "_build_id_links none" \
        --define "_buildhost localhost"
}

mkdir packages
make_deb
make_rpm
