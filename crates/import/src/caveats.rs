//! Everything that an importer warns of. The ids, the figures and the wording are all here.

use std::path::Path;

use heft_model::{SourceCaveat, StoredMetric};

use crate::text::excerpt;

/// The id of [`no_maps`].
pub const NO_MAPS: &str = "dump-without-maps";

/// For a caveat about one of several files.
pub fn in_file(path: &Path, caveat: &SourceCaveat) -> SourceCaveat {
    SourceCaveat { text: format!("{}: {}", path.display(), caveat.text), ..caveat.clone() }
}

/// A warning that the file itself holds, without an id.
pub fn quoted(text: &str) -> SourceCaveat {
    SourceCaveat::new(SourceCaveat::UNTYPED, text)
}

pub fn no_maps(last_line: usize) -> SourceCaveat {
    let text = format!(
        "the dump has no maps after line {last_line} (MAPPED_LIBRARIES), so it may be cut short, and libraries have no names"
    );
    SourceCaveat::new("dump-without-maps", text).with_figure("line", last_line as u64)
}

pub fn bad_mapping(number: usize, line: &str) -> SourceCaveat {
    let text = format!("line {number} is no mapping, so the dump may be cut short: {}", excerpt(line));
    SourceCaveat::new("dump-bad-mapping", text).with_figure("line", number as u64)
}

pub fn shortfall(held: u64, total: u64) -> String {
    format!("the dump is cut short: its records hold {held} of the {total} bytes in its header")
}

pub fn dump_cut_short(held: u64, total: u64) -> SourceCaveat {
    let text = format!("{} (gperftools cuts dumps at 1 MiB)", shortfall(held, total));
    SourceCaveat::new("dump-cut-short", text).with_figure("bytes", held).with_figure("total", total)
}

pub fn unmapped_addresses(count: u64) -> SourceCaveat {
    let text = format!(
        "{count} addresses are in no mapped file: the dump is cut short, or their code was unloaded or generated"
    );
    SourceCaveat::new("unmapped-addresses", text).with_figure("addresses", count)
}

pub fn doubtful_binary(path: &Path, outside_calls: usize, addresses: usize) -> SourceCaveat {
    let text = format!(
        "{}: {outside_calls} of the dump's {addresses} addresses follow no call in it, so it may be another build, with \
         wrong names",
        path.display()
    );
    let caveat = SourceCaveat::new("doubtful-binary", text);
    caveat.with_figure("addresses", outside_calls as u64).with_figure("total", addresses as u64)
}

/// `used` is the file that was taken in its place.
pub fn wrong_binary(path: &Path, mapped: &str, used: Option<&Path>) -> SourceCaveat {
    let outcome = used.map_or(", so those frames have no names".into(), |used| format!("; using {}", used.display()));
    let text = format!(
        "{} is the wrong binary: it does not match the {mapped} that the dump was made from{outcome}",
        path.display()
    );
    SourceCaveat::new("wrong-binary", text)
}

/// `library` is the one that the file was offered for, if it was for one.
pub fn other_build(path: &Path, library: Option<&str>) -> SourceCaveat {
    let reason = match library {
        Some(library) => format!("its build id is not that of {library}"),
        None => "nothing in the recording has its build id".into(),
    };
    SourceCaveat::new("other-build", format!("{} was not used: {reason}", path.display()))
}

pub fn no_unit() -> SourceCaveat {
    SourceCaveat::new("no-unit", "folded stacks have no unit: values are read as live bytes, and blocks show as 0")
}

pub fn no_last_newline(path: &Path) -> SourceCaveat {
    let text = format!("{} does not end with a newline, so it may be cut short", path.display());
    SourceCaveat::new("no-last-newline", text)
}

pub fn heaptrack_attached() -> SourceCaveat {
    SourceCaveat::new("heaptrack-attached", "heaptrack attached to a running process, and missed earlier blocks")
}

pub fn backward_faults(count: u64) -> SourceCaveat {
    let text = format!("{count} faults end before they start, and are left out");
    SourceCaveat::new("backward-faults", text).with_figure("faults", count)
}

/// `what` is "blocks", "bytes" or both.
pub fn missing_sample_type(what: &str, metric: StoredMetric) -> SourceCaveat {
    let text = format!("{what} show as 0: the profile lacks them for `{}`", metric.name());
    SourceCaveat::new("missing-sample-type", text)
}

pub fn negative_values(path: &Path) -> SourceCaveat {
    let text = format!("{} has negative values: its figures are changes, and not levels", path.display());
    SourceCaveat::new("negative-values", text)
}

pub fn unknown_sampling(sample_types: &[&str]) -> SourceCaveat {
    let text = format!(
        "the figures are the profile's {} as they stand: its profiler samples, and the file does not say at what rate \
         or whether they are scaled up",
        sample_types.join(" and ")
    );
    SourceCaveat::new("unknown-sampling", text)
}

pub fn allocated_or_live() -> SourceCaveat {
    let text = "async-profiler writes live objects under the same name as allocations: if the profile was converted with \
        --live, `allocated` is what was still live";
    SourceCaveat::new("allocated-or-live", text)
}

/// `field` is `drop_frames` or `keep_frames`.
pub fn frames_not_dropped(field: &str, pattern: &str) -> SourceCaveat {
    let text = format!(
        "the profile's {field}, {}, is no regular expression that heft reads, so the allocator's frames may be blamed",
        excerpt(pattern)
    );
    SourceCaveat::new("frames-not-dropped", text)
}
