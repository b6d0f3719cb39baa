//! What a program never waits for. `cargo xtask bench stalls` measures the waits that are left.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;

use crate::support::{Folder, has, is_root, wait_until};

/// A folder with `many_libraries`, and its plug-in built with these flags.
fn with_plugin(flags: &str) -> Folder {
    let folder = Folder::with_workload("gcc -O2", "many_libraries.c");
    folder
        .run(&format!("gcc -O2 -g -DPLUGIN -shared -fPIC {flags} -o plugin.so $WORKLOADS/many_libraries.c"))
        .succeeds();
    folder
}

/// The recording goes to a pipe that is full, so the merge stands still from its first write until the program is done.
#[test]
fn programs_start_load_libraries_and_exit_while_no_record_is_read() {
    let folder = with_plugin("");
    folder
        .run("for name in brief heirs; do gcc -O2 -g -o $name $PROGRAMS/$name.c || exit; done; mkfifo pipe")
        .succeeds();
    let mut filler =
        OpenOptions::new().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(folder.path("pipe")).unwrap();
    let filling: usize = std::iter::from_fn(|| filler.write(&[0; 4096]).ok()).sum();
    let script = "for i in 1 2 3; do cp brief copy$i; ./copy$i 1000; rm copy$i; done
        ./many_libraries copy 20; ./many_libraries load 20 4 >/dev/null; rm -r plugins plugin.so many_libraries
        ./heirs >child; rm heirs; touch done";
    let mut heft = folder.start(&format!("heft record -q -o pipe sh -c '{script}'"));
    wait_until("the program is done", || folder.path("done").exists());

    let (mut pipe, mut bytes) = (File::open(folder.path("pipe")).unwrap(), Vec::new());
    drop(filler);
    pipe.read_to_end(&mut bytes).unwrap();
    assert_eq!(heft.status(), Some(0));
    std::fs::write(folder.path("run.heft"), &bytes[filling..]).unwrap();
    let allocated = folder.table("--metric allocated");
    assert_eq!((allocated.own("keep"), allocated.own("start_plugin")), (3000, 20 * 64));
    // The pages of a process that had long gone when the merge came to it.
    assert_eq!(folder.table("--metric resident --at end --pid $(cat child)").own("childs_own"), 20 << 20);
}

#[test]
fn every_library_that_several_threads_load_is_named_though_its_file_goes() {
    for flags in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let folder = with_plugin(flags);
        folder.run("./many_libraries copy 300").succeeds();
        folder.record("sh -c './many_libraries load 300 8 && rm -r plugins'");
        assert_eq!(folder.table("--metric live --blocks").own("start_plugin"), 300, "{flags}");
    }
}

#[test]
fn a_volume_can_be_unmounted_once_its_library_is_unloaded() {
    if !is_root() || !has("unshare mount") {
        return;
    }
    let folder = with_plugin("");
    folder.run("gcc -o unmounter $PROGRAMS/harm/unmounter.c && mkdir volume").succeeds();
    // A small file is copied, and a large one is mapped. For one without debug data, its directory is searched.
    for change in ["truncate -s 9M", "strip -g", "cp plugin.so volume/plugin.so.debug && strip"] {
        let mount = format!("mount -t tmpfs none volume && cp plugin.so volume && {change} volume/plugin.so");
        folder.run(&format!("unshare --mount sh -c '{mount} && heft record -q -o run.heft ./unmounter'")).succeeds();
        assert_eq!(folder.table("--metric allocated").own("start_plugin"), 64);
    }
}
