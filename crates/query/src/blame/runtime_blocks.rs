//! The blocks that libc, the loader and a language's runtime keep for themselves, and that no program could free.

use heft_model::{Amount, Column, Location, LocationId, Profile, Role};

use crate::stacks::{FilteredStacks, Place, StepId};

/// The starts of the names of functions that allocate only for the runtime. What `strdup`, `fopen` or `getaddrinfo`
/// return is the program's to free, so those are not here.
const KEEPERS: &str = "IO_file_doallocate IO_wfile_doallocate IO_doallocbuf \
    setlocale nl_ textdomain bindtextdomain bind_textdomain_codeset dcigettext dcgettext gettext gconv_ wcsmbs_load_conv \
    tzset tz_convert tzfile_ localtime gmtime mktime ctime strftime \
    cxa_atexit new_exitfn atexit on_exit cxa_thread_atexit register_atfork pthread_setspecific \
    setenv putenv add_to_environ dlerror dlopen dlsym strerror strsignal openlog syslog vsyslog \
    getpw getgrnam getgrgid getgrent getgrouplist initgroups gethostby getservby getprotoby nss_ resolv_ res_ check_pf \
    cxa_get_globals ios_base::Init:: ios_base::sync_with_stdio locale::_S_initialize \
    io::stdio:: rt::init sys::pal::unix::stack_overflow:: thread::current::init_current";
/// It fills the pool for exceptions. In a program that has libstdc++ linked in, nothing else says whose it is.
const EXCEPTION_POOL: &str = "_GLOBAL__sub_I_eh_alloc.cc";
/// A runtime keeps little. More than this from one stack is the program's doing, as with threads that it never joins.
const MOST_BLOCKS: i64 = 100;
const MOST_BYTES: i64 = 1 << 20;

pub(super) fn is_modest(live: Amount) -> bool {
    live.blocks().abs() <= MOST_BLOCKS && live.bytes.abs() <= MOST_BYTES
}

/// What a frame says about the blocks that are allocated under it. `None` leaves that to its callers.
fn verdict(profile: &Profile, location: &Location, role: Role) -> Option<bool> {
    let (function, library) = (&*profile.names[location.function], profile.libraries[location.library].name());
    if role > Role::Runtime {
        return if library.starts_with("libnss_") { None } else { Some(function == EXCEPTION_POOL) };
    }
    let name = function.trim_start_matches("__GI_").trim_start_matches('_').trim_start_matches("std::");
    let is_loader = library.starts_with("ld-linux") || library.starts_with("ld-2.");
    let is_keeper = is_loader || KEEPERS.split(' ').any(|keeper| name.starts_with(keeper));
    is_keeper.then_some(true)
}

/// For each step, whether a runtime allocates there for itself.
pub(super) fn find(profile: &Profile, stacks: &FilteredStacks) -> Column<StepId, bool> {
    let verdicts: Column<LocationId, Option<bool>> =
        profile.locations.iter().map(|(id, location)| verdict(profile, location, stacks.roles[id])).collect();
    let mut is_kept = stacks.steps.map(|_| false);
    for (step, &(parent, place)) in stacks.steps.iter() {
        is_kept[step] = matches!(place, Place::Location(at) if verdicts[at].unwrap_or(is_kept[parent]));
    }
    is_kept
}
