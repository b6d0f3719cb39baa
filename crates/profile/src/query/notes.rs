//! What a reader should know before trusting the figures.

use super::Metric;
use crate::{FaultSource, Profile};

/// Fewer samples than this leave an error of more than a tenth.
const FEW_SAMPLES: i64 = 100;
const CUT_SHORT: &str = "the recording is cut short or still being written";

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

fn add_once(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        list.push(text);
    }
}

impl Quality {
    /// All that bears on any metric, whatever is selected.
    pub fn of_recording(profile: &Profile) -> Self {
        let mut quality = Self::default();
        quality.add_metric(profile, Metric::Live);
        quality.add_tracing(profile);
        quality
    }

    /// For a reader that knows that the recording is still being written.
    pub fn excuse_missing_end(&mut self) {
        self.warnings.retain(|warning| !warning.starts_with(CUT_SHORT));
    }

    pub(super) fn add_note(&mut self, note: String) {
        add_once(&mut self.notes, note);
    }

    pub(super) fn add_warning(&mut self, warning: String) {
        add_once(&mut self.warnings, warning);
    }

    pub(super) fn add_caveats(&mut self, caveats: Self) {
        self.sample_period = self.sample_period.max(caveats.sample_period);
        caveats.warnings.into_iter().for_each(|warning| self.add_warning(warning));
        caveats.notes.into_iter().for_each(|note| self.add_note(note));
    }

    /// For a table by owner.
    pub(super) fn add_ownership(&mut self, profile: &Profile) {
        if let Some(reason) = &profile.run.why_no_heap {
            self.add_warning(format!(
                "faults on the heap have no owners, because the recording holds no heap: {reason}"
            ));
        } else if profile.run.scale.period().is_some() {
            self.add_warning(
                "only sampled blocks own their faults, and the rest are [unknown]; record without --sample".into(),
            );
        }
    }

    /// All that bears on one metric.
    pub(super) fn add_metric(&mut self, profile: &Profile, metric: Metric) {
        self.add_run(profile);
        if metric.is_of_faults() {
            self.add_tracing(profile);
        } else {
            self.lost = self.lost.saturating_add(profile.run.lost);
            if profile.processes.values().any(|process| process.was_attached) {
                self.add_note(
                    "heft attached to a running process, so blocks from before the attach are not counted".into(),
                );
            }
        }
    }

    pub(super) fn add_tracing(&mut self, profile: &Profile) {
        let Some(tracing) = profile.run.tracing else { return };
        self.lost = self.lost.saturating_add(tracing.lost);
        self.lost_callers = self.lost_callers.saturating_add(tracing.lost_callers);
        self.fault_source = Some(tracing.source);
        let cure = match tracing.source {
            FaultSource::Ebpf => "raise --buffer",
            FaultSource::Perf => "record under sudo, or raise `ulimit -l`",
        };
        for (count, what) in [(tracing.lost, "were lost"), (tracing.lost_callers, "lost their callers")] {
            if count > 0 {
                add_once(&mut self.warnings, format!("{count} faults {what}, because the buffer was full; {cure}"));
            }
        }
        if tracing.source == FaultSource::Perf {
            let unseen = if tracing.sees_kernel_mode { "" } else { ", and faults inside system calls are not seen" };
            let note = format!(
                "faults were traced with perf events, not eBPF: zero-page reads as zero-fill, a write to the zero page \
                 as copy-on-write, a first write to a private file page as a cache hit; sizes leave out \
                 fault-around{unseen}"
            );
            add_once(&mut self.notes, note);
        }
    }

    pub(super) fn add_run(&mut self, profile: &Profile) {
        let run = &profile.run;
        if run.ending.is_none() {
            self.is_cut_short = true;
            let seconds = run.duration.as_secs_f64();
            let text = format!("{CUT_SHORT}; it is read up to {seconds:.3} s");
            add_once(&mut self.warnings, text);
        }
        if !run.detail_from.is_zero() {
            let seconds = run.detail_from.as_secs_f64();
            self.add_note(format!(
                "to stay within --max-size, only totals and the overall peaks are left of the time before {seconds:.3} s; \
                 events and percentiles start there"
            ));
        }
        if profile.segments.len() > 1 {
            run.origin.iter().for_each(|origin| add_once(&mut self.notes, origin.clone()));
        }
        run.warnings.iter().for_each(|warning| add_once(&mut self.warnings, warning.clone()));
    }

    /// `samples` is how many recorded blocks `what` rests on.
    pub(super) fn add_samples(&mut self, profile: &Profile, what: &str, samples: i64) {
        let Some(period) = profile.run.scale.period() else { return };
        self.sample_period = self.sample_period.max(Some(period));
        let cure = "sample more often, or record exactly";
        let warning = match samples {
            0 => format!("{what} rests on no samples, so small amounts may be missing; {cure}"),
            1..FEW_SAMPLES => {
                let (plural, error) = (if samples == 1 { "" } else { "s" }, 100.0 / (samples as f64).sqrt());
                format!("{what} rests on few samples ({samples} block{plural}) and may be off by {error:.0}%; {cure}")
            }
            _ => return,
        };
        add_once(&mut self.warnings, warning);
    }
}
