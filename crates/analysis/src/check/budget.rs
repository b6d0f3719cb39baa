//! What a recording is held to.

use heft_model::Unit;
use regex::Regex;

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
    /// The most that all processes had in RAM together, with each page counted once.
    Pss,
    Faults,
    /// Heap bytes that no root reaches, at each process's last scan.
    Leaked,
}

impl Quantity {
    pub const ALL: [Self; 8] =
        [Self::Peak, Self::Live, Self::Allocations, Self::Allocated, Self::Rss, Self::Pss, Self::Faults, Self::Leaked];

    pub fn name(self) -> &'static str {
        match self {
            Self::Peak => "peak",
            Self::Live => "live",
            Self::Allocations => "allocations",
            Self::Allocated => "allocated",
            Self::Rss => "rss",
            Self::Pss => "pss",
            Self::Faults => "faults",
            Self::Leaked => "leaked",
        }
    }

    pub fn unit(self) -> Unit {
        if matches!(self, Self::Allocations | Self::Faults) { Unit::Count } else { Unit::Bytes }
    }

    pub(super) fn can_be_suppressed(self) -> bool {
        matches!(self, Self::Live | Self::Leaked)
    }

    pub(super) fn is_of_heap(self) -> bool {
        !matches!(self, Self::Rss | Self::Pss | Self::Faults)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Absolute(i64),
    /// Added to the base's figure.
    Increase(i64),
    PercentIncrease(f64),
}

impl Bound {
    pub fn needs_base(self) -> bool {
        !matches!(self, Self::Absolute(_))
    }

    pub(super) fn allowed(self, base: Option<i64>) -> Option<i64> {
        match self {
            Self::Absolute(limit) => Some(limit),
            Self::Increase(more) => Some(base?.saturating_add(more)),
            Self::PercentIncrease(more) => Some(base?.saturating_add((base? as f64 * more / 100.0).floor() as i64)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Limit {
    pub quantity: Quantity,
    /// Counts only stacks with a matching function.
    pub function: Option<Regex>,
    pub bound: Bound,
}

/// A known leak, which [`Quantity::Live`] and [`Quantity::Leaked`] leave out.
#[derive(Clone, Debug)]
pub struct Suppression {
    /// As the user wrote it.
    pub text: String,
    pub pattern: Regex,
    /// Whether source files and libraries match too, as they do for LeakSanitizer.
    pub matches_paths: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Budget {
    pub limits: Vec<Limit>,
    pub suppressions: Vec<Suppression>,
}

impl Budget {
    pub(super) fn has(&self, quantity: Quantity) -> bool {
        self.limits.iter().any(|limit| limit.quantity == quantity)
    }
}
