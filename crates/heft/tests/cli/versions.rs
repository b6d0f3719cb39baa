//! A recording of each format version must always open, and give the same figures.

use crate::support::Folder;

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");

/// Each is of `programs/phases.c`. Beside it lie figures that it gave when it was made: options, a row and its total.
#[test]
fn a_recording_of_every_version_opens_whole() {
    for version in 1..=heft_trace::VERSION {
        let folder = Folder::new();
        std::fs::copy(format!("{RECORDINGS}/version-{version}.heft"), folder.path("run.heft")).unwrap();
        assert_eq!(folder.summary()["complete"], true);
        let figures = std::fs::read_to_string(format!("{RECORDINGS}/version-{version}.tsv")).unwrap();
        assert!(figures.lines().count() > 10);
        for line in figures.lines() {
            let [options, row, figure] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
            assert_eq!(folder.table(options).total(row).to_string(), figure, "version {version}: {line}");
        }
    }
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let (folder, newer) = (Folder::new(), heft_trace::VERSION + 1);
    let mut bytes = std::fs::read(format!("{RECORDINGS}/version-1.heft")).unwrap();
    bytes[8..12].copy_from_slice(&newer.to_le_bytes());
    std::fs::write(folder.path("run.heft"), bytes).unwrap();
    folder.run("heft report run.heft").fails(2, &format!("it has format version {newer}"));
}
