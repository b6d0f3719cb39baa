//! Recordings. An input is a whole file, or else bare chunks, which are given their compression and checksums here.
//!
//! A bare chunk is its kind, a 16-bit length and its content.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if heft_trace::looks_like_recording(input) {
        return heft_fuzz::report_on(input);
    }
    let (mut file, mut input) = (b"\x89HEFT\r\n\x1a\x01\0\0\0".to_vec(), input);
    while let Some((&[kind @ .., low, high], rest)) = input.split_first_chunk::<6>() {
        let content;
        (content, input) = rest.split_at(usize::from(u16::from_le_bytes([low, high])).min(rest.len()));
        let stored = raw_frame(content);
        let fields = [stored.len() as u32, content.len() as u32, crc32fast::hash(&stored)].map(u32::to_le_bytes);
        let header = [&kind, fields.as_flattened()].concat();
        file.extend([&header[..], &crc32fast::hash(&header).to_le_bytes(), &stored].concat());
    }
    heft_fuzz::report_on(&file);
});

/// A Zstandard frame with a window of 128 KiB and one block, which is not compressed.
fn raw_frame(content: &[u8]) -> Vec<u8> {
    let block = ((content.len() as u32) << 3 | 1).to_le_bytes();
    [&[0x28, 0xb5, 0x2f, 0xfd, 0, 7 << 3], &block[..3], content].concat()
}
