//! Caveats as sentences.

use std::borrow::Cow;

use heft_model::SourceCaveat;
use heft_query::{Cause, Caveats, ToCurrent};
use heft_report::caveats::{self, CUT_SHORT};

use crate::{FaultSource, Profile};

/// What a reader should know before trusting the figures.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quality {
    /// The longest sampling period, if the figures are estimates.
    pub sample_period: Option<u64>,
    /// Events that were not recorded.
    pub lost: u64,
    /// Faults that were recorded without their callers.
    pub lost_callers: u64,
    /// How faults were traced, if the figures are of faults.
    pub fault_source: Option<FaultSource>,
    /// A recording is cut short, or still being written.
    pub is_cut_short: bool,
    /// Reasons why the figures may be wrong or incomplete.
    pub warnings: Vec<String>,
    /// Reasons why they may be hard to read.
    pub notes: Vec<String>,
}

impl Quality {
    /// All that bears on any metric, whatever is selected.
    pub fn of_recording(profile: &Profile) -> Self {
        Self { sample_period: None, ..Self::released(&Caveats::of_recording(profile)) }
    }

    /// For a reader that knows that the recording is still being written.
    pub fn excuse_missing_end(&mut self) {
        // This shape holds sentences and no ids.
        self.warnings.retain(|warning| !warning.starts_with(CUT_SHORT));
    }

    pub(crate) fn released(caveats: &Caveats) -> Self {
        Self {
            sample_period: caveats.sample_period(),
            lost: caveats.lost(),
            lost_callers: caveats.lost_callers,
            fault_source: caveats.fault_source,
            is_cut_short: caveats.is_cut_short(),
            warnings: caveats::warnings(caveats),
            notes: caveats::notes(caveats),
        }
    }

    /// A caller may have changed the sentences, so they are passed on as they stand.
    pub(crate) fn current(&self) -> Caveats {
        let (mut caveats, untyped) =
            (Caveats::default(), |text| Cause::Source(SourceCaveat::new(SourceCaveat::UNTYPED, text)));
        (caveats.lost_events, caveats.lost_callers, caveats.fault_source) =
            (self.lost, self.lost_callers, self.fault_source);
        if let Some(period) = self.sample_period {
            caveats.note_in_answer(Cause::Sampled { period });
        }
        if self.is_cut_short {
            caveats.note_in_answer(Cause::CutShort { read_up_to: None });
        }
        for warning in &self.warnings {
            caveats.warn(untyped(warning));
        }
        for note in &self.notes {
            caveats.note(untyped(note));
        }
        caveats
    }
}

impl ToCurrent<Caveats> for Quality {
    fn to_current(&self) -> Cow<'_, Caveats> {
        Cow::Owned(self.current())
    }
}

/// Turns a field's present type into its released one, or back. Most have not changed.
pub(crate) trait Convert<T> {
    fn convert(self) -> T;
}

impl<T> Convert<T> for T {
    fn convert(self) -> T {
        self
    }
}

/// Defines the released shape of one of `heft_analysis`'s answers, and the conversions both ways.
///
/// It has the fields that are listed, then `gaps` if that word follows, and `quality` in place of `caveats`.
macro_rules! released_answer {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* } $($gaps:ident)?) => {
        $(#[$meta])*
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
            $(pub $gaps: Vec<heft_query::Gap>,)?
            pub quality: $crate::query::Quality,
        }

        impl $name {
            pub(crate) fn released(current: heft_analysis::$name) -> Self {
                Self {
                    $($field: $crate::query::quality::Convert::convert(current.$field),)*
                    $($gaps: current.caveats.gaps().cloned().collect(),)?
                    quality: $crate::query::Quality::released(&current.caveats),
                }
            }
        }

        impl heft_query::ToCurrent<heft_analysis::$name> for $name {
            fn to_current(&self) -> std::borrow::Cow<'_, heft_analysis::$name> {
                let caveats = self.quality.current();
                $(let caveats = $crate::query::quality::with_gaps(caveats, &self.$gaps);)?
                #[allow(clippy::needless_update, reason = "only some answers have gained fields")]
                std::borrow::Cow::Owned(heft_analysis::$name {
                    $($field: $crate::query::quality::Convert::convert(self.$field.clone()),)*
                    caveats,
                    ..Default::default()
                })
            }
        }
    };
}
pub(crate) use released_answer;

pub(crate) fn with_gaps(mut caveats: Caveats, gaps: &[heft_query::Gap]) -> Caveats {
    for gap in gaps {
        caveats.add_gap(gap.clone(), heft_query::Weight::Warning);
    }
    caveats
}
