//! pprof's gzipped `profile.proto`.

use std::collections::HashMap;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use heft_model::{FrameId, LibraryId, Unit, file_name};
use heft_pprof::{Function, Line, Location, Mapping, Message, Profile, Sample, ValueType, sample_types};
use heft_query::export::{SampleFrame, Samples};
use heft_query::{Metric, ToCurrent, Weight};

use crate::caveats;

/// Profiles keep offsets and no load addresses, so each library is given a range of this size. pprof matches the
/// mappings of two profiles only if their sizes are equal.
const LIBRARY_SPAN: u64 = 1 << 40;
const SAMPLES_AT_ONCE: usize = 4096;

struct Builder<'a> {
    samples: &'a Samples,
    profile: Profile,
    string_ids: HashMap<String, i64>,
    function_ids: HashMap<(i64, i64), u64>,
    mapping_ids: HashMap<LibraryId, u64>,
    location_ids: HashMap<FrameId, u64>,
}

/// Readers show `metric` in `unit` unless they are told otherwise.
pub fn write(
    samples: &impl ToCurrent<Samples>,
    metric: impl Into<Metric>,
    unit: Unit,
    output: &mut impl Write,
) -> io::Result<()> {
    let samples = &*samples.to_current();
    let (profile, string_ids, function_ids, mapping_ids, location_ids) = Default::default();
    let mut builder = Builder { samples, profile, string_ids, function_ids, mapping_ids, location_ids };
    builder.string("");
    builder.add_facts();
    let mut gzip = GzEncoder::new(output, Compression::fast());
    builder.write_samples(metric.into(), unit, &mut gzip)?;
    gzip.write_all(&builder.profile.encode_to_vec())?;
    gzip.try_finish()
}

impl Builder<'_> {
    fn string(&mut self, text: &str) -> i64 {
        if let Some(&id) = self.string_ids.get(text) {
            return id;
        }
        let id = self.profile.strings.len() as i64;
        self.profile.strings.push(text.into());
        self.string_ids.insert(text.into(), id);
        id
    }

    fn add_facts(&mut self) {
        let Samples { libraries, program, caveats, started, duration, .. } = self.samples;
        self.profile.time_nanos = started.as_nanos() as i64;
        self.profile.duration_nanos = duration.as_nanos() as i64;
        self.profile.period_type = Some(ValueType { name: self.string("space"), unit: self.string("bytes") });
        self.profile.period = caveats.sample_period().unwrap_or(1) as i64;
        for caveat in caveats::all(caveats).into_iter().filter(|caveat| caveat.weight >= Weight::Warning) {
            // The second comment lets heft read the caveat back with its id and its weight.
            let voids = if caveat.voids { " voids" } else { "" };
            for text in [format!("warning: {}", caveat.text), format!("caveat: {}{voids}", caveat.id)] {
                let comment = self.string(&text);
                self.profile.comments.push(comment);
            }
        }
        let own_files = || libraries.iter().skip(1).filter(|(_, library)| !library.name().contains(".so"));
        let named = own_files().find(|(_, library)| library.name() == file_name(program));
        if let Some((program, _)) = named.or(own_files().next()) {
            self.mapping(program);
        }
    }

    /// A protocol buffer reader merges messages that follow each other, so the samples can be written a part at a time.
    fn write_samples(&mut self, default_metric: Metric, default_unit: Unit, output: &mut impl Write) -> io::Result<()> {
        let samples = self.samples;
        // Scrapers know Go's heap profile by its order, which starts with what was allocated.
        let mut metrics: Vec<_> = samples.metrics.iter().copied().enumerate().collect();
        metrics.sort_by_key(|&(_, metric)| metric != Metric::Allocated);
        let (mut columns, mut part) = (Vec::new(), Profile::default());
        for (index, metric) in metrics {
            let named = |suffix: &str, unit| (format!("{}_{suffix}", metric.name()), unit);
            let types = match metric {
                Metric::Pss => vec![named("space", Unit::Bytes)],
                Metric::Leaked | Metric::Retained => vec![named("objects", Unit::Count), named("space", Unit::Bytes)],
                _ => sample_types(metric.stored()),
            };
            for (name, unit) in types {
                let sample_type = ValueType { name: self.string(&name), unit: self.string(unit.name()) };
                part.sample_types.push(sample_type);
                if (metric, unit) == (default_metric, default_unit) {
                    self.profile.default_sample_type = sample_type.name;
                }
                columns.push((index, unit));
            }
        }
        for (frames, amounts) in samples.rows() {
            let location_ids = frames.map(|frame| self.location(frame)).collect();
            let values = columns.iter().map(|&(index, unit)| unit.figure(amounts[index])).collect();
            part.samples.push(Sample { location_ids, values });
            if part.samples.len() == SAMPLES_AT_ONCE {
                output.write_all(&std::mem::take(&mut part).encode_to_vec())?;
            }
        }
        output.write_all(&part.encode_to_vec())
    }

    fn mapping(&mut self, library: LibraryId) -> u64 {
        if let Some(&id) = self.mapping_ids.get(&library) {
            return id;
        }
        let (id, known) = (self.profile.mappings.len() as u64 + 1, &self.samples.libraries[library]);
        let build_id: String = known.build_id.iter().map(|byte| format!("{byte:02x}")).collect();
        // The mapping claims to have all its names. Otherwise pprof would look for the binary, and might find another build.
        let mapping = Mapping {
            id,
            memory_start: id.wrapping_mul(LIBRARY_SPAN),
            memory_limit: (id + 1).wrapping_mul(LIBRARY_SPAN),
            file_offset: 0,
            file: self.string(&known.path),
            build_id: self.string(&build_id),
            has_functions: true,
            has_files: true,
            has_lines: true,
            has_inline_frames: true,
        };
        self.profile.mappings.push(mapping);
        self.mapping_ids.insert(library, id);
        id
    }

    fn location(&mut self, frame: FrameId) -> u64 {
        if let Some(&id) = self.location_ids.get(&frame) {
            return id;
        }
        let SampleFrame { library, offset, ref lines } = self.samples.frames[frame];
        let mapping_id = if library == LibraryId::NONE || offset >= LIBRARY_SPAN { 0 } else { self.mapping(library) };
        let lines = lines.iter().rev().map(|line| Line {
            function_id: self.function(&line.function, line.file.as_deref().unwrap_or_default()),
            line: line.line.into(),
        });
        let (lines, id) = (lines.collect(), self.profile.locations.len() as u64 + 1);
        let address = mapping_id.wrapping_mul(LIBRARY_SPAN).wrapping_add(offset);
        self.profile.locations.push(Location { id, mapping_id, address, lines });
        self.location_ids.insert(frame, id);
        id
    }

    fn function(&mut self, name: &str, file: &str) -> u64 {
        let (name, file, functions) = (self.string(name), self.string(file), &mut self.profile.functions);
        *self.function_ids.entry((name, file)).or_insert_with(|| {
            // Given a system name that equals the name, pprof strips all between `<` and `>`, and so Rust's types.
            functions.push(Function { id: functions.len() as u64 + 1, name, system_name: 0, file });
            functions.len() as u64
        })
    }
}
