//! Which growing site comes first. Evidence decides among sites that grow about as fast, and speed otherwise.

use std::cmp::Reverse;

use super::{Growing, Pattern, Strength};

/// Sites grow about as fast if their rates are within this factor.
const LIKE_RATES: i64 = 10;
/// A cache that fills is often hundreds of times faster than the leak beside it. Beyond this factor the leak is too small
/// to matter, and weak evidence comes first.
const OVERWHELMING: i64 = 10_000;

pub(super) fn sort(sites: &mut [Growing]) {
    let is_weak = |site: &Growing| site.strength == Strength::Weak;
    let weight = |site: &Growing| match is_weak(site) {
        true => site.bytes_per_second,
        false => site.bytes_per_second.max(1).saturating_mul(OVERWHELMING),
    };
    sites.sort_by_key(|site| Reverse(weight(site)));
    let mut rest = sites;
    while let Some(first) = rest.first() {
        let is_alike = |site: &&Growing| is_weak(site) == is_weak(first) && weight(site) >= weight(first) / LIKE_RATES;
        let count = rest.iter().take_while(is_alike).count().max(1);
        let (alike, slower) = rest.split_at_mut(count);
        // A site that never frees may be a table that is still filling. One that frees most blocks and leaves a few is
        // more likely to be a leak.
        alike.sort_by_key(|site| (site.strength, site.pattern != Pattern::Strands));
        rest = slower;
    }
}
