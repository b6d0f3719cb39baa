//! The shared memory. Whatever a program writes there, the recorder must end, and its file must open.
#![no_main]

use heft_analysis::Summary;
use heft_query::{QueryError, Scope};
use heft_record::replay::{FIRST_LANE_INDEX, LANES, Step, replay};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let steps = input.as_chunks().0.iter().map(|&[action, low, high, shift]| {
        let word = i64::from(i16::from_le_bytes([low, high])).rotate_left(shift.into()) as u64;
        let value = word.rotate_right(shift.into()) as u32;
        match action {
            ..0xe0 => Step::Append { lane: usize::from(action) % LANES, word },
            // The header's start, and then its end and the first buffers.
            0xe0..0xe8 => Step::Overwrite { index: usize::from(shift), value },
            0xe8..0xfc => Step::Overwrite { index: FIRST_LANE_INDEX - 32 + usize::from(shift), value },
            _ => Step::Round,
        }
    });
    let path = heft_fuzz::file_of(&[]);
    replay(steps, &path).unwrap();
    let profile = heft_trace::open(&path).unwrap();
    let scope = Scope::new(&profile, &Default::default(), &Default::default()).unwrap();
    Summary::new(&scope).map(drop).unwrap_or_else(|error| {
        assert!(matches!(error, QueryError::NoHeap(_)), "{error}");
    });
});
