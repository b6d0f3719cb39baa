//! What stands in for `exit_scan` on CPUs on which heft cannot scan.

use super::client::Client;
use crate::next::Slot;

pub const SLOTS: &[&Slot] = &[];

pub fn watch_main_thread<C: Client>() {}

pub fn after_destructors<C: Client>() {}

pub fn before_immediate_exit<C: Client>() {}
