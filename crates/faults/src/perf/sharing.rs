//! Finding out whether the kernel prepares one sample for all the events on a counter, as Linux 6.12 does.
//!
//! Every event after the first then reports the first's id and time, and is padded by the size of the first's stack.

use std::io;
use std::mem::offset_of;
use std::os::fd::AsFd;
use std::sync::atomic::Ordering::Acquire;

use perf_event_open_sys::bindings::{self as perf, perf_event_mmap_page};
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use rustix::param::page_size;

use super::{Attributes, Counter, Events, SharedPages};

/// A header and an id.
const SAMPLE_BYTES: usize = 16;

/// Has two events sample a fault of this thread's, and compares their ids.
pub fn shares_samples() -> io::Result<bool> {
    let mut attributes = Attributes::new(Counter::MinorFaultEnds);
    attributes.0.sample_type = perf::PERF_SAMPLE_ID.into();
    let (owner, page) = (Attributes::new(Counter::Nothing).open_own_anywhere()?, page_size());
    let ring = SharedPages::map(owner.as_fd(), 0, 2 * page, ProtFlags::READ | ProtFlags::WRITE);
    let ring = ring.map_err(|_| io::Error::from_raw_os_error(libc::ENOMEM))?;
    let mut events = Events::default();
    for _ in 0..2 {
        events.add_writer(attributes.open_own_anywhere()?, &owner)?;
    }
    events.set_enabled(true);
    // Faults may have struck while only one was on.
    let start = ring.word(offset_of!(perf_event_mmap_page, data_head)).load(Acquire) as usize;
    take_a_fault()?;
    let [first, second] = [0, SAMPLE_BYTES].map(|at| ring.word(page + (start + at + 8) % page).load(Acquire));
    Ok(first != 0 && first == second)
}

fn take_a_fault() -> io::Result<()> {
    // SAFETY: the page is new, and nothing else knows of it.
    unsafe {
        let page = mmap_anonymous(std::ptr::null_mut(), 1, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE)?;
        page.cast::<u8>().write_volatile(1);
        Ok(munmap(page, 1)?)
    }
}
