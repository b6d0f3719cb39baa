//! What none of the three libraries ever does: link `std`, start a thread, keep a descriptor, or allocate for itself.

use object::{Object, ObjectSymbol};

use crate::support::Folder;

/// None of these starts a thread, keeps a descriptor or allocates, and `std` needs dozens of others. Nor does a
/// sanitizer stand in for any that heft calls as it starts.
const HARMLESS_IMPORTS: &str = "_ITM_deregisterTMCloneTable _ITM_registerTMCloneTable __cxa_finalize __errno_location \
    __gmon_start__ __libc_stack_end __register_atfork _dl_debug_addr _exit _r_debug abort environ fflush getauxval \
    pthread_self";

fn with_counting_allocator() -> Folder {
    let folder = Folder::with("harm/self_inspection.c");
    folder.run("gcc -O2 -shared -fPIC -o counting.so \"$PROGRAMS/harm/counting_malloc.c\"").succeeds();
    folder
}

#[test]
fn they_import_only_harmless_functions() {
    let libraries = [
        heft_preload::INJECTED_LIBRARY,
        heft_preload::STANDALONE_LIBRARY,
        #[cfg(target_arch = "x86_64")]
        heft_preload::ATTACHED_LIBRARY,
    ];
    for library in libraries {
        let library = object::File::parse(library).unwrap();
        for import in library.dynamic_symbols().filter(|symbol| symbol.is_undefined()) {
            let name = import.name().unwrap();
            assert!(HARMLESS_IMPORTS.split(' ').any(|harmless| harmless == name), "{name}");
        }
    }
}

#[test]
fn a_program_has_the_threads_descriptors_and_allocations_that_it_has_alone() {
    let folder = with_counting_allocator();
    let alone = folder.run("LD_PRELOAD=./counting.so ./self_inspection").succeeds().stdout;
    assert!(alone.starts_with("1 threads, "), "{alone}");
    for command in [
        "LD_PRELOAD=./counting.so heft record -o run.heft --only heap --",
        "LD_PRELOAD=./counting.so heft record -o run.heft --only heap --sample=4096 --",
        "LD_PRELOAD=$(heft lib):./counting.so HEAPPROFILE=dump",
        "LD_PRELOAD=$(heft lib):./counting.so MALLOC_CONF=prof:true,lg_prof_interval:26",
    ] {
        assert_eq!(folder.run(&format!("{command} ./self_inspection")).succeeds().stdout, alone, "{command}");
    }
    assert!(folder.table("--metric allocated").own("work") >= 400 << 20);
    folder.run("ls dump.0001.heap jeprof.*.i0.heap").succeeds();
}

#[test]
#[cfg(target_arch = "x86_64")]
fn so_has_one_that_heft_attaches_to() {
    let folder = with_counting_allocator();
    let [alone, attached] = [false, true].map(|attaches| {
        let mut program = crate::attach::start(&folder, "env LD_PRELOAD=./counting.so ./self_inspection wait");
        let heft = attaches.then(|| crate::attach::attach(&folder, program.pid(), "--only heap"));
        program.feed("");
        let line = program.line();
        assert_eq!(heft.map_or(Some(0), |mut heft| heft.status()), Some(0));
        line
    });
    assert!(alone.starts_with("1 threads, "), "{alone}");
    assert_eq!(attached, alone);
    assert!(folder.table("--metric allocated").own("work") >= 400 << 20);
}
