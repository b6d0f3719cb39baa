//! Patching the allocators that are linked into the program, before any of their code has run.
//!
//! The recorder works out the plans. `apply` writes them into the code, whose entries then lead through a `stub` to
//! `hooks`, or for a pool to `pools`.

mod apply;
#[macro_use]
mod cpu;
mod hooks;
mod plans;
mod pools;
mod stub;

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use heft_wire::patch::{ALL_PLANS, Outcome, Patch, Plan, Purpose};
use heft_wire::record::PatchKind;

use self::plans::{Plans, key_of, may_have_plans};
use super::client::Client;
use super::sending::try_send;
use super::session::session;
use crate::hooks::malloc;
use crate::loader::{self, LinkMap, Object};
use crate::{patched_libraries, sys};

/// The allocator behind the hook of `malloc` is not glibc's, and calls of its own names are not seen.
static IS_SHARED_UNPATCHED: AtomicBool = AtomicBool::new(false);

/// When a library is patched.
#[derive(Clone, Copy)]
enum Moment {
    StartUp,
    Loading,
}

fn is_wanted<C: Client>() -> bool {
    C::is_connected() && session().region.header.plans_descriptor.load(Relaxed) != 0
}

/// For the executable and the libraries that were loaded with it.
pub fn patch_first_objects<C: Client>() {
    if is_wanted::<C>() {
        IS_SHARED_UNPATCHED.store(!loader::is_allocator_glibcs(), Relaxed);
        let objects = || loader::first_objects().filter(|map| !map.is_heft()).filter_map(LinkMap::object);
        patch::<C, _>(objects, Moment::StartUp);
    }
}

/// For a library that has been relocated, and whose constructors have yet to run.
pub fn patch_new_object<C: Client>(object: Object) {
    if is_wanted::<C>() {
        patched_libraries::forget_unloaded(&object);
        patch::<C, _>(|| [object].into_iter(), Moment::Loading);
    }
}

fn patch<C: Client, I: Iterator<Item = Object>>(objects: impl Fn() -> I, moment: Moment) {
    let candidates = || objects().filter(may_have_plans);
    if candidates().next().is_none() {
        return;
    }
    try_send::<C>(|context| {
        for object in candidates() {
            context.writer.describe_as(PatchKind::Inspect, &object);
        }
        context.writer.request();
    });
    if !C::is_connected() || session().region.header.plan_count.load(Relaxed) == 0 || candidates().next().is_none() {
        return;
    }
    let Some(plans) = Plans::open() else {
        for object in candidates() {
            report::<C>(&object, ALL_PLANS, Outcome::PlansUnreadable);
        }
        return;
    };
    let with_purpose = |is_wanted: fn(Purpose) -> bool| {
        let all = candidates().flat_map(|object| plans.of(&object).map(move |(plan, patches)| (object, plan, patches)));
        all.filter(move |(_, plan, _)| is_wanted(plan.purpose))
    };
    let importers = || with_purpose(|purpose| purpose == Purpose::Importer);
    for (object, plan, patches) in with_purpose(|purpose| matches!(purpose, Purpose::Allocator | Purpose::Pool)) {
        if plan.purpose == Purpose::Pool || !provides_malloc(&object) {
            report::<C>(&object, plan.number, apply_now::<C>(&object, plan, patches.iter(), moment));
        // Most programs reach a shared allocator only by the names that heft hooks anyway.
        } else if importers().next().is_some() {
            patch_shared::<C>(&object, plan, patches, moment);
        }
    }
    for (object, plan, _) in importers().filter(|_| !IS_SHARED_UNPATCHED.load(Relaxed)) {
        report::<C>(&object, plan.number, Outcome::Applied);
    }
}

fn provides_malloc(object: &Object) -> bool {
    loader::definition(c"malloc").is_some_and(|malloc| object.code().contains(&(malloc.address() as u64)))
}

/// If this fails, the recorder warns of the libraries that call it.
fn patch_shared<C: Client>(object: &Object, plan: &Plan, patches: &[Patch], moment: Moment) {
    let own_names = patches.iter().filter(|patch| patch.has_only_standard_names == 0);
    if apply_now::<C>(object, plan, own_names, moment) == Outcome::Applied {
        malloc::expect_hooks_inside_malloc();
        IS_SHARED_UNPATCHED.store(false, Relaxed);
        report::<C>(object, plan.number, Outcome::Applied);
    }
}

fn apply_now<'a, C: Client>(
    object: &Object,
    plan: &Plan,
    patches: impl Iterator<Item = &'a Patch> + Clone,
    moment: Moment,
) -> Outcome {
    match moment {
        _ if plan.patch_count == 0 => Outcome::Refused,
        Moment::StartUp if has_had_threads() => Outcome::ThreadsRunning,
        _ => sys::without_signals(|| apply::apply::<C>(object, plan, patches)).err().unwrap_or(Outcome::Applied),
    }
}

/// An executable can start a thread before any library's constructor. glibc says so from version 2.32.
fn has_had_threads() -> bool {
    let flag = loader::definitions_elsewhere(c"__libc_single_threaded").next();
    // SAFETY: it is a byte.
    flag.is_some_and(|flag| unsafe { (flag.address() as *const u8).read_volatile() } == 0)
}

fn report<C: Client>(object: &Object, plan: u32, outcome: Outcome) {
    try_send::<C>(|context| context.writer.write(PatchKind::Patched, [key_of(object), plan.into(), outcome as u64]));
}
