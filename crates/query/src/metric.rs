//! What is measured.

use heft_model::{Profile, Run, StoredMetric, Unit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Metric {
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
    /// The same, with each page counted once among the selected processes.
    Pss,
    /// Page faults, by their number.
    Faults,
    /// Page faults, by their duration.
    FaultTime,
    /// Heap blocks that no root reaches.
    Leaked,
    /// Heap blocks that a root reaches, by the path from it.
    Retained,
}

impl Metric {
    pub const ALL: [Self; 10] = [
        Self::Live,
        Self::Allocated,
        Self::Temporary,
        Self::Mapped,
        Self::Resident,
        Self::Pss,
        Self::Faults,
        Self::FaultTime,
        Self::Leaked,
        Self::Retained,
    ];

    /// Its name, and what a file must hold for it. The latter also gives its unit, and whether it is a level.
    fn definition(self) -> (&'static str, StoredMetric) {
        match self {
            Self::Live => ("live", StoredMetric::Live),
            Self::Allocated => ("allocated", StoredMetric::Allocated),
            Self::Temporary => ("temporary", StoredMetric::Temporary),
            Self::Mapped => ("mapped", StoredMetric::Mapped),
            Self::Resident => ("resident", StoredMetric::Resident),
            Self::Pss => ("pss", StoredMetric::Resident),
            Self::Faults => ("faults", StoredMetric::Faults),
            Self::FaultTime => ("fault-time", StoredMetric::FaultTime),
            Self::Leaked => ("leaked", StoredMetric::Live),
            Self::Retained => ("retained", StoredMetric::Live),
        }
    }

    pub fn name(self) -> &'static str {
        self.definition().0
    }

    pub fn stored(self) -> StoredMetric {
        self.definition().1
    }

    pub fn is_held_by(self, run: &Run) -> bool {
        run.holds(self.stored())
    }

    /// What it is measured in, unless blocks are counted.
    pub fn unit(self) -> Unit {
        self.stored().unit()
    }

    /// Whether it describes one moment, and not a stretch of time.
    pub fn is_level(self) -> bool {
        self.stored().is_level()
    }

    pub fn is_of_faults(self) -> bool {
        self.stored().is_of_faults()
    }

    /// Whether it comes from snapshots of what was in RAM.
    pub fn is_of_pages(self) -> bool {
        self.stored() == StoredMetric::Resident
    }

    /// Whether it comes from scans of the processes' memory.
    pub fn is_of_scans(self) -> bool {
        matches!(self, Self::Leaked | Self::Retained)
    }

    /// As [`Self::is_held_by`], and exact for the metrics of pages and of scans, which need tables of their own.
    pub fn can_be_measured_in(self, profile: &Profile) -> bool {
        if self.is_of_scans() {
            return profile.has_scans();
        } else if !self.is_of_pages() {
            return self.is_held_by(&profile.run);
        }
        !profile.snapshots.is_empty() && profile.why_lacking_pages(self == Self::Pss, false).is_none()
    }

    /// Whether it adds up heap blocks, which may be sampled or unseen.
    pub fn is_of_blocks(self) -> bool {
        matches!(self.stored(), StoredMetric::Live | StoredMetric::Allocated | StoredMetric::Temporary)
    }
}

impl From<StoredMetric> for Metric {
    fn from(stored: StoredMetric) -> Self {
        let same = Self::ALL.into_iter().find(|metric| metric.name() == stored.name());
        same.expect("every stored metric can be asked for by its own name")
    }
}
