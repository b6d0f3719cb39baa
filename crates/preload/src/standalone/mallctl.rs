//! jemalloc's `mallctl`, as far as profiling goes.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libc::{EFAULT, EINVAL, ENOENT, EPERM};

use super::jemalloc::{self, Mallctl};
use super::sampling;
use crate::backend::Backend;
use crate::next::next_functions;
use crate::thread::Thread;

next_functions! {
    MALLCTL = c"mallctl": Mallctl;
}

/// Programs parse this, so it reads as the release of jemalloc whose behaviour heft follows.
const VERSION: &CStr = c"5.3.0-0-gheft";

/// Where the program wants the old value, and where it has put a new one.
struct Call {
    old: *mut c_void,
    old_size: *mut usize,
    new: *mut c_void,
    new_size: usize,
}

impl Call {
    fn reads(&self) -> bool {
        !self.old.is_null() && !self.old_size.is_null()
    }

    fn give<T: Copy>(&self, value: T) -> Result<(), c_int> {
        if !self.reads() {
            return Ok(());
        }
        // SAFETY: the program vouches for the buffer and its size.
        unsafe {
            let room = self.old_size.replace((*self.old_size).min(size_of::<T>()));
            self.old.copy_from_nonoverlapping((&raw const value).cast(), room.min(size_of::<T>()));
            if room == size_of::<T>() { Ok(()) } else { Err(EINVAL) }
        }
    }

    fn take<T: Copy>(&self) -> Result<Option<T>, c_int> {
        match self.new.is_null() {
            true => Ok(None),
            // SAFETY: the program vouches for the value, which is only ever an integer or a pointer.
            false if self.new_size == size_of::<T>() => Ok(Some(unsafe { self.new.cast::<T>().read_unaligned() })),
            false => Err(EINVAL),
        }
    }

    fn take_bool(&self) -> Result<Option<bool>, c_int> {
        Ok(self.take::<u8>()?.map(|byte| byte != 0))
    }

    fn take_text(&self) -> Result<Option<&[u8]>, c_int> {
        // SAFETY: the program vouches for the string.
        Ok(self
            .take::<*const c_char>()?
            .filter(|text| !text.is_null())
            .map(|text| unsafe { CStr::from_ptr(text) }.to_bytes()))
    }

    fn read_only<T: Copy>(&self, value: T) -> Result<(), c_int> {
        if self.new.is_null() && self.new_size == 0 { self.give(value) } else { Err(EPERM) }
    }

    fn write_only(&self) -> Result<(), c_int> {
        if self.old.is_null() && self.old_size.is_null() { Ok(()) } else { Err(EPERM) }
    }

    /// `change` is given the new value, if any, and returns the old. While profiling is off, every switch is off.
    fn switch(&self, change: impl FnOnce(Option<bool>) -> bool) -> Result<(), c_int> {
        match (self.take_bool()?, sampling::is_jemalloc_style()) {
            (new, true) => self.give(change(new)),
            (Some(true), false) => Err(ENOENT),
            (_, false) => self.give(false),
        }
    }

    fn shared_switch(&self, switch: &AtomicBool) -> Result<(), c_int> {
        self.switch(|new| new.map_or_else(|| switch.load(Relaxed), |new| switch.swap(new, Relaxed)))
    }

    /// `None` if the name is not one of the profiler's.
    fn answer(&self, name: &[u8]) -> Option<Result<(), c_int>> {
        Some(match name {
            b"config.prof" => self.read_only(true),
            b"prof.active" => self.shared_switch(&jemalloc::IS_ACTIVE),
            b"prof.gdump" => self.shared_switch(&jemalloc::DUMPS_AT_PEAKS),
            b"prof.thread_active_init" => {
                // The caller has started already, and keeps its own.
                jemalloc::thread_switch(Thread::current(), None);
                self.shared_switch(&jemalloc::THREADS_START_ACTIVE)
            }
            b"thread.prof.active" => self.switch(|new| jemalloc::thread_switch(Thread::current(), new)),
            b"prof.lg_sample" => self.read_only(sampling::lg_sample() as usize),
            b"prof.interval" => self.read_only(jemalloc::interval()),
            b"prof.dump" | b"prof.prefix" | b"prof.reset" | b"thread.prof.name" if !sampling::is_jemalloc_style() => {
                Err(ENOENT)
            }
            b"prof.dump" => {
                self.write_only().and_then(|()| jemalloc::dump(self.take_text()?).then_some(()).ok_or(EFAULT))
            }
            b"prof.prefix" => self
                .write_only()
                .and_then(|()| self.take_text())
                .map(|text| jemalloc::set_prefix(text.unwrap_or_default())),
            b"prof.reset" => self.write_only().and_then(|()| self.take::<usize>()).map(|new| {
                jemalloc::reset(new.map_or_else(sampling::lg_sample, |lg| lg.min(63) as u32));
            }),
            b"thread.prof.name" => self.thread_name(),
            _ => self.option(name.strip_prefix(b"opt.")?)?,
        })
    }

    fn thread_name(&self) -> Result<(), c_int> {
        let is_printable = |name: &[u8]| name.iter().all(|byte| byte.is_ascii_graphic() || b" \t".contains(byte));
        match self.take_text()? {
            Some(_) if self.reads() => Err(EPERM),
            Some(name) if !is_printable(name) => Err(EFAULT),
            None if !self.new.is_null() => Err(EFAULT),
            new => self.give(jemalloc::thread_name(new).as_ptr()),
        }
    }

    fn option(&self, name: &[u8]) -> Option<Result<(), c_int>> {
        let mut options = jemalloc::options();
        Some(match name {
            b"prof_unbias" => return None,
            b"prof_prefix" => self.read_only(options.prefix.as_ptr()),
            b"lg_prof_sample" => self.read_only(options.lg_sample as usize),
            b"lg_prof_interval" => self.read_only(options.lg_interval as isize),
            _ => self.read_only(*options.switch(name)?),
        })
    }
}

pub unsafe fn mallctl<B: Backend>(
    name: *const c_char,
    old: *mut c_void,
    old_size: *mut usize,
    new: *mut c_void,
    new_size: usize,
) -> c_int {
    B::mode();
    let (call, real) = (Call { old, old_size, new, new_size }, MALLCTL.find());
    // SAFETY: the program vouches for the name.
    let text = if name.is_null() { b"" } else { unsafe { CStr::from_ptr(name) }.to_bytes() };
    let own = match real {
        Some(_) if !sampling::is_jemalloc_style() => None,
        None if text == b"version" => Some(call.read_only(VERSION.as_ptr())),
        _ => call.answer(text),
    };
    // SAFETY: the program's own call.
    own.map_or_else(
        || real.map_or(ENOENT, |real| unsafe { real(name, old, old_size, new, new_size) }),
        |result| result.err().unwrap_or(0),
    )
}
