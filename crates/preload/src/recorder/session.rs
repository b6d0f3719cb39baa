//! Finding the recorder, and mapping its memory.

use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::sync::atomic::Ordering::{Relaxed, Release};

use heft_wire::attach::MAX_VARIABLE;
use heft_wire::patch::FILE_SUFFIX;
use heft_wire::{Address, Region, Settings, TOKEN_LENGTH, VARIABLE};

use super::time_namespace;
use crate::loader;
use crate::sys::{self, Descriptor};

const DESCRIPTOR_DIGITS: usize = 10;

/// What never changes once the recorder has been found. A forked child inherits it.
pub struct Session {
    pub region: Region<'static>,
    pub settings: Settings,
    /// Where this library was loaded from.
    pub library: &'static CStr,
    /// A copy, since programs that set their title overwrite the environment.
    variable: [u8; MAX_VARIABLE],
    /// The pid that the recorder knew this process by when it connected.
    pub(super) first_pid: u32,
    mapping: (NonNull<u8>, usize),
}

struct Shared(UnsafeCell<MaybeUninit<Session>>);

// SAFETY: it is written before the mode tells any thread that heft is recording, and not again while it is.
unsafe impl Sync for Shared {}

static SESSION: Shared = Shared(UnsafeCell::new(MaybeUninit::uninit()));

/// Only for callers that have seen that heft is recording.
#[inline(always)]
pub fn session() -> &'static Session {
    // SAFETY: it has been installed by then.
    unsafe { (*SESSION.0.get()).assume_init_ref() }
}

/// # Safety
/// No thread may be using the last session, or use this one before the mode has been set.
pub unsafe fn install(session: Session) {
    // SAFETY: the caller vouches that nothing reads it meanwhile.
    unsafe { (*SESSION.0.get()).write(session) };
}

/// The entry that leads to the recorder, as `NAME=VALUE` and a zero.
pub fn variable_from_environment() -> Option<[u8; MAX_VARIABLE]> {
    let value = loader::initial_environment().variable(VARIABLE)?;
    let mut variable = [0; MAX_VARIABLE];
    let (name, rest) = variable.split_at_mut(VARIABLE.len());
    name.copy_from_slice(VARIABLE.as_bytes());
    rest[0] = b'=';
    rest.get_mut(1..value.len() + 2)?[..value.len()].copy_from_slice(value);
    Some(variable)
}

/// The pid by which the recorder knows this process, and the region's descriptor.
pub fn reach(variable: &[u8; MAX_VARIABLE]) -> Option<(u32, Descriptor)> {
    let entry = CStr::from_bytes_until_nul(variable).ok()?.to_bytes_with_nul();
    let address = Address::parse(entry.get(VARIABLE.len() + 1..entry.len() - 1)?)?;
    let path = CStr::from_bytes_with_nul(&entry[entry.len() - 1 - address.path.len()..]).ok()?;
    reach_by_path(address.name, path).or_else(|| {
        let socket = Descriptor::connect(address.name)?;
        socket.send(address.token).then(|| socket.receive())?
    })
}

fn reach_by_path(name: &[u8], path: &CStr) -> Option<(u32, Descriptor)> {
    let mut link = [0; MAX_VARIABLE];
    // The recorder may have gone, and its pid passed to a process whose descriptors must be left alone.
    sys::read_link(path, &mut link)?.strip_prefix(b"/memfd:")?.strip_prefix(name)?;
    // This `/proc` shows the recorder under its own pid, so it numbers processes as the recorder does.
    let pid = core::str::from_utf8(sys::read_link(c"/proc/self", &mut link)?).ok()?.parse().ok()?;
    Some((pid, Descriptor::open(path, libc::O_RDWR)?))
}

impl Session {
    /// `None` if the region cannot be mapped, or its recorder has gone.
    pub fn map(memory: &Descriptor, first_pid: u32, variable: [u8; MAX_VARIABLE]) -> Option<Self> {
        // SAFETY: the loader's name for a library lasts as long as the library.
        let library = unsafe { CStr::from_ptr(loader::heft()?.object()?.name) };
        let mapping @ (base, bytes) = memory.map()?;
        // SAFETY: the mapping is heft's own, and lasts as long as the session.
        unsafe {
            sys::advise(base, bytes, libc::MADV_DONTDUMP);
            let Some(region) = Region::new(base.as_ptr(), bytes).filter(|region| !region.header.is_closed()) else {
                sys::unmap(base, bytes);
                return None;
            };
            Some(Self { region, settings: region.header.settings(), library, variable, first_pid, mapping })
        }
    }

    /// # Safety
    /// Nothing but the settings may be used again.
    pub unsafe fn unmap(&self) {
        // SAFETY: the caller vouches for that.
        unsafe { sys::unmap(self.mapping.0, self.mapping.1) };
    }

    /// The environment entry that leads to the recorder.
    pub fn variable(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.variable).unwrap_or_default()
    }

    /// The pid by which the recorder knows a process in another pid namespace.
    pub(super) fn ask_for_pid(&self) -> Option<u32> {
        Some(reach(&self.variable)?.0)
    }

    /// The recorder's file of plans for patches, by the same two ways as the region.
    pub(super) fn open_plans(&self) -> Option<Descriptor> {
        let address = Address::parse(self.variable().to_bytes().get(VARIABLE.len() + 1..)?)?;
        let by_path = || {
            let directory = address.path.get(..=address.path.iter().rposition(|&byte| byte == b'/')?)?;
            let (mut path, mut link) = ([0; MAX_VARIABLE + DESCRIPTOR_DIGITS], [0; MAX_VARIABLE]);
            let number = self.region.header.plans_descriptor.load(Relaxed);
            let digits =
                (0..=number.checked_ilog10()?).rev().map(|place| b'0' + (number / 10_u32.pow(place) % 10) as u8);
            for (to, from) in path.iter_mut().zip(directory.iter().copied().chain(digits)) {
                *to = from;
            }
            let path = CStr::from_bytes_until_nul(&path).ok()?;
            // Any recorded process could have changed the number.
            let name = sys::read_link(path, &mut link)?.strip_prefix(b"/memfd:")?.strip_prefix(address.name)?;
            name.starts_with(FILE_SUFFIX.as_bytes()).then(|| Descriptor::open(path, libc::O_RDONLY))?
        };
        by_path().or_else(|| {
            let socket = Descriptor::connect(address.name)?;
            let mut message = [0; TOKEN_LENGTH + 1];
            for (to, &from) in message.iter_mut().zip(address.token) {
                *to = from;
            }
            Some(socket.send(&message).then(|| socket.receive())??.1)
        })
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.settings.clock.now(time_namespace::kernel_nanoseconds)
    }

    pub(super) fn follow_time_namespace(&self) {
        time_namespace::update_offset(self.region.header, self.settings.clock);
    }

    pub fn wake_recorder(&self) {
        self.region.header.doorbell.fetch_add(1, Release);
        sys::futex_wake_one(&self.region.header.doorbell);
    }
}
