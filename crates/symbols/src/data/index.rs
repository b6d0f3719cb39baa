//! One pass over the debug data, which finds the variables, and the definition of each record by its name.

use std::hash::BuildHasher;

use gimli::constants as dw;
use gimli::{AttributeValue, Dwarf, Operation, Reader as _, Unit};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::TypeId;
use crate::units::{Reader, headers};

const STANDARD_NAMESPACES: [&[u8]; 5] = [b"std", b"__gnu_cxx", b"core", b"alloc", b"hashbrown"];
const ANONYMOUS_NAMESPACE: &[u8] = b"(anonymous namespace)";

/// A name with all that encloses it, as a hash.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    hash: u64,
    pub is_standard: bool,
}

impl Scope {
    pub fn inner(self, name: &[u8]) -> Self {
        let is_standard = self.is_standard || (self == Self::default() && STANDARD_NAMESPACES.contains(&name));
        Self { hash: FxBuildHasher.hash_one((self.hash, name)), is_standard }
    }
}

#[derive(Default)]
pub struct Index {
    /// The entry of each variable, by its address and whether it is thread-local.
    pub variables: FxHashMap<(u64, bool), TypeId>,
    /// Each record's own full name, in order of their entries.
    records: Vec<(TypeId, Scope)>,
    /// With their sizes. `None` if the name has definitions that differ, as C allows.
    definitions: FxHashMap<Scope, Option<(TypeId, u64)>>,
}

pub fn is_record(tag: dw::DwTag) -> bool {
    [dw::DW_TAG_structure_type, dw::DW_TAG_class_type, dw::DW_TAG_union_type].contains(&tag)
}

impl Index {
    pub fn new(dwarf: &Dwarf<Reader>) -> Self {
        let mut index = Self::default();
        for (offset, header) in headers(dwarf) {
            // What comes before the damage in a unit is kept.
            _ = dwarf.unit(header).and_then(|unit| index.add_unit(dwarf, &unit, offset));
        }
        index
    }

    pub fn name_of(&self, record: TypeId) -> Option<Scope> {
        Some(self.records[self.records.binary_search_by_key(&record, |&(id, _)| id).ok()?].1)
    }

    pub fn definition(&self, name: Scope) -> Option<TypeId> {
        Some((*self.definitions.get(&name)?)?.0)
    }

    fn add_unit(&mut self, dwarf: &Dwarf<Reader>, unit: &Unit<Reader>, start: usize) -> gimli::Result<()> {
        let (mut entries, mut scopes) = (unit.entries_raw(None)?, Vec::<(isize, Scope)>::new());
        while !entries.is_empty() {
            let (depth, id) = (entries.next_depth(), TypeId(start + entries.next_offset().0));
            let Some(entry) = entries.read_abbreviation()? else { continue };
            while scopes.pop_if(|(own_depth, _)| *own_depth >= depth).is_some() {}
            let is_scope = is_record(entry.tag()) || entry.tag() == dw::DW_TAG_namespace;
            if !is_scope && entry.tag() != dw::DW_TAG_variable {
                entries.skip_attributes(entry.attributes())?;
                continue;
            }
            let (mut name, mut size) = (None, None);
            for &specification in entry.attributes() {
                let attribute = entries.read_attribute(specification)?;
                match attribute.name() {
                    dw::DW_AT_name if is_scope => name = dwarf.attr_string(unit, attribute.value()).ok(),
                    dw::DW_AT_byte_size => size = attribute.udata_value(),
                    dw::DW_AT_location => {
                        self.variables.extend(fixed_place(dwarf, unit, attribute.value()).zip(Some(id)))
                    }
                    _ => {}
                }
            }
            if is_scope {
                let outer = scopes.last().map_or(Scope::default(), |&(_, scope)| scope);
                let scope = outer.inner(name.as_ref().map_or(ANONYMOUS_NAMESPACE, Reader::bytes));
                scopes.push((depth, scope));
                self.records.extend(is_record(entry.tag()).then_some((id, scope)));
                if let Some(size) = size.filter(|_| name.is_some()) {
                    self.definitions.entry(scope).or_insert(Some((id, size))).take_if(|known| known.1 != size);
                }
            }
        }
        Ok(())
    }
}

/// A static variable's address, and whether it is thread-local.
fn fixed_place(dwarf: &Dwarf<Reader>, unit: &Unit<Reader>, location: AttributeValue<Reader>) -> Option<(u64, bool)> {
    let mut code = location.exprloc_value()?.0;
    let mut next = || (!code.is_empty()).then(|| Operation::parse(&mut code, unit.encoding()).ok());
    match (next()??, next()) {
        (Operation::Address { address }, None) => Some((address, false)),
        (Operation::AddressIndex { index }, None) => Some((dwarf.address(unit, index).ok()?, false)),
        (Operation::UnsignedConstant { value }, Some(Some(Operation::TLS))) => Some((value, true)),
        _ => None,
    }
}
