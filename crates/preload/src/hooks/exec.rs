//! The `exec` family and `posix_spawn`.
//!
//! The recorder is told of each new program, so that it can name those that never connect, and heft's two variables
//! are put back into an environment that lacks them. All of this may run in a `vfork` child.

use core::ffi::{CStr, c_char, c_int, c_void};

use heft_wire::VARIABLE;
use heft_wire::record::Kind;

use crate::loader::Strings;
use crate::next::{Next, next_functions};
use crate::recorder::{self, mention, session, with_context};
use crate::sys;
use crate::thread::Thread;

type Text = *const c_char;
type List = *const Text;
type Exec = unsafe extern "C" fn(Text, List, List) -> c_int;
type Pid = *mut libc::pid_t;
type Opaque = *const c_void;
type Spawn = unsafe extern "C" fn(Pid, Text, Opaque, Opaque, List, List) -> c_int;

next_functions! {
    EXECVE = c"execve": Exec;
    EXECVPE = c"execvpe": Exec;
    FEXECVE = c"fexecve": unsafe extern "C" fn(c_int, List, List) -> c_int;
    EXECVEAT = c"execveat": unsafe extern "C" fn(c_int, Text, List, List, c_int) -> c_int;
    POSIX_SPAWN = c"posix_spawn": Spawn;
    POSIX_SPAWNP = c"posix_spawnp": Spawn;
}

unsafe extern "C" {
    static environ: List;
}

/// The environment to pass on: the program's, with heft's variables if it lacks them.
///
/// Where the library is out of reach, as in a chroot, it is taken out instead, or the loader would complain.
unsafe fn following(environment: List) -> List {
    if crate::IS_ATTACHED || !recorder::is_connected() {
        return environment;
    }
    // SAFETY: the program vouches for the environment.
    let entries = unsafe { Strings::new(environment) };
    let library = session().library.to_bytes();
    let preloads = || entries.variable("LD_PRELOAD").unwrap_or_default().split(|byte| b": ".contains(byte));
    let can_load = sys::can_read_file(session().library);
    let lacks_address = entries.variable(VARIABLE).is_none();
    if preloads().any(|path| path == library) == can_load && !(can_load && lacks_address) {
        return environment;
    }
    let others = || preloads().filter(|&path| !path.is_empty() && path != library);
    let paths = || can_load.then_some(library).into_iter().chain(others());
    let pointers = entries.iter().len() + 3;
    let text_bytes = "LD_PRELOAD=\0".len() + paths().map(|path| path.len() + 1).sum::<usize>();
    let Ok(Some(scratch)) =
        with_context(Thread::current(), |context| context.scratch(pointers + text_bytes.div_ceil(8)))
    else {
        return environment;
    };
    // SAFETY: the scratch memory has room for the pointers and then the text.
    let (list, text) = unsafe {
        let text = core::slice::from_raw_parts_mut(scratch.add(pointers).cast::<u8>(), text_bytes);
        (core::slice::from_raw_parts_mut(scratch.cast::<Text>(), pointers), text)
    };
    let joined = paths().enumerate().flat_map(|(index, path)| [&b":"[..index.min(1)], path]).flatten();
    for (to, from) in text.iter_mut().zip(b"LD_PRELOAD=".iter().chain(joined).chain(&[0])) {
        *to = *from;
    }
    let kept = entries.iter().filter(|entry| !entry.to_bytes().starts_with(b"LD_PRELOAD=")).map(CStr::as_ptr);
    let added = [paths().next().map(|_| text.as_ptr().cast()), lacks_address.then(|| session().variable().as_ptr())];
    for (to, from) in list.iter_mut().zip(kept.chain(added.into_iter().flatten()).chain([core::ptr::null()])) {
        *to = from;
    }
    list.as_ptr()
}

/// Tells the recorder that `pid` runs the program at `path`. A pid of 0 is this process.
unsafe fn announce(pid: u32, path: Text) {
    mention(|context| {
        if !path.is_null() && (pid == 0 || session().process.shares_pids_with_recorder()) {
            // SAFETY: the program vouches for the path.
            let path = unsafe { CStr::from_ptr(path) };
            context.writer.write_with_text(Kind::Exec, &[pid.into()], &[path.to_bytes()]);
        }
    });
}

/// Makes a call that returns only if it fails.
unsafe fn exec(path: Text, environment: List, call: impl FnOnce(List) -> c_int) -> c_int {
    let mut pid = 0;
    mention(|_| pid = Some(sys::pid()).filter(|&pid| pid != session().process.own_pid()).unwrap_or(0));
    // SAFETY: the program vouches for both.
    let result = unsafe {
        announce(pid, path);
        call(following(environment))
    };
    mention(|context| context.writer.write(Kind::ExecFailed, [pid.into()]));
    result
}

/// Exports hooks whose bodies are the program's own calls, made once heft has started.
macro_rules! export {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[cfg_attr(injected, unsafe(no_mangle))]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            // SAFETY: the program vouches for the arguments.
            unsafe { $body }
        }
    )*};
}

unsafe fn exec_by(next: &Next<Exec>, path: Text, arguments: List, environment: List) -> c_int {
    // SAFETY: the program's own call, made once heft has started.
    unsafe { exec(path, environment, |environment| next.get()(path, arguments, environment)) }
}

export! {
    fn execve(path: Text, arguments: List, environment: List) { exec_by(&EXECVE, path, arguments, environment) }
    fn execvpe(file: Text, arguments: List, environment: List) { exec_by(&EXECVPE, file, arguments, environment) }
    fn execv(path: Text, arguments: List) { exec_by(&EXECVE, path, arguments, environ) }
    fn execvp(file: Text, arguments: List) { exec_by(&EXECVPE, file, arguments, environ) }
    fn fexecve(descriptor: c_int, arguments: List, environment: List) {
        let name = Strings::new(arguments).iter().next().unwrap_or_default();
        exec(name.as_ptr(), environment, |environment| FEXECVE.get()(descriptor, arguments, environment))
    }
    fn execveat(directory: c_int, path: Text, arguments: List, environment: List, flags: c_int) {
        exec(path, environment, |environment| match EXECVEAT.find() {
            Some(next) => next(directory, path, arguments, environment, flags),
            None => libc::syscall(libc::SYS_execveat, directory, path, arguments, environment, flags) as c_int,
        })
    }
    fn posix_spawn(pid: Pid, path: Text, actions: Opaque, attributes: Opaque, arguments: List, environment: List) {
        spawn(pid, path, environment, |pid, new| POSIX_SPAWN.get()(pid, path, actions, attributes, arguments, new))
    }
    fn posix_spawnp(pid: Pid, file: Text, actions: Opaque, attributes: Opaque, arguments: List, environment: List) {
        spawn(pid, file, environment, |pid, new| POSIX_SPAWNP.get()(pid, file, actions, attributes, arguments, new))
    }
}

unsafe fn spawn(result: Pid, path: Text, environment: List, call: impl FnOnce(Pid, List) -> c_int) -> c_int {
    let mut own = 0;
    let pid = if result.is_null() { &raw mut own } else { result };
    // SAFETY: the program vouches for the arguments, and a successful call fills `pid` in.
    unsafe {
        let error = call(pid, following(environment));
        if error == 0 {
            announce(*pid as u32, path);
        }
        error
    }
}

macro_rules! export_variadic {
    ($($name:ident => $target:ident;)*) => {$(
        #[unsafe(naked)]
        #[cfg_attr(injected, unsafe(no_mangle))]
        pub unsafe extern "C" fn $name() {
            call_with_list!($target)
        }
    )*};
}

export_variadic! {
    execl => execl_listed;
    execlp => execlp_listed;
    execle => execle_listed;
}

unsafe extern "C" fn execl_listed(path: Text, arguments: List) -> c_int {
    // SAFETY: the program's own call.
    unsafe { exec_by(&EXECVE, path, arguments, environ) }
}

unsafe extern "C" fn execlp_listed(file: Text, arguments: List) -> c_int {
    // SAFETY: the program's own call.
    unsafe { exec_by(&EXECVPE, file, arguments, environ) }
}

unsafe extern "C" fn execle_listed(path: Text, arguments: List) -> c_int {
    // SAFETY: the program's own call, whose environment follows the null that ends the arguments.
    unsafe { exec_by(&EXECVE, path, arguments, *arguments.add(Strings::new(arguments).iter().len() + 1).cast()) }
}
