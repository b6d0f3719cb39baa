//! What a profile can hold figures of, and their units.

use crate::Amount;

/// A metric that a file may hold or lack. Its variants are released, so the query has a `Metric` of its own that can grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StoredMetric {
    /// Heap blocks not yet freed.
    #[default]
    Live,
    /// Heap blocks ever allocated.
    Allocated,
    /// Heap blocks freed within a millisecond.
    Temporary,
    /// Anonymous mappings that the program made itself and has not unmapped.
    Mapped,
    /// Bytes in RAM, by who allocated or mapped them.
    Resident,
    /// Page faults, by their number.
    Faults,
    /// Page faults, by their duration.
    FaultTime,
}

impl StoredMetric {
    pub const ALL: [Self; 7] =
        [Self::Live, Self::Allocated, Self::Temporary, Self::Mapped, Self::Resident, Self::Faults, Self::FaultTime];

    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::Allocated => "allocated",
            Self::Temporary => "temporary",
            Self::Mapped => "mapped",
            Self::Resident => "resident",
            Self::Faults => "faults",
            Self::FaultTime => "fault-time",
        }
    }

    pub fn is_of_faults(self) -> bool {
        matches!(self, Self::Faults | Self::FaultTime)
    }

    /// What it is measured in, unless blocks are counted.
    pub fn unit(self) -> Unit {
        match self {
            Self::Faults => Unit::Count,
            Self::FaultTime => Unit::Nanoseconds,
            _ => Unit::Bytes,
        }
    }

    /// Whether it describes one moment, and not a stretch of time.
    pub fn is_level(self) -> bool {
        matches!(self, Self::Live | Self::Mapped | Self::Resident)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    #[default]
    Bytes,
    Count,
    Nanoseconds,
}

impl Unit {
    /// The part of an amount that is in this unit. A count is still in parts of a block, so that sums stay exact.
    #[doc(hidden)]
    pub fn of(self, amount: Amount) -> i64 {
        match self {
            Self::Bytes => amount.bytes,
            Self::Count => amount.block_parts,
            Self::Nanoseconds => amount.nanoseconds,
        }
    }

    /// An amount as reports show it.
    pub fn figure(self, amount: Amount) -> i64 {
        self.round(self.of(amount))
    }

    /// A sum of what [`Self::of`] gives, as reports show it.
    #[doc(hidden)]
    pub fn round(self, value: i64) -> i64 {
        if self == Self::Count { Amount::whole_blocks(value) } else { value }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Count => "count",
            Self::Nanoseconds => "nanoseconds",
        }
    }
}
