//! Starting the tracer of faults, and what to say if it cannot start as asked.

use heft_faults::{Settings, Target, Tracer};

use crate::launch::reduced_buffer;
use crate::{Error, Options};

/// Under a limit on addresses that leaves less than this, faults get a smaller buffer than their default.
const USUAL_BUFFER: usize = 32 << 20;

/// The tracer, or why the recording has no faults.
pub fn open(options: &Options, target: &Target, notes: &mut Vec<String>) -> Result<Result<Tracer, String>, Error> {
    let Some(faults) = options.faults else { return Ok(Err("it was recorded with --only heap".into())) };
    let settings = Settings {
        source: faults.source,
        buffer_bytes: options.buffer_bytes.or_else(|| reduced_buffer(USUAL_BUFFER)),
        max_depth: options.max_depth,
        stack_bytes: faults.stack_bytes,
        is_prompt: !(options.records_heap && *target == Target::Children),
    };
    match Tracer::open(target, settings) {
        Ok(tracer) => {
            notes.extend(
                tracer.why_not_ebpf.iter().map(|refusal| format!("faults are traced with perf events: {refusal}")),
            );
            notes.extend(tracer.reduced_buffer.filter(|_| options.buffer_bytes.is_some()).map(|bytes| {
                format!(
                    "faults get a smaller buffer, of {} KiB, because of the limit on locked memory (ulimit -l)",
                    bytes >> 10
                )
            }));
            Ok(Ok(tracer))
        }
        Err(refusal) if options.records_heap && faults.source.is_none() => {
            notes.push(format!("page faults are not recorded: {refusal}"));
            Ok(Err(refusal.to_string()))
        }
        Err(refusal) => Err(Error::Faults(refusal)),
    }
}
