//! Reading the recorder's file of plans.

use core::ptr::NonNull;

use heft_wire::patch::{self, Patch, Plan};

use crate::loader::Object;
use crate::recorder::session::session;
use crate::sys;

/// It is mapped only while a library is being patched.
pub struct Plans(NonNull<u8>, usize);

pub fn key_of(object: &Object) -> u64 {
    patch::library_key(object.path().to_bytes(), object.build_id().unwrap_or_default())
}

/// False for the vDSO, and for a library in which the recorder has found nothing.
pub fn may_have_plans(object: &Object) -> bool {
    let plain = &session().region.header.plain_libraries;
    object.file().is_some() && !plain.contains(object.path().to_bytes(), object.build_id().unwrap_or_default())
}

impl Plans {
    pub fn open() -> Option<Self> {
        session().open_plans()?.map_for_reading().map(|(start, bytes)| Self(start, bytes))
    }

    pub fn of<'a>(&'a self, object: &Object) -> impl Iterator<Item = (&'a Plan, &'a [Patch])> + use<'a> {
        // SAFETY: the mapping lasts as long as this value, and the recorder only ever appends to the file.
        let all = unsafe { patch::decode(core::slice::from_raw_parts(self.0.as_ptr(), self.1)) };
        let key = key_of(object);
        let group = all.clone().filter(|(plan, _)| plan.library == key).last().map(|(plan, _)| plan.group);
        all.filter(move |(plan, _)| Some(plan.group) == group)
    }
}

impl Drop for Plans {
    fn drop(&mut self) {
        // SAFETY: nothing borrows from it any more.
        unsafe { sys::unmap(self.0, self.1) };
    }
}
