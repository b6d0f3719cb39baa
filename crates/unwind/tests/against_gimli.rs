//! The table reader, checked on real libraries against gimli, and on damaged ones against panics.

use gimli::{BaseAddresses, CfaRule, CieOrFde, EhFrame, NativeEndian, RegisterRule, UnwindContext, UnwindSection};
use heft_unwind::cfi::{Cfa, Lookup, Saved};
use heft_unwind::{Rule, Section, Tables};
use object::{Object, ObjectSection};
use proptest::prelude::*;

const IS_ARM: bool = cfg!(target_arch = "aarch64");
const FP: u16 = if IS_ARM { 29 } else { 6 };
const RETURN: u16 = if IS_ARM { 30 } else { 16 };

/// This test's own executable, libc, the loader and the rest.
fn loaded_files() -> Vec<String> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    maps.lines().filter(|line| line.contains("r-xp")).filter_map(|line| Some(line[line.find('/')?..].into())).collect()
}

fn section<'a>(file: &object::File<'a>, name: &str) -> Section<'a> {
    let section = file.section_by_name(name).unwrap();
    Section { address: section.address(), bytes: section.data().unwrap() }
}

fn agrees(ours: Saved, theirs: RegisterRule<usize>) -> bool {
    match theirs {
        RegisterRule::Offset(offset) => ours == Saved::AtCfa(offset as i32),
        RegisterRule::Undefined | RegisterRule::SameValue => matches!(ours, Saved::Unchanged | Saved::Undefined),
        _ => matches!(ours, Saved::AtRegister { .. } | Saved::Other),
    }
}

#[test]
fn every_row_of_every_loaded_library_agrees() {
    let mut compared = 0;
    for path in loaded_files() {
        let bytes = std::fs::read(&path).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let entries = section(&file, ".eh_frame");
        let tables = Tables::new(section(&file, ".eh_frame_hdr"), |_| Some(entries)).unwrap();
        let mut theirs = EhFrame::new(entries.bytes, NativeEndian);
        theirs.set_vendor(if IS_ARM { gimli::Vendor::AArch64 } else { gimli::Vendor::Default });
        let bases = BaseAddresses::default().set_eh_frame(entries.address);
        let (mut all, mut context) = (theirs.entries(&bases), UnwindContext::new());
        while let Some(entry) = all.next().unwrap() {
            let CieOrFde::Fde(entry) = entry else { continue };
            let entry = entry.parse(EhFrame::cie_from_offset).unwrap();
            let mut rows = entry.rows(&theirs, &bases, &mut context).unwrap();
            while let Ok(Some(row)) = rows.next_row() {
                for address in [row.start_address(), row.end_address() - 1].into_iter().filter(|&a| row.contains(a)) {
                    let found = tables.lookup(address, FP.into());
                    let same = match found {
                        Lookup::Row(ours) => {
                            let same_cfa = match *row.cfa() {
                                CfaRule::RegisterAndOffset { register, offset } => {
                                    ours.cfa == Cfa::Offset { register: register.0 as u8, offset: offset as i32 }
                                }
                                CfaRule::Expression(_) => !matches!(ours.cfa, Cfa::Offset { .. }),
                            };
                            same_cfa
                                && agrees(ours.fp, row.register(gimli::Register(FP)))
                                && agrees(ours.return_address, row.register(gimli::Register(RETURN)))
                        }
                        other => other == Lookup::SignalTrampoline && entry.is_signal_trampoline(),
                    };
                    assert!(same, "{path} at {address:#x}: {found:?} against {row:?}");
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 20_000, "only {compared} rows");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn damaged_tables_give_rules_and_never_a_panic(damage in prop::collection::vec(any::<(usize, u8)>(), 500)) {
        let path = loaded_files().into_iter().find(|path| path.contains("ld-")).unwrap();
        let bytes = std::fs::read(path).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let (entries, text) = (section(&file, ".eh_frame"), section(&file, ".text"));
        let mut damaged = entries.bytes.to_vec();
        for (at, byte) in damage {
            damaged[at % entries.bytes.len()] = byte;
        }
        let tables = Tables::new(section(&file, ".eh_frame_hdr"), |_| Some(Section { bytes: &damaged, ..entries }));
        let rules = (0..text.bytes.len() as u64).step_by(37).map(|at| Rule::find(&tables.unwrap(), text.address + at));
        prop_assert!(rules.filter(|&rule| rule == Rule::UNSUPPORTED).count() > 0);
    }
}
