//! The hooks that heft puts into Python's own tables: for its code objects' deaths, and for its allocators.

use core::ffi::c_int;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use heft_wire::python::Python;
use heft_wire::record::PythonKind;

use super::client::Client;
use super::python;
use super::sending::try_send;
use crate::arch::CallSite;
use crate::hooks::malloc::{Block, allocate, needs_to_see_free, report_free, resize};
use crate::loader::Object;
use crate::next;
use crate::python::code_objects;
use crate::python::library::Library;
use crate::thread::Thread;

/// Python's `PyMemAllocatorDomain`.
const RAW: usize = 0;
const MEMORY: usize = 1;
const OBJECTS: usize = 2;

/// The members of a `PyMemAllocatorEx`.
const MALLOC: usize = 1;
const CALLOC: usize = 2;
const REALLOC: usize = 3;
const FREE: usize = 4;
type Allocator = [usize; 5];

static ORIGINALS: [[AtomicUsize; 5]; 3] = [const { [const { AtomicUsize::new(0) }; 5] }; 3];

/// Must come before the process is announced.
pub fn prepare<C: Client>() {
    unsafe extern "C" fn deallocate<C: Client>(code: usize) {
        let report = || try_send::<C>(|context| context.writer.write(PythonKind::CodeFreed, [code as u64]));
        // SAFETY: Python's own call.
        unsafe { code_objects::deallocate(code, report) };
    }
    code_objects::set_hook(deallocate::<C>);
}

/// Wraps the allocators of a Python that has yet to start, as `tracemalloc` does. It calls Python, so it is not for a hook.
///
/// A free-threaded Python takes even its large objects from a mimalloc of its own, so there that is always done.
pub fn wrap_allocators<C: Client>(object: &Object) -> Option<()> {
    let wish = C::is_connected().then(python::wish).filter(|&wish| wish != Python::Off)?;
    let version = Library::of(object)?.ok()?.interpreter.layout.version;
    if wish != Python::Objects && !version.is_free_threaded {
        return None;
    }
    let [get, set] = [c"PyMem_GetAllocator", c"PyMem_SetAllocator"].map(|name| object.extent_of(name));
    let [get, set] = [get?, set?].map(|function| {
        // SAFETY: that is the type of both.
        unsafe { core::mem::transmute::<u64, extern "C" fn(c_int, &mut Allocator)>(function.start) }
    });
    let wrap = |domain: usize, mut hooks: Allocator| {
        let mut original = Allocator::default();
        get(domain as c_int, &mut original);
        if original[FREE] != hooks[FREE] {
            for (kept, function) in ORIGINALS[domain].iter().zip(original) {
                kept.store(function, Relaxed);
            }
            hooks[0] = original[0];
            set(domain as c_int, &mut hooks);
        }
    };
    next::note_allocator_may_nest();
    if version.is_free_threaded && version.minor >= 15 {
        wrap(RAW, hooks::<C, RAW>());
    }
    wrap(MEMORY, hooks::<C, MEMORY>());
    wrap(OBJECTS, hooks::<C, OBJECTS>());
    Some(())
}

fn hooks<C: Client, const DOMAIN: usize>() -> Allocator {
    let [malloc, calloc] = [malloc::<C, DOMAIN> as *const (), calloc::<C, DOMAIN> as _];
    [core::ptr::null(), malloc, calloc, realloc::<C, DOMAIN> as _, free::<C, DOMAIN> as _].map(<*const ()>::addr)
}

/// # Safety
/// The arguments must be those of Python's own call. A function ignores those that it does not have.
#[inline(always)]
unsafe fn forward(domain: usize, member: usize, context: usize, first: usize, second: usize) -> Block {
    type Function = unsafe extern "C" fn(usize, usize, usize) -> Block;
    // SAFETY: it was stored before the hook was installed.
    unsafe { core::mem::transmute::<usize, Function>(ORIGINALS[domain][member].load(Relaxed))(context, first, second) }
}

unsafe extern "C" fn free<C: Client, const DOMAIN: usize>(context: usize, block: Block) {
    if needs_to_see_free(block) {
        report_free::<C>(Thread::current(), block as usize);
    }
    // SAFETY: Python's own call.
    unsafe { forward(DOMAIN, FREE, context, block as usize, 0) };
}

#[unsafe(naked)]
unsafe extern "C" fn malloc<C: Client, const DOMAIN: usize>(_: usize, _: usize) -> Block {
    call_with_site!(malloc_at::<C, DOMAIN>, 2)
}

unsafe extern "C" fn malloc_at<C: Client, const DOMAIN: usize>(context: usize, size: usize, site: &CallSite) -> Block {
    // SAFETY: Python's own call.
    allocate::<C>(size, site, || unsafe { forward(DOMAIN, MALLOC, context, size, 0) })
}

#[unsafe(naked)]
unsafe extern "C" fn calloc<C: Client, const DOMAIN: usize>(_: usize, _: usize, _: usize) -> Block {
    call_with_site!(calloc_at::<C, DOMAIN>, 3)
}

unsafe extern "C" fn calloc_at<C: Client, const DOMAIN: usize>(
    context: usize,
    count: usize,
    size: usize,
    site: &CallSite,
) -> Block {
    // SAFETY: Python's own call.
    allocate::<C>(count.saturating_mul(size), site, || unsafe { forward(DOMAIN, CALLOC, context, count, size) })
}

#[unsafe(naked)]
unsafe extern "C" fn realloc<C: Client, const DOMAIN: usize>(_: usize, _: Block, _: usize) -> Block {
    call_with_site!(realloc_at::<C, DOMAIN>, 3)
}

unsafe extern "C" fn realloc_at<C: Client, const DOMAIN: usize>(
    context: usize,
    old: Block,
    size: usize,
    site: &CallSite,
) -> Block {
    // SAFETY: Python's own call.
    resize::<C>(old, size, site, || unsafe { forward(DOMAIN, REALLOC, context, old as usize, size) })
}
