//! Which units of debug data describe an address. A library has thousands, and a profile has frames in a few.

use std::cell::{OnceCell, RefCell};
use std::ops::RangeInclusive;
use std::time::Instant;

use addr2line::Context;
use gimli::{AttributeValue, DebugInfoOffset, EndianReader, NativeEndian, SectionId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Image, Usage};

pub type Reader = EndianReader<NativeEndian, Image>;
type Names = FxHashSet<Vec<u8>>;

/// For [`Usage::is_idle`]. A parsed unit takes several times the room of its bytes, and most are needed only briefly.
const IDLE_FACTOR: u32 = 32;

/// The others describe variables, types and macros.
const NEEDED: [SectionId; 9] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

/// One file's debug data, decompressed.
struct Sections {
    units: Image,
    others: FxHashMap<SectionId, Image>,
}

impl Sections {
    fn of(image: &Image) -> Self {
        let units = || image.section(SectionId::DebugInfo.name()).unwrap_or_default();
        let others = || NEEDED.into_iter().filter_map(|id| Some((id, image.section(id.name())?))).collect();
        // `.debug_info` takes as long to decompress as all the other sections, so a second thread does those.
        std::thread::scope(|scope| {
            let helper = std::thread::Builder::new().spawn_scoped(scope, others);
            Self { units: units(), others: helper.ok().and_then(|helper| helper.join().ok()).unwrap_or_else(others) }
        })
    }

    /// With only `part` of the units, if that is given.
    fn dwarf(&self, part: Option<&Image>) -> gimli::Dwarf<Reader> {
        let Ok(dwarf) = gimli::Dwarf::load(|id| {
            let bytes = match id {
                SectionId::DebugInfo => part.or(Some(&self.units)),
                // It refers to units by their offsets in the whole section, which are wrong for a part.
                SectionId::DebugAranges if part.is_some() => None,
                _ => self.others.get(&id),
            };
            Ok::<_, std::convert::Infallible>(Reader::new(bytes.cloned().unwrap_or_default(), NativeEndian))
        });
        dwarf
    }
}

struct Span {
    range: gimli::Range,
    unit: usize,
    /// Of this span and those before it. A search backwards can stop once the address lies beyond it.
    greatest_end: u64,
}

/// Sorted by start. They may overlap.
struct Spans(Vec<Span>);

impl Spans {
    fn new(mut ranges: Vec<(gimli::Range, usize)>) -> Self {
        // The linker puts the code that it discards at 0.
        ranges.retain(|(range, _)| range.begin != 0);
        ranges.sort_unstable();
        let mut greatest_end = 0;
        let spans = ranges.into_iter().map(|(range, unit)| {
            greatest_end = range.end.max(greatest_end);
            Span { range, unit, greatest_end }
        });
        Self(spans.collect())
    }

    fn units_at(&self, address: u64) -> impl Iterator<Item = usize> {
        let before = &self.0[..self.0.partition_point(|span| span.range.begin <= address)];
        let near = before.iter().rev().take_while(move |span| address < span.greatest_end);
        near.filter(move |span| address < span.range.end).map(|span| span.unit)
    }
}

/// A unit is known by its offset, and parsed when an address first falls in it.
pub struct Units {
    own: Sections,
    /// What `dwz` has moved out.
    supplementary: Option<Sections>,
    dwarf: gimli::Dwarf<Reader>,
    /// From `.debug_aranges`, which clang leaves out.
    listed: Spans,
    unlisted: OnceCell<Spans>,
    /// Those of all units, in order.
    offsets: Vec<usize>,
    /// The units that an address has needed.
    needed: RefCell<FxHashMap<usize, Needed>>,
    whole: OnceCell<Option<Context<Reader>>>,
    /// The functions in each range of units that [`Self::defines`] has searched.
    defined: RefCell<FxHashMap<RangeInclusive<usize>, Names>>,
}

struct Needed {
    can_be_read_alone: bool,
    /// `None` for a unit that cannot be read without the others, or that has been idle.
    parsed: Option<Box<Context<Reader>>>,
    usage: Usage,
}

impl Units {
    pub fn new(image: &Image, supplementary: Option<&Image>) -> Self {
        let (own, supplementary) = (Sections::of(image), supplementary.map(Sections::of));
        let dwarf = own.dwarf(None);
        let listed = Spans::new(listed_ranges(&dwarf));
        let offsets = headers(&dwarf).map(|(offset, _)| offset).collect();
        let (unlisted, needed, whole, defined) = Default::default();
        Self { own, supplementary, dwarf, listed, unlisted, offsets, needed, whole, defined }
    }

    /// The first answer that `ask` gets from a unit that may describe an address.
    pub fn find_map<T>(&self, address: u64, ask: impl Fn(&Context<Reader>) -> Option<T>) -> Option<T> {
        let mut needed = self.needed.borrow_mut();
        self.offsets_at(address).filter(|unit| self.offsets.binary_search(unit).is_ok()).find_map(|unit| {
            let Needed { can_be_read_alone, parsed, usage } = needed.entry(unit).or_insert_with(|| Needed {
                can_be_read_alone: self.is_self_contained(unit),
                parsed: None,
                usage: Usage::default(),
            });
            usage.time(|| {
                if parsed.is_none() && *can_be_read_alone {
                    *parsed = self.parse_alone(unit).map(Box::new);
                    *can_be_read_alone = parsed.is_some();
                }
                ask(parsed.as_deref().or_else(|| self.whole.get_or_init(|| self.context(None)).as_ref())?)
            })
        })
    }

    /// Returns whether there were any. They are parsed again if an address needs them.
    pub fn drop_idle(&mut self, now: Instant) -> bool {
        let idle = self.needed.get_mut().values_mut().filter(|unit| unit.usage.is_idle(now, IDLE_FACTOR));
        idle.filter_map(|unit| unit.parsed.take()).count() > 0
    }

    /// Those outside `.debug_aranges` come last, since finding them is slow.
    fn offsets_at(&self, address: u64) -> impl Iterator<Item = usize> {
        let unlisted = std::iter::once_with(move || self.unlisted.get_or_init(|| self.find_unlisted()));
        self.listed.units_at(address).chain(unlisted.flat_map(move |spans| spans.units_at(address)))
    }

    /// Whether any unit is only a skeleton, whose functions are in another file.
    pub fn has_skeletons(&self) -> bool {
        let has_split_name = |header: &gimli::UnitHeader<Reader>| {
            let abbreviations = self.dwarf.abbreviations(header).ok()?;
            let root = header.entries_raw(&abbreviations, None).ok()?.read_abbreviation().ok()??;
            Some(root.attributes().iter().any(|attribute| attribute.name() == gimli::DW_AT_GNU_dwo_name))
        };
        // DWARF 4 marks a skeleton only by an attribute, which is slow to look for. A file without `.debug_addr` can have
        // no skeletons, so it is spared the search.
        let has_addresses = self.own.others.contains_key(&SectionId::DebugAddr);
        has_addresses
            && headers(&self.dwarf).any(|(_, header)| match header.type_() {
                gimli::UnitType::Skeleton(_) => true,
                _ => header.version() < 5 && has_split_name(&header) == Some(true),
            })
    }

    /// Whether a function of this name has a body in the source, even if its code has been dropped: in the unit at an
    /// address, or else in any.
    pub fn defines(&self, name: &str, address: Option<u64>) -> bool {
        let units = match address {
            Some(address) => self.offsets_at(address).next().map(|unit| unit..=unit),
            None => Some(0..=usize::MAX),
        };
        let Some(units) = units else { return false };
        let search = |units: &RangeInclusive<usize>| {
            let mut names = FxHashSet::default();
            for &unit in self.offsets.iter().filter(|unit| units.contains(unit)) {
                _ = add_defined_functions(&self.dwarf, unit, &mut names);
            }
            names
        };
        self.defined.borrow_mut().entry(units).or_insert_with_key(search).contains(name.as_bytes())
    }

    fn find_unlisted(&self) -> Spans {
        let (listed, mut found) = (FxHashSet::from_iter(self.listed.0.iter().map(|span| span.unit)), Vec::new());
        for (offset, header) in headers(&self.dwarf).filter(|(offset, _)| !listed.contains(offset)) {
            if let Ok(mut ranges) = self.dwarf.unit(header).and_then(|unit| self.dwarf.unit_ranges(&unit)) {
                found.extend(std::iter::from_fn(|| Some((ranges.next().ok()??, offset))));
            }
        }
        Spans::new(found)
    }

    fn is_self_contained(&self, unit: usize) -> bool {
        let header = self.dwarf.debug_info.header_from_offset(DebugInfoOffset(unit));
        header.and_then(|header| is_self_contained(&self.dwarf, &header)) == Ok(true)
    }

    fn parse_alone(&self, unit: usize) -> Option<Context<Reader>> {
        let header = self.dwarf.debug_info.header_from_offset(DebugInfoOffset(unit)).ok()?;
        let end = unit.checked_add(header.length_including_self())?;
        self.context(Some(&self.own.units.slice(unit as u64..end as u64)?))
    }

    fn context(&self, part: Option<&Image>) -> Option<Context<Reader>> {
        let mut dwarf = self.own.dwarf(part);
        if let Some(supplementary) = &self.supplementary {
            dwarf.set_sup(supplementary.dwarf(part.map(|_| Image::default()).as_ref()));
        }
        Context::from_dwarf(dwarf).ok()
    }
}

/// All the units of one file.
pub fn whole_dwarf(image: &Image) -> gimli::Dwarf<Reader> {
    Sections::of(image).dwarf(None)
}

pub fn headers(dwarf: &gimli::Dwarf<Reader>) -> impl Iterator<Item = (usize, gimli::UnitHeader<Reader>)> + use<> {
    let mut units = dwarf.units();
    std::iter::from_fn(move || units.next().ok()?)
        .filter_map(|header| Some((header.offset().as_debug_info_offset()?.0, header)))
}

fn listed_ranges(dwarf: &gimli::Dwarf<Reader>) -> Vec<(gimli::Range, usize)> {
    let (mut sets, mut ranges) = (dwarf.debug_aranges.headers(), Vec::new());
    while let Ok(Some(set)) = sets.next() {
        let (mut entries, unit) = (set.entries(), set.debug_info_offset().0);
        // After an error, the iterator either goes on to the next entry or ends.
        let entries = std::iter::from_fn(|| entries.next().transpose()).flatten();
        ranges.extend(entries.map(|entry| (entry.range(), unit)));
    }
    ranges
}

/// Most entries describe types and variables, and are skipped without being parsed.
fn add_defined_functions(dwarf: &gimli::Dwarf<Reader>, offset: usize, names: &mut Names) -> gimli::Result<()> {
    use gimli::constants::*;
    let unit = dwarf.unit(dwarf.debug_info.header_from_offset(DebugInfoOffset(offset))?)?;
    let mut entries = unit.entries_raw(None)?;
    while !entries.is_empty() {
        let Some(entry) = entries.read_abbreviation()? else { continue };
        let has = |name| entry.attributes().iter().any(|attribute| attribute.name() == name);
        let is_definition = entry.tag() == DW_TAG_subprogram && !has(DW_AT_declaration);
        if !is_definition && entry.tag() != DW_TAG_compile_unit {
            entries.skip_attributes(entry.attributes())?;
            continue;
        }
        for &specification in entry.attributes() {
            let attribute = entries.read_attribute(specification)?;
            // An assembler describes each alias as a function.
            if attribute.value() == AttributeValue::Language(DW_LANG_Mips_Assembler) {
                return Ok(());
            } else if is_definition && attribute.name() == DW_AT_name {
                names.extend(dwarf.attr_string(&unit, attribute.value()).map(|name| name.bytes().to_vec()));
            }
        }
    }
    Ok(())
}

/// Whether no function takes its name from another unit, as after `dwz` or link-time optimisation.
fn is_self_contained(dwarf: &gimli::Dwarf<Reader>, unit: &gimli::UnitHeader<Reader>) -> gimli::Result<bool> {
    use gimli::constants::*;
    let leads_out = |attribute: &gimli::AttributeSpecification| {
        [DW_AT_abstract_origin, DW_AT_specification].contains(&attribute.name())
            && ![DW_FORM_ref1, DW_FORM_ref2, DW_FORM_ref4, DW_FORM_ref8, DW_FORM_ref_udata].contains(&attribute.form())
    };
    let abbreviations = dwarf.abbreviations(unit)?;
    let mut entries = unit.entries_raw(&abbreviations, None)?;
    while !entries.is_empty() {
        let Some(entry) = entries.read_abbreviation()? else { continue };
        let is_function = [DW_TAG_subprogram, DW_TAG_inlined_subroutine].contains(&entry.tag());
        if is_function && entry.attributes().iter().any(leads_out) {
            return Ok(false);
        }
        entries.skip_attributes(entry.attributes())?;
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::Spans;

    #[test]
    fn a_span_is_found_behind_those_that_it_encloses() {
        let ranges =
            [(0, 900), (10, 100), (20, 30), (40, 50), (200, 210)].map(|(begin, end)| gimli::Range { begin, end });
        let spans = Spans::new(ranges.into_iter().zip(0..).collect());
        let at = |address| spans.units_at(address).collect::<Vec<_>>();
        assert_eq!([at(5), at(45), at(60), at(100), at(200)], [vec![], vec![3, 1], vec![1], vec![], vec![4]]);
    }
}
