//! Which of a sample's values hold which metric. The format leaves their names to each profiler.

use heft_model::{SourceCaveat, StoredMetric, Unit};
use heft_pprof::sample_types;

use crate::{Cause, caveats};

pub const METRICS: [StoredMetric; 3] = [StoredMetric::Live, StoredMetric::Allocated, StoredMetric::Temporary];
const UNITS: [Unit; 2] = [Unit::Count, Unit::Bytes];
/// How many sample types an error lists.
const MAX_LISTED: usize = 8;

/// async-profiler's, which has one sample type in either unit.
const ASYNC_PROFILERS: &str = "allocations";

/// The names of blocks and of bytes in the profiles of Java and .NET. A metric takes the first row that a profile has, since
/// the others would count the same blocks again. The names within a row are added up.
const MANAGED: [(StoredMetric, [&[&str]; 2]); 9] = [
    // Datadog's profilers, and Pyroscope's fork of the one for .NET.
    (StoredMetric::Live, [&["inuse-objects"], &["inuse-space"]]),
    (StoredMetric::Allocated, [&["alloc-samples"], &["alloc-size", "alloc-space"]]),
    (StoredMetric::Allocated, [&["alloc_samples"], &["alloc_size"]]),
    // Java Flight Recorder's events, as Pyroscope converts them.
    (StoredMetric::Live, [&["live"], &[]]),
    (
        StoredMetric::Allocated,
        [
            &["alloc_in_new_tlab_objects", "alloc_outside_tlab_objects"],
            &["alloc_in_new_tlab_bytes", "alloc_outside_tlab_bytes"],
        ],
    ),
    (StoredMetric::Allocated, [&["alloc_sample_objects"], &["alloc_sample_bytes"]]),
    (StoredMetric::Allocated, [&["malloc_objects"], &["malloc_bytes"]]),
    // The same, as async-profiler converts them.
    (StoredMetric::Allocated, [&[ASYNC_PROFILERS], &[ASYNC_PROFILERS]]),
    (StoredMetric::Allocated, [&["malloc"], &["malloc"]]),
];

pub struct Columns {
    /// For each of [`METRICS`], the values that add up to its blocks and to its bytes.
    pub indexes: [[Vec<usize>; 2]; 3],
    /// Those of the names that are from [`MANAGED`].
    managed: Vec<String>,
}

impl Columns {
    /// `types` has each value's name and unit.
    pub fn find(types: &[(String, String)]) -> Result<Self, Cause> {
        let find = |name: &str, unit: Unit| types.iter().position(|kind| kind.0 == name && kind.1 == unit.name());
        let mut managed = Vec::new();
        let indexes = METRICS.map(|metric| {
            let standard = [0, 1].map(|index| {
                let (name, unit) = sample_types(metric).swap_remove(index);
                // pprof drops `inuse_` when it converts a dump that has no other kind.
                Vec::from_iter(find(&name, unit).or_else(|| find(name.strip_prefix("inuse_")?, unit)))
            });
            let is_found = |pair: &[Vec<usize>; 2]| pair.iter().any(|indexes| !indexes.is_empty());
            if is_found(&standard) {
                return standard;
            }
            let mut rows = MANAGED.iter().filter(|row| row.0 == metric).map(|(_, names)| {
                [0, 1].map(|index| Vec::from_iter(names[index].iter().filter_map(|name| find(name, UNITS[index]))))
            });
            let found = rows.find(is_found).unwrap_or_default();
            managed.extend(found.iter().flatten().map(|&index| types[index].0.clone()));
            found
        });
        if indexes.as_flattened().iter().all(Vec::is_empty) {
            let names = types.iter().take(MAX_LISTED).map(|(name, unit)| format!("{name:.40} ({unit:.20})"));
            return Err(Cause::NotOfHeap(Vec::from_iter(names).join(", ")));
        }
        managed.dedup();
        Ok(Self { indexes, managed })
    }

    /// The blocks and the bytes of each of [`METRICS`].
    pub fn read(&self, values: &[i64]) -> [[i64; 2]; 3] {
        let sum = |indexes: &Vec<usize>| indexes.iter().fold(0, |sum, &index| values[index].saturating_add(sum));
        self.indexes.each_ref().map(|pair| pair.each_ref().map(sum))
    }

    pub fn lacked_metrics(&self) -> impl Iterator<Item = StoredMetric> {
        METRICS
            .into_iter()
            .zip(&self.indexes)
            .filter(|(_, pair)| pair.iter().all(Vec::is_empty))
            .map(|(metric, _)| metric)
    }

    pub fn caveats(&self, is_rate_known: bool) -> Vec<SourceCaveat> {
        let mut found = Vec::new();
        for (metric, [blocks, bytes]) in METRICS.into_iter().zip(&self.indexes) {
            let what = match (blocks.is_empty(), bytes.is_empty()) {
                (true, true) if metric == StoredMetric::Live => "live bytes and blocks",
                (true, false) => "blocks",
                (false, true) => "bytes",
                _ => continue,
            };
            found.push(caveats::missing_sample_type(what, metric));
        }
        let managed = Vec::from_iter(self.managed.iter().map(String::as_str));
        found.extend((!managed.is_empty() && !is_rate_known).then(|| caveats::unknown_sampling(&managed)));
        found.extend(managed.contains(&ASYNC_PROFILERS).then(caveats::allocated_or_live));
        found
    }
}
