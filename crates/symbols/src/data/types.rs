//! The layouts of types, read from the debug data as they are asked for.

use std::rc::Rc;

use gimli::constants as dw;
use gimli::{AttributeValue, DebugInfoOffset, DebuggingInformationEntry, Dwarf, EntriesTreeNode, Unit, UnitOffset};
use heft_model::type_names::scopes_of;
use rustc_hash::FxHashMap;

use super::index::{Index, Scope, is_record};
use crate::Image;
use crate::units::{Reader, headers, whole_dwarf};

/// Damaged debug data may have a cycle of typedefs, or of arrays.
const MOST_NESTING: usize = 64;
const POINTER_BYTES: u64 = 8;

/// The offset of an entry in `.debug_info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(pub(super) usize);

pub struct Type {
    /// That of the definition, behind all typedefs and qualifiers.
    pub id: TypeId,
    /// Without what encloses it. Empty if it has none.
    pub name: String,
    pub size: u64,
    pub kind: TypeKind,
}

pub enum TypeKind {
    /// `None` for `void *`.
    Pointer(Option<TypeId>),
    /// Its size is 0 if its length is not known.
    Array(TypeId),
    Record(Record),
    Function,
    /// A number, or a record that is only declared.
    Opaque,
}

#[derive(Default)]
pub struct Record {
    /// They overlap in a union, and in a Rust enum.
    pub members: Vec<Member>,
    /// A template's arguments.
    pub arguments: Vec<TypeId>,
    /// It belongs to the standard library of C++ or Rust.
    pub is_standard: bool,
}

pub struct Member {
    /// Empty for a base class, and for an anonymous union.
    pub name: String,
    pub offset: u64,
    pub type_id: TypeId,
}

type Entry<'a> = DebuggingInformationEntry<'a, 'a, Reader>;

pub struct Types {
    dwarf: Dwarf<Reader>,
    index: Index,
    unit_starts: Vec<usize>,
    units: FxHashMap<usize, Option<Rc<Unit<Reader>>>>,
    read: FxHashMap<TypeId, Option<Rc<Type>>>,
}

/// The entry that an attribute refers to, unless that is in another section or file.
fn reference(unit: &Unit<Reader>, entry: &Entry<'_>, attribute: dw::DwAt) -> Option<TypeId> {
    match entry.attr_value(attribute).ok()?? {
        AttributeValue::UnitRef(offset) => Some(TypeId(offset.to_debug_info_offset(&unit.header)?.0)),
        AttributeValue::DebugInfoRef(offset) => Some(TypeId(offset.0)),
        _ => None,
    }
}

fn number(entry: &Entry<'_>, attribute: dw::DwAt) -> Option<u64> {
    entry.attr(attribute).ok()??.udata_value()
}

impl Types {
    pub(super) fn new(image: &Image) -> Self {
        let (dwarf, (units, read)) = (whole_dwarf(image), Default::default());
        let unit_starts = headers(&dwarf).map(|(start, _)| start).collect();
        Self { index: Index::new(&dwarf), unit_starts, dwarf, units, read }
    }

    /// The type of the variable that starts at an address.
    pub fn of_variable(&mut self, address: u64, is_thread_local: bool) -> Option<Rc<Type>> {
        self.get(*self.index.variables.get(&(address, is_thread_local))?)
    }

    /// By its full name, as the compiler spells that.
    pub fn named(&mut self, name: &str) -> Option<Rc<Type>> {
        let scope = scopes_of(name).into_iter().fold(Scope::default(), |scope, part| scope.inner(part.as_bytes()));
        self.get(self.index.definition(scope)?)
    }

    pub fn get(&mut self, id: TypeId) -> Option<Rc<Type>> {
        self.nested(id, 0)
    }

    fn nested(&mut self, id: TypeId, depth: usize) -> Option<Rc<Type>> {
        if !self.read.contains_key(&id) && depth < MOST_NESTING {
            let found = self.parse(id, depth + 1);
            self.read.insert(id, found);
        }
        self.read.get(&id)?.clone()
    }

    fn unit_of(&mut self, id: TypeId) -> Option<(Rc<Unit<Reader>>, UnitOffset)> {
        let start = *self.unit_starts[..self.unit_starts.partition_point(|&start| start <= id.0)].last()?;
        let parse = || self.dwarf.unit(self.dwarf.debug_info.header_from_offset(DebugInfoOffset(start)).ok()?).ok();
        let unit = self.units.entry(start).or_insert_with(|| parse().map(Rc::new)).clone()?;
        Some((unit, UnitOffset(id.0 - start)))
    }

    fn name(&self, unit: &Unit<Reader>, entry: &Entry<'_>) -> String {
        let name =
            entry.attr_value(dw::DW_AT_name).ok().flatten().and_then(|name| self.dwarf.attr_string(unit, name).ok());
        name.map(|name| String::from_utf8_lossy(name.bytes()).into_owned()).unwrap_or_default()
    }

    fn parse(&mut self, id: TypeId, depth: usize) -> Option<Rc<Type>> {
        let (unit, offset) = self.unit_of(id)?;
        let mut tree = unit.entries_tree(Some(offset)).ok()?;
        let node = tree.root().ok()?;
        let (entry, tag) = (node.entry(), node.entry().tag());
        let (name, inner) = (self.name(&unit, entry), reference(&unit, entry, dw::DW_AT_type));
        let stated_size = number(entry, dw::DW_AT_byte_size);
        let (size, kind) = match tag {
            dw::DW_TAG_variable => {
                let declaration = || reference(&unit, entry, dw::DW_AT_specification);
                let origin = || reference(&unit, entry, dw::DW_AT_abstract_origin);
                return self.nested(inner.or_else(declaration).or_else(origin)?, depth);
            }
            dw::DW_TAG_typedef => return self.aliased(id, name, inner?, depth),
            dw::DW_TAG_member
            | dw::DW_TAG_const_type
            | dw::DW_TAG_volatile_type
            | dw::DW_TAG_restrict_type
            | dw::DW_TAG_atomic_type => {
                return self.nested(inner?, depth);
            }
            dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type => {
                (POINTER_BYTES, TypeKind::Pointer(inner))
            }
            dw::DW_TAG_array_type => {
                let element = self.nested(inner?, depth)?;
                (element.size.saturating_mul(length_of(node)), TypeKind::Array(element.id))
            }
            dw::DW_TAG_subroutine_type => (0, TypeKind::Function),
            _ if !is_record(tag) => (stated_size.unwrap_or(0), TypeKind::Opaque),
            _ => match (stated_size, self.index.name_of(id)) {
                (Some(size), scope) => {
                    let is_standard = scope.is_some_and(|scope| scope.is_standard);
                    let mut record = Record { is_standard, ..Record::default() };
                    self.add_members(&unit, node, &mut record, depth);
                    (size, TypeKind::Record(record))
                }
                (None, scope) => match scope.and_then(|scope| self.index.definition(scope)) {
                    Some(definition) => return self.nested(definition, depth),
                    None => (0, TypeKind::Opaque),
                },
            },
        };
        Some(Rc::new(Type { id, name, size, kind }))
    }

    /// A record without a name takes that of its typedef, as in `typedef struct { ... } list`.
    fn aliased(&mut self, id: TypeId, name: String, inner: TypeId, depth: usize) -> Option<Rc<Type>> {
        let inner = self.nested(inner, depth)?;
        if !inner.name.is_empty() || !matches!(inner.kind, TypeKind::Record(_)) {
            return Some(inner);
        }
        let members = vec![Member { name: String::new(), offset: 0, type_id: inner.id }];
        Some(Rc::new(Type {
            id,
            name,
            size: inner.size,
            kind: TypeKind::Record(Record { members, ..Record::default() }),
        }))
    }

    fn add_members(
        &self,
        unit: &Unit<Reader>,
        node: EntriesTreeNode<'_, '_, '_, Reader>,
        record: &mut Record,
        depth: usize,
    ) {
        let is_union = node.entry().tag() == dw::DW_TAG_union_type;
        let mut children = node.children();
        while let Ok(Some(child)) = children.next() {
            let (entry, type_id) = (child.entry(), reference(unit, child.entry(), dw::DW_AT_type));
            match entry.tag() {
                dw::DW_TAG_template_type_parameter => record.arguments.extend(type_id),
                dw::DW_TAG_variant_part | dw::DW_TAG_variant if depth < MOST_NESTING => {
                    self.add_members(unit, child, record, depth + 1);
                }
                dw::DW_TAG_member | dw::DW_TAG_inheritance => {
                    // Static members, bit fields and virtual bases have no plain offset.
                    let offset = number(entry, dw::DW_AT_data_member_location).or(is_union.then_some(0));
                    let member = |(offset, type_id)| Member { name: self.name(unit, entry), offset, type_id };
                    record.members.extend(offset.zip(type_id).map(member));
                }
                _ => {}
            }
        }
    }
}

/// The elements in all of an array's dimensions, or 0 if one has no fixed length.
fn length_of(array: EntriesTreeNode<'_, '_, '_, Reader>) -> u64 {
    let (mut dimensions, mut length) = (array.children(), 1_u64);
    while let Ok(Some(dimension)) = dimensions.next() {
        let from_bound = || number(dimension.entry(), dw::DW_AT_upper_bound)?.checked_add(1);
        length = length.saturating_mul(number(dimension.entry(), dw::DW_AT_count).or_else(from_bound).unwrap_or(0));
    }
    length
}
