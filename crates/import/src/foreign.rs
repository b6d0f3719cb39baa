//! What a file that heft does not read seems to be.

/// What a binary file starts with, and what it then is.
const SIGNATURES: [(&[u8], &str); 14] = [
    (b"PERFILE2", "a recording of perf"),
    (b"memray\0", "a capture of memray"),
    (b"JAVA PROFILE 1.", "a Java heap dump"),
    (b"FLR\0", "a Java Flight Recorder file"),
    (b"go 1.", "a Go execution trace"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"PK\x03\x04", "a zip archive; unpack it first"),
    (b"\xfd7zXZ\0", "compressed with xz; unpack it first"),
    (b"\x04\x22\x4d\x18", "compressed with lz4; unpack it first"),
    (b"BZh91AY", "compressed with bzip2; unpack it first"),
    (b"\x1f\x8b", "compressed twice; unpack it first"),
    (b"\x89PNG", "a PNG picture"),
    (b"\xff\xd8\xff", "a JPEG picture"),
    (b"%PDF-", "a PDF document"),
];

/// What a text starts with, and what it then is.
const OPENINGS: [(&str, &str); 11] = [
    ("desc:", "the output of Valgrind's massif"),
    ("# callgrind format", "a callgrind file"),
    ("events:", "a callgrind file"),
    ("digraph ", "a Graphviz graph"),
    ("name,self,", "a CSV report of heft's; give the recording that it was made from"),
    ("Total: ", "a report of jeprof or pprof; give the dump that it was made from"),
    ("version https://git-lfs", "a Git LFS pointer; fetch the file itself"),
    ("#!", "a script; to profile it, run `heft record -- COMMAND`"),
    ("<!doctype html", "a web page"),
    ("<html", "a web page"),
    ("<svg", "an SVG picture"),
];

/// A CPU profile of gperftools starts with the words 0 and 3, of 32 or 64 bits and in either order of bytes.
pub fn is_cpu_profile(start: &[u8]) -> bool {
    let starts = |width: usize, three_at: usize| {
        (0..2 * width).all(|at| start.get(at) == Some(if at == three_at { &3 } else { &0 }))
    };
    [4, 8].into_iter().any(|width| starts(width, width) || starts(width, 2 * width - 1))
}

pub fn by_signature(start: &[u8]) -> Option<&'static str> {
    match start {
        [0x7f, b'E', b'L', b'F', ..] if start.get(16) == Some(&4) => Some("a core dump"),
        [0x7f, b'E', b'L', b'F', ..] => Some("a program or a library; to profile one, run `heft record -- COMMAND`"),
        _ if start.get(257..262) == Some(b"ustar") => Some("a tar archive; unpack it first"),
        _ => SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)).map(|known| known.1),
    }
}

pub fn by_text(text: &str) -> Option<&'static str> {
    let text = text.trim_start();
    let start = &text[..text.floor_char_boundary(4096)];
    let opens_with = |opening: &str| start.get(..opening.len()).is_some_and(|it| it.eq_ignore_ascii_case(opening));
    if start.strip_prefix(['{', '[']).is_some_and(|rest| rest.trim_start().starts_with(['"', '{', '['])) {
        let keys = [
            ("\"traceEvents\"", "a trace for Perfetto or Chrome"),
            ("\"dhatFileVersion\"", "the output of Valgrind's DHAT"),
            ("\"node_fields\"", "a JavaScript heap snapshot"),
            ("\"sampled\":", "a JSON report of heft's; give the recording that it was made from"),
        ];
        return Some(keys.iter().find(|(key, _)| start.contains(key)).map_or("JSON", |known| known.1));
    } else if opens_with("<?xml") {
        return Some(if start.contains("<svg") { "an SVG picture" } else { "XML" });
    }
    OPENINGS.iter().find(|(opening, _)| opens_with(opening)).map(|known| known.1)
}
