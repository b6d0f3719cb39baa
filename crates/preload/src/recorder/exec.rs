//! The `exec` family, `posix_spawn` and `pidfd_spawn`.
//!
//! The recorder is told of each new program, so that it can name those that never connect, and heft's variables
//! are put back into an environment that lacks them. All of this may run in a `vfork` child.

use core::ffi::{CStr, c_char, c_int, c_void};

use heft_wire::VARIABLE;
use heft_wire::record::Kind;

use super::client::Client;
use super::peaks::ANY_FALL;
use super::process::process;
use super::sending::{try_send, with_context};
use super::session::session;
use crate::backend::Backend;
use crate::buffer::Buffer;
use crate::loader::{Strings, environ};
use crate::next::{Next, Slot, next_functions};
use crate::seccomp;
use crate::sys::{self, Descriptor};
use crate::thread::Thread;

pub type Text = *const c_char;
pub type List = *const Text;
type Exec = unsafe extern "C" fn(Text, List, List) -> c_int;
pub type Pid = *mut libc::pid_t;
pub type Opaque = *const c_void;
type Spawn = unsafe extern "C" fn(Pid, Text, Opaque, Opaque, List, List) -> c_int;

next_functions! {
    EXECVE = c"execve": Exec;
    EXECVPE = c"execvpe": Exec;
    FEXECVE = c"fexecve": unsafe extern "C" fn(c_int, List, List) -> c_int;
    EXECVEAT = c"execveat": unsafe extern "C" fn(c_int, Text, List, List, c_int) -> c_int;
    POSIX_SPAWN = c"posix_spawn": Spawn;
    POSIX_SPAWNP = c"posix_spawnp": Spawn;
    PIDFD_SPAWN = c"pidfd_spawn": Spawn;
    PIDFD_SPAWNP = c"pidfd_spawnp": Spawn;
}

/// The functions that came with glibc 2.39. Programs look for them before they use them.
pub const OPTIONAL_SLOTS: &[&Slot] = &[PIDFD_SPAWN.slot(), PIDFD_SPAWNP.slot()];

/// The environment to pass on: the program's, with heft's variables if it lacks them.
///
/// Where the library is out of reach, as in a chroot, it is taken out instead, or the loader would complain.
unsafe fn child_environment<C: Client>(environment: List) -> List {
    if !C::is_connected() || !C::STARTS_WITH_PROCESS {
        return environment;
    }
    // SAFETY: the program vouches for the environment.
    let entries = unsafe { Strings::new(environment) };
    let library = session().library.to_bytes();
    let preloads = || entries.variable("LD_PRELOAD").unwrap_or_default().split(|byte| b": ".contains(byte));
    let can_load = sys::can_read_file(session().library);
    let lacks_address = entries.variable(VARIABLE).is_none();
    let forbidden_calls = seccomp::to_pass_on();
    let forbidden_calls = forbidden_calls.as_ref().map(|value| value.as_slice());
    if preloads().any(|path| path == library) == can_load
        && !(can_load && lacks_address)
        && forbidden_calls.is_none_or(|value| entries.variable(seccomp::VARIABLE) == Some(value))
    {
        return environment;
    }
    let others = || preloads().filter(|&path| !path.is_empty() && path != library);
    let paths = || can_load.then_some(library).into_iter().chain(others());
    let joined_paths = || paths().enumerate().flat_map(|(index, path)| [&b":"[..index.min(1)], path]);
    let preload_entry = || [&b"LD_PRELOAD="[..]].into_iter().chain(joined_paths()).chain([&b"\0"[..]]).flatten();
    let seccomp_entry = [seccomp::VARIABLE.as_bytes(), b"=", forbidden_calls.unwrap_or_default(), b"\0"];
    let new_text = || preload_entry().chain(seccomp_entry.into_iter().flatten());

    // The old entries, three new ones and a null.
    let (pointers, text_bytes) = (entries.iter().len() + 4, new_text().count());
    let words = pointers + text_bytes.div_ceil(size_of::<usize>());
    let Ok(Some(scratch)) = with_context::<C, _>(Thread::current(), |context| context.scratch(words)) else {
        return environment;
    };
    // SAFETY: the scratch memory has room for the pointers and then the text.
    let (list, text) = unsafe {
        let text = core::slice::from_raw_parts_mut(scratch.add(pointers).cast::<u8>(), text_bytes);
        (core::slice::from_raw_parts_mut(scratch.cast::<Text>(), pointers), text)
    };
    for (to, from) in text.iter_mut().zip(new_text()) {
        *to = *from;
    }
    let is_replaced = |entry: &CStr| {
        let name = entry.to_bytes().split(|&byte| byte == b'=').next().unwrap_or_default();
        name == b"LD_PRELOAD" || (forbidden_calls.is_some() && name == seccomp::VARIABLE.as_bytes())
    };
    let kept = entries.iter().filter(|entry| !is_replaced(entry)).map(CStr::as_ptr);
    let added = [
        paths().next().map(|_| text.as_ptr().cast()),
        lacks_address.then(|| session().variable().as_ptr()),
        forbidden_calls.map(|_| text[preload_entry().count()..].as_ptr().cast()),
    ];
    for (to, from) in list.iter_mut().zip(kept.chain(added.into_iter().flatten()).chain([core::ptr::null()])) {
        *to = from;
    }
    list.as_ptr()
}

/// Tells the recorder that `pid` runs the program at `path`. A pid of 0 is this process.
unsafe fn announce<C: Client>(pid: u32, path: Text) {
    try_send::<C>(|context| {
        if !path.is_null() && (pid == 0 || process().shares_pids_with_recorder()) {
            // SAFETY: the program vouches for the path.
            let path = unsafe { CStr::from_ptr(path) };
            context.writer.write_with_text(Kind::Exec, &[pid.into()], &[path.to_bytes()]);
        }
    });
}

/// Makes a call that returns only if it fails.
unsafe fn exec<C: Client>(path: Text, environment: List, call: impl FnOnce(List) -> c_int) -> c_int {
    // If the caller cannot be told from a `vfork` child, the recorder is told nothing.
    let mut pid = None;
    try_send::<C>(|_| pid = process().vfork_child());
    // SAFETY: the program vouches for both.
    let result = unsafe {
        if pid == Some(0) {
            C::releasing(ANY_FALL, None);
        }
        if let Some(pid) = pid {
            announce::<C>(pid, path);
        }
        call(child_environment::<C>(environment))
    };
    if let Some(pid) = pid {
        try_send::<C>(|context| context.writer.write(Kind::ExecFailed, [pid.into()]));
    }
    result
}

pub unsafe fn execve<C: Client>(path: Text, arguments: List, environment: List) -> c_int {
    // SAFETY: the program's own call, made once heft has started.
    unsafe { exec::<C>(path, environment, |environment| EXECVE.get()(path, arguments, environment)) }
}

pub unsafe fn execvpe<C: Client>(file: Text, arguments: List, environment: List) -> c_int {
    // SAFETY: the program's own call, made once heft has started.
    unsafe { exec::<C>(file, environment, |environment| EXECVPE.get()(file, arguments, environment)) }
}

/// Also `execl`, whose entry stub makes an array of its arguments.
pub unsafe extern "C" fn execv<C: Client>(path: Text, arguments: List) -> c_int {
    // SAFETY: the program's own call.
    unsafe { execve::<C>(path, arguments, environ) }
}

/// Also `execlp`.
pub unsafe extern "C" fn execvp<C: Client>(file: Text, arguments: List) -> c_int {
    // SAFETY: the program's own call.
    unsafe { execvpe::<C>(file, arguments, environ) }
}

pub unsafe extern "C" fn execle<C: Client>(path: Text, arguments: List) -> c_int {
    // SAFETY: the program's own call, whose environment follows the null that ends the arguments.
    unsafe { execve::<C>(path, arguments, *arguments.add(Strings::new(arguments).iter().len() + 1).cast()) }
}

pub unsafe fn fexecve<C: Client>(file: c_int, arguments: List, environment: List) -> c_int {
    // SAFETY: the program's own call, made once heft has started.
    unsafe {
        let name = Strings::new(arguments).iter().next().unwrap_or_default();
        exec::<C>(name.as_ptr(), environment, |environment| FEXECVE.get()(file, arguments, environment))
    }
}

pub unsafe fn execveat<C: Client>(
    directory: c_int,
    path: Text,
    arguments: List,
    environment: List,
    flags: c_int,
) -> c_int {
    // SAFETY: the program's own call, or before glibc 2.34 the system call that it stands for.
    unsafe {
        exec::<C>(path, environment, |environment| match EXECVEAT.find() {
            Some(next) => next(directory, path, arguments, environment, flags),
            None => libc::syscall(libc::SYS_execveat, directory, path, arguments, environment, flags) as c_int,
        })
    }
}

pub unsafe fn posix_spawn<C: Client>(
    pid: Pid,
    path: Text,
    actions: Opaque,
    options: Opaque,
    arguments: List,
    environment: List,
) -> c_int {
    // SAFETY: the program's own call, made once heft has started.
    unsafe {
        spawn::<C>(pid, path, environment, |pid, new| POSIX_SPAWN.get()(pid, path, actions, options, arguments, new))
    }
}

pub unsafe fn posix_spawnp<C: Client>(
    pid: Pid,
    file: Text,
    actions: Opaque,
    options: Opaque,
    arguments: List,
    environment: List,
) -> c_int {
    // SAFETY: the program's own call, made once heft has started.
    unsafe {
        spawn::<C>(pid, file, environment, |pid, new| POSIX_SPAWNP.get()(pid, file, actions, options, arguments, new))
    }
}

unsafe fn spawn<C: Client>(result: Pid, path: Text, environment: List, call: impl FnOnce(Pid, List) -> c_int) -> c_int {
    let mut own = 0;
    let pid = if result.is_null() { &raw mut own } else { result };
    // SAFETY: the program vouches for the arguments, and a successful call fills `pid` in.
    unsafe {
        let error = call(pid, child_environment::<C>(environment));
        if error == 0 {
            announce::<C>(*pid as u32, path);
        }
        error
    }
}

pub unsafe fn pidfd_spawn<C: Client>(
    pidfd: Pid,
    path: Text,
    actions: Opaque,
    options: Opaque,
    arguments: List,
    environment: List,
) -> c_int {
    // SAFETY: the program's own call.
    unsafe {
        spawn_with_pidfd::<C>(&PIDFD_SPAWN, pidfd, path, environment, |next, new| {
            next(pidfd, path, actions, options, arguments, new)
        })
    }
}

pub unsafe fn pidfd_spawnp<C: Client>(
    pidfd: Pid,
    file: Text,
    actions: Opaque,
    options: Opaque,
    arguments: List,
    environment: List,
) -> c_int {
    // SAFETY: the program's own call.
    unsafe {
        spawn_with_pidfd::<C>(&PIDFD_SPAWNP, pidfd, file, environment, |next, new| {
            next(pidfd, file, actions, options, arguments, new)
        })
    }
}

unsafe fn spawn_with_pidfd<C: Client>(
    next: &Next<Spawn>,
    pidfd: *const c_int,
    path: Text,
    environment: List,
    call: impl FnOnce(Spawn, List) -> c_int,
) -> c_int {
    // SAFETY: the program vouches for the arguments, and a successful call fills `pidfd` in unless it is null.
    unsafe {
        let environment = child_environment::<C>(environment);
        // A weak reference is bound before heft can withdraw the hook. glibc gives this error on an old kernel too.
        let error = next.find().map_or(libc::ENOSYS, |next| call(next, environment));
        if error == 0
            && C::is_connected()
            && let Some(pid) = pidfd.as_ref().and_then(|&pidfd| pid_of(pidfd))
        {
            announce::<C>(pid, path);
        }
        error
    }
}

/// The pid that a pidfd stands for, from the line that `/proc` has for it.
fn pid_of(pidfd: c_int) -> Option<u32> {
    let (mut path, mut text) = (Buffer::new(), [0; 256]);
    write!(path, "/proc/thread-self/fdinfo/{pidfd}");
    let length = Descriptor::open(path.terminated()?, libc::O_RDONLY)?.read(&mut text);
    let number = text[..length].split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"Pid:"))?;
    core::str::from_utf8(number.trim_ascii()).ok()?.parse().ok().filter(|&pid| pid != 0)
}
