//! What `libheft.so` needs and offers.

use object::{Object, ObjectSymbol};

use crate::support::Folder;

#[test]
fn it_exports_the_hooks_and_nothing_else() {
    let library = object::File::parse(heft_preload::INJECTED_LIBRARY).unwrap();
    let exports =
        library.dynamic_symbols().filter(|symbol| !symbol.is_undefined()).map(|symbol| symbol.name().unwrap());
    let (cpp, mut c): (Vec<_>, Vec<_>) =
        exports.partition(|name| ["_Znw", "_Zna", "_Zdl", "_Zda"].iter().any(|form| name.starts_with(form)));
    c.sort_unstable();
    // Only a scan needs it.
    assert_eq!(c.extract_if(.., |name| *name == "exit").count(), usize::from(cfg!(target_arch = "x86_64")));
    assert_eq!(cpp.len(), 20);
    assert_eq!(
        c.join(" "),
        "__gmon_start__ __longjmp_chk _exit _longjmp aligned_alloc calloc dl_iterate_phdr dlclose dlopen \
         execl execle execlp execv execve execveat execvp execvpe fexecve free \
         free_aligned_sized free_sized heft_hook_allocated heft_hook_freeing heft_hook_serve longjmp madvise \
         malloc malloc_trim malloc_usable_size memalign mmap mmap64 \
         mremap munmap pidfd_spawn pidfd_spawnp posix_memalign posix_spawn posix_spawnp \
         prctl pthread_setname_np pvalloc realloc reallocarray sbrk setns shmat shmdt siglongjmp \
         strdup strndup syscall valloc"
    );
}

#[test]
fn it_needs_only_libc_and_does_nothing_without_a_recorder() {
    let folder = Folder::with("awkward/entry_points.c");
    std::fs::write(folder.path("libheft.so"), heft_preload::INJECTED_LIBRARY).unwrap();
    let needed = folder.run("readelf -d libheft.so | grep NEEDED").succeeds().stdout;
    assert!(needed.lines().all(|line| line.contains("[libc.so.6]") || line.contains("[ld-linux")), "{needed}");
    let versions = folder.run("readelf -V libheft.so | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1").stdout;
    assert_eq!(versions, "GLIBC_2.16\n", "a program in an older chroot would fail to start");
    for variable in
        ["", "HEFT_RECORDER=nonsense", &format!("HEFT_RECORDER=heft-gone,{},/proc/self/fd/1", "0".repeat(32))]
    {
        let finished = folder.run(&format!("{variable} LD_PRELOAD=./libheft.so ./entry_points")).succeeds();
        assert_eq!((&*finished.stdout, &*finished.stderr), ("entry_points ok\n", ""));
    }
}
