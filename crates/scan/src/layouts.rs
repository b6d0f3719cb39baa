//! What the pointer at some offset in a type is called, and what it points to.
//!
//! The members of the standard libraries' types mean nothing to a user, so a container is one step with its own name.
//! Its nodes are declared as bare links or bytes, and their real type comes from the container's arguments.

use std::rc::Rc;

use heft_model::type_names::{short_type_name, template_parts};
use heft_symbols::data::{Record, Type, TypeKind};

use crate::libraries::{Libraries, TypeRef};

const CONTAINERS: [&str; 24] = [
    "vector",
    "deque",
    "list",
    "forward_list",
    "map",
    "multimap",
    "set",
    "multiset",
    "unordered_map",
    "unordered_multimap",
    "unordered_set",
    "unordered_multiset",
    "basic_string",
    "queue",
    "stack",
    "priority_queue",
    "Vec",
    "VecDeque",
    "String",
    "HashMap",
    "HashSet",
    "BTreeMap",
    "BTreeSet",
    "LinkedList",
];
const OWNERS: [&str; 5] = ["unique_ptr", "shared_ptr", "Box", "Arc", "Rc"];
const WEAK_POINTERS: [&str; 2] = ["weak_ptr", "Weak"];
/// Rust's tuples, slices and boxes are in no namespace.
const BUILT_IN_PREFIXES: [&str; 4] = ["(", "&", "*", "alloc::"];
/// Damaged debug data may have a type that contains itself.
const MOST_VISITS: usize = 1000;
const WORD: u64 = 8;

/// How much a pointer says about who owns its target, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// That of a container or of a smart pointer.
    Owning,
    /// Declared as a pointer.
    Typed,
    /// It points to the start of a block.
    Untyped,
    /// From a stack or a register, where pointers are often borrowed or stale.
    Local,
    /// From memory that is not the program's by name, or into the middle of a block.
    Loose,
    /// A weak pointer, or a word that may be no pointer at all.
    Doubtful,
}

impl Grade {
    pub const COUNT: usize = Self::Doubtful as usize + 1;
}

/// What a block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Unknown,
    /// What a plain pointer points to. More of the same may follow.
    Object(TypeRef),
    Array(TypeRef),
    /// One of a deque's arrays.
    Chunk(TypeRef),
    /// Pointers to those.
    Chunks(TypeRef),
    /// So many bytes of links to other nodes, and then an element.
    Node(TypeRef, u64),
    /// Pointers to such nodes.
    Buckets(TypeRef, u64),
    /// A leaf of a B-tree, which pointers to children may follow.
    Branch(TypeRef),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// Such as `Request.body`.
    pub field: Option<String>,
    /// Such as `list<Request>`.
    pub container: Option<String>,
    pub grade: Grade,
    pub target: Shape,
}

impl Link {
    pub const UNTYPED: Self = Self { field: None, container: None, grade: Grade::Untyped, target: Shape::Unknown };

    fn to(self, target: Shape) -> Option<Self> {
        Some(Self { target, ..self })
    }

    fn doubtful(self) -> Option<Self> {
        Some(Self { grade: Grade::Doubtful, ..self })
    }
}

/// One search through a type.
pub struct Descent<'a, 'b> {
    libraries: &'a mut Libraries<'b>,
    visits: usize,
}

fn base_name(found: &Type) -> &str {
    let base = template_parts(&found.name).0;
    base.rsplit("::").next().unwrap_or(base)
}

impl<'a, 'b> Descent<'a, 'b> {
    pub fn new(libraries: &'a mut Libraries<'b>) -> Self {
        Self { libraries, visits: 0 }
    }

    /// `None` if the type has no pointer there.
    pub fn link_at(&mut self, outer: TypeRef, offset: u64) -> Option<Link> {
        self.descend(outer, offset, Link { grade: Grade::Typed, ..Link::UNTYPED })
    }

    fn get(&mut self, wanted: TypeRef) -> Option<(Rc<Type>, TypeRef)> {
        self.visits += 1;
        let found = self.libraries.type_of(wanted).filter(|_| self.visits < MOST_VISITS)?;
        Some((found.clone(), TypeRef(wanted.0, found.id)))
    }

    /// As it is written in source. `None` if it has no name.
    pub fn name_of(&mut self, wanted: TypeRef) -> Option<String> {
        let (found, TypeRef(module, _)) = self.get(wanted)?;
        match found.kind {
            _ if !found.name.is_empty() => Some(short_type_name(&found.name)),
            TypeKind::Pointer(None) => Some("void*".into()),
            TypeKind::Pointer(Some(inner)) => Some(self.name_of(TypeRef(module, inner))? + "*"),
            TypeKind::Array(element) => Some(self.name_of(TypeRef(module, element))? + "[]"),
            _ => None,
        }
    }

    fn alignment(&mut self, wanted: TypeRef) -> u64 {
        let Some((found, TypeRef(module, _))) = self.get(wanted) else { return 1 };
        match &found.kind {
            TypeKind::Array(element) => self.alignment(TypeRef(module, *element)),
            TypeKind::Record(record) if found.size % (2 * WORD) == 0 => {
                record.members.iter().map(|member| self.alignment(TypeRef(module, member.type_id))).max().unwrap_or(1)
            }
            TypeKind::Opaque if found.size == 2 * WORD => 2 * WORD,
            _ => WORD,
        }
    }

    fn descend(&mut self, outer: TypeRef, offset: u64, link: Link) -> Option<Link> {
        let (found, TypeRef(module, _)) = self.get(outer)?;
        match &found.kind {
            TypeKind::Pointer(pointee) if offset == 0 => {
                let grade = if base_name(&found) == "Box" { Grade::Owning } else { link.grade };
                match pointee.and_then(|pointee| self.get(TypeRef(module, pointee))) {
                    Some((pointee, _)) if matches!(pointee.kind, TypeKind::Function) => None,
                    Some((pointee, id)) if pointee.name != "()" => Link { grade, ..link }.to(Shape::Object(id)),
                    _ => Some(Link { grade, ..link }),
                }
            }
            TypeKind::Array(element) if offset < found.size || found.size == 0 => {
                let (element, id) = self.get(TypeRef(module, *element))?;
                self.descend(id, offset.checked_rem(element.size)?, link)
            }
            // clang leaves its definition to the debug data of libstdc++.
            TypeKind::Opaque if offset == 0 && base_name(&found) == "basic_string" => {
                Some(Link { container: Some(short_type_name(&found.name)), grade: Grade::Owning, ..link })
            }
            TypeKind::Record(record) => {
                match record.is_standard || BUILT_IN_PREFIXES.iter().any(|prefix| found.name.starts_with(prefix)) {
                    true => self.enter_standard(module, &found, record, offset, link),
                    false => self.enter_members(module, Some(&found), record, offset, link),
                }
            }
            _ => None,
        }
    }

    fn enter_standard(
        &mut self,
        module: usize,
        found: &Type,
        record: &Record,
        offset: u64,
        mut link: Link,
    ) -> Option<Link> {
        let base = base_name(found);
        (offset < found.size).then_some(())?;
        if WEAK_POINTERS.contains(&base) {
            link.grade = Grade::Doubtful;
        } else if CONTAINERS.contains(&base) || OWNERS.contains(&base) {
            link.grade = Grade::Owning;
        }
        if CONTAINERS.contains(&base) {
            link.container.get_or_insert_with(|| short_type_name(&found.name));
        }
        let mut argument = |index: usize| Some(self.get(TypeRef(module, *record.arguments.get(index)?))?.1);
        let member = record.members.iter().filter(|member| member.offset <= offset).max_by_key(|member| member.offset);
        let is_at = |name: &str| member.is_some_and(|member| member.name == name);
        let (first, second) = (argument(0), argument(1));
        let mut after = |links: u64, element: TypeRef| (links * WORD).next_multiple_of(self.alignment(element));
        match (base, first, second) {
            ("vector", Some(element), _) if offset == 0 => link.to(Shape::Array(element)),
            ("deque", Some(element), _) if offset == 0 => link.to(Shape::Chunks(element)),
            // The rest are ends and iterators, which may point to the start of a neighbour.
            ("vector" | "deque", Some(_), _) => link.doubtful(),
            ("list", Some(element), _) => link.to(Shape::Node(element, 2 * WORD)),
            ("forward_list", Some(element), _) => link.to(Shape::Node(element, after(1, element))),
            ("_Rb_tree", _, Some(element)) => link.to(Shape::Node(element, 4 * WORD)),
            ("_Hashtable", _, Some(element)) if is_at("_M_buckets") => {
                link.to(Shape::Buckets(element, after(1, element)))
            }
            ("_Hashtable", _, Some(element)) => link.to(Shape::Node(element, after(1, element))),
            ("__aligned_membuf" | "__aligned_buffer", Some(inner), _) => self.descend(inner, offset, link),
            ("Vec" | "VecDeque" | "RawTable", Some(element), _) => {
                self.enter_members(module, None, record, offset, link)?.to(Shape::Array(element))
            }
            _ => match self.enter_members(module, None, record, offset, link)? {
                link @ Link { target: Shape::Object(element), .. } if is_at("data_ptr") => {
                    link.to(Shape::Array(element))
                }
                link @ Link { target: Shape::Object(leaf), .. } if base == "NodeRef" => link.to(Shape::Branch(leaf)),
                link => Some(link),
            },
        }
    }

    /// The members of `users_type` are named in the link.
    fn enter_members(
        &mut self,
        module: usize,
        users_type: Option<&Type>,
        record: &Record,
        offset: u64,
        mut link: Link,
    ) -> Option<Link> {
        if let Some(outer) = users_type {
            link = Link { field: link.field.or_else(|| Some(short_type_name(&outer.name))), container: None, ..link };
        }
        let mut agreed: Option<Link> = None;
        for member in record.members.iter().filter(|member| member.offset <= offset) {
            let Some((inner, id)) =
                self.libraries.type_of(TypeRef(module, member.type_id)).map(|it| (it.clone(), it.id))
            else {
                continue;
            };
            // A last array may have no length, and a class that is only declared has no size.
            let is_open_array = inner.size == 0 && matches!(inner.kind, TypeKind::Array(_));
            let is_whole = member.name.is_empty() && record.members.len() == 1;
            if offset - member.offset >= inner.size.max(1) && !is_open_array && !is_whole {
                continue;
            }
            let mut deeper = link.clone();
            if let Some(field) = deeper.field.as_mut().filter(|_| users_type.is_some() && !member.name.is_empty()) {
                // Rust calls the fields of a tuple `__0` and so on.
                let number = member.name.strip_prefix("__").filter(|rest| rest.parse::<u32>().is_ok());
                *field =
                    format!("{field}{}{}", if field.is_empty() { "" } else { "." }, number.unwrap_or(&member.name));
            }
            match (&agreed, self.descend(TypeRef(module, id), offset - member.offset, deeper)) {
                // Only the program knows which member of a union, or which variant, is in use.
                (Some(one), Some(other)) if *one != other => return link.to(Shape::Unknown),
                (_, other) => agreed = other.or(agreed),
            }
        }
        agreed
    }
}
