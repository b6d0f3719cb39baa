//! Which of the pieces of code that have lain at one address a frame belongs to.

use std::time::Duration;

use heft_symbols::Location;

/// V8 lists code just before it first runs, and reuses memory only after a full collection has found the old code dead.
/// So if the time of a line is known this well, what ran in that time was the new code.
const SHORTER_THAN_CODE_DIES: Duration = Duration::from_millis(25);

/// Since the recording began, with both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub from: Duration,
    pub to: Duration,
}

impl Period {
    pub const UNKNOWN: Self = Self { from: Duration::ZERO, to: Duration::MAX };
}

/// One piece of code, at one address inside it.
pub struct Tenant {
    pub location: Location,
    /// It came at some time in this period.
    pub came: Period,
    pub is_of_v8: bool,
}

/// The one location that an address can have had while it was `used`. Its tenants are in the order of their listing.
pub fn location_during(tenants: &[Tenant], used: Period) -> Option<&Location> {
    let mut candidates = tenants.iter().enumerate().filter(|&(index, tenant)| {
        // A compiler may list code that has been running for some time.
        let may_have_come = index == 0 || tenant.came.from <= used.to;
        may_have_come && tenants.get(index + 1).is_none_or(|next| used.from < gone_by(tenant, next))
    });
    let (_, Tenant { location, .. }) = candidates.next()?;
    candidates.all(|(_, other)| other.location == *location).then_some(location)
}

fn gone_by(old: &Tenant, new: &Tenant) -> Duration {
    let is_brief = old.came.to < new.came.from && new.came.to - new.came.from < SHORTER_THAN_CODE_DIES;
    if new.is_of_v8 && is_brief { new.came.from } else { new.came.to }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period([from, to]: [u64; 2]) -> Period {
        Period { from: Duration::from_millis(from), to: Duration::from_millis(to) }
    }

    fn name(is_of_v8: bool, listed: &[(&str, [u64; 2])], used: [u64; 2]) -> Option<String> {
        let tenant = |&(name, came): &(&str, _)| Tenant {
            location: heft_symbols::jit_name::location(name),
            came: period(came),
            is_of_v8,
        };
        location_during(&Vec::from_iter(listed.iter().map(tenant)), period(used)).map(|at| at.function.to_string())
    }

    #[test]
    fn a_frame_is_named_only_if_one_function_lay_there_throughout() {
        let listed = [("old", [10, 12]), ("new", [100, 102]), ("new", [200, 202])];
        for (used, expected) in
            [([1, 5], Some("old")), ([20, 99], Some("old")), ([102, 300], Some("new")), ([50, 150], None)]
        {
            assert_eq!(name(false, &listed, used).as_deref(), expected, "{used:?}");
            assert_eq!(name(true, &listed, used).as_deref(), expected, "{used:?}");
        }
    }

    #[test]
    fn only_v8s_code_is_taken_to_be_new_while_its_line_is_in_doubt() {
        let listed = [("old", [10, 12]), ("new", [100, 102])];
        assert_eq!(name(false, &listed, [101, 150]), None);
        assert_eq!(name(true, &listed, [101, 150]).as_deref(), Some("new"));
        assert_eq!(name(true, &[("old", [10, 12]), ("new", [50, 102])], [101, 150]), None);
        assert_eq!(name(true, &[("old", [100, 102]), ("new", [100, 102])], [101, 150]), None);
    }
}
