//! The limits of `heft check` and their verdicts, with the quantities that were released.

use heft_analysis::{Bound, Change, Outcome, Recording, Suppression};
use regex::Regex;

use super::Unit;
use super::quality::Convert;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// Heap bytes at the program's peak.
    Peak,
    /// Heap bytes live at the end.
    Live,
    Allocations,
    /// The bytes of all allocations.
    Allocated,
    /// The highest RSS of any one process.
    Rss,
    Faults,
}

#[derive(Clone, Debug)]
pub struct Limit {
    pub quantity: Quantity,
    /// Counts only stacks with a matching function.
    pub function: Option<Regex>,
    pub bound: Bound,
}

#[derive(Clone, Debug, Default)]
pub struct Budget {
    pub limits: Vec<Limit>,
    pub suppressions: Vec<Suppression>,
}

/// Why a limit cannot be judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    CutShort(Recording),
    Lost(Recording, u64),
    /// With the reason.
    Lacks(Recording, Quantity, String),
    NoBase,
    /// A pattern that matches nothing is more often a mistake than a success.
    NoSuchFunction(String),
    /// The estimate is within this of the limit.
    WithinSamplingError(Quantity, i64),
    /// Only one of the two saw faults inside system calls.
    TracedDifferently,
}

#[derive(Clone)]
pub struct Finding {
    pub limit: Limit,
    pub outcome: Outcome,
    pub value: Option<i64>,
    pub base: Option<i64>,
    pub allowed: Option<i64>,
    pub doubts: Vec<Doubt>,
    /// The functions that grew most since the base, or without one the largest. For RSS they are of the heap's peak.
    pub sites: Vec<Change>,
}

impl Quantity {
    pub const ALL: [Self; 6] = [Self::Peak, Self::Live, Self::Allocations, Self::Allocated, Self::Rss, Self::Faults];

    pub fn name(self) -> &'static str {
        self.current().name()
    }

    pub fn unit(self) -> Unit {
        self.current().unit()
    }

    fn current(self) -> heft_analysis::Quantity {
        match self {
            Self::Peak => heft_analysis::Quantity::Peak,
            Self::Live => heft_analysis::Quantity::Live,
            Self::Allocations => heft_analysis::Quantity::Allocations,
            Self::Allocated => heft_analysis::Quantity::Allocated,
            Self::Rss => heft_analysis::Quantity::Rss,
            Self::Faults => heft_analysis::Quantity::Faults,
        }
    }

    fn released(current: heft_analysis::Quantity) -> Self {
        let same = Self::ALL.into_iter().find(|released| released.current() == current);
        same.expect("a released budget has only released quantities")
    }
}

impl Limit {
    fn current(&self) -> heft_analysis::Limit {
        heft_analysis::Limit { quantity: self.quantity.current(), function: self.function.clone(), bound: self.bound }
    }
}

impl Budget {
    pub(super) fn current(&self) -> heft_analysis::Budget {
        let (limits, suppressions) = (self.limits.iter().map(Limit::current).collect(), self.suppressions.clone());
        heft_analysis::Budget { limits, suppressions }
    }
}

/// The two enums have the same variants, and differ in the type of their quantities.
macro_rules! convert_doubt {
    ($doubt:expr, $from:ident => $to:ident, $quantity:path) => {
        match $doubt {
            $from::CutShort(which) => $to::CutShort(which),
            $from::Lost(which, count) => $to::Lost(which, count),
            $from::Lacks(which, quantity, reason) => $to::Lacks(which, $quantity(quantity), reason),
            $from::NoBase => $to::NoBase,
            $from::NoSuchFunction(pattern) => $to::NoSuchFunction(pattern),
            $from::WithinSamplingError(quantity, error) => $to::WithinSamplingError($quantity(quantity), error),
            $from::TracedDifferently => $to::TracedDifferently,
        }
    };
}

type CurrentDoubt = heft_analysis::Doubt;

impl Finding {
    /// Since the base, and in percent unless that is zero.
    pub fn change(&self) -> Option<(i64, Option<f64>)> {
        self.current().change()
    }

    /// How many sites grew by enough to be worth showing.
    pub fn notable_sites(&self) -> usize {
        self.current().notable_sites()
    }

    pub fn excess(&self) -> Option<i64> {
        self.current().excess()
    }

    fn current(&self) -> heft_analysis::Finding {
        let Self { limit, outcome, value, base, allowed, doubts, sites } = self.clone();
        let doubts = doubts.into_iter().map(|doubt| convert_doubt!(doubt, Doubt => CurrentDoubt, Quantity::current));
        heft_analysis::Finding {
            limit: limit.current(),
            outcome,
            value,
            base,
            allowed,
            doubts: doubts.collect(),
            sites,
        }
    }

    fn released(current: heft_analysis::Finding) -> Self {
        let heft_analysis::Finding { limit, outcome, value, base, allowed, doubts, sites } = current;
        let doubts = doubts.into_iter().map(|doubt| convert_doubt!(doubt, CurrentDoubt => Doubt, Quantity::released));
        let limit =
            Limit { quantity: Quantity::released(limit.quantity), function: limit.function, bound: limit.bound };
        Self { limit, outcome, value, base, allowed, doubts: doubts.collect(), sites }
    }
}

impl Convert<Vec<Finding>> for Vec<heft_analysis::Finding> {
    fn convert(self) -> Vec<Finding> {
        self.into_iter().map(Finding::released).collect()
    }
}

impl Convert<Vec<heft_analysis::Finding>> for Vec<Finding> {
    fn convert(self) -> Vec<heft_analysis::Finding> {
        self.iter().map(Finding::current).collect()
    }
}
