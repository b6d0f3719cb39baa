//! The tree of paths from the roots, and what is known of the blocks at each step.
//!
//! Millions of blocks come to a few states, so the state that a pointer leads to is worked out once and remembered.

use heft_model::type_names::{scopes_of, short_type_name, template_parts};
use heft_model::{Column, HolderId, HolderLabel, HolderStep, ScanNameId, SiteId, ids};
use heft_symbols::data::TypeKind;
use rustc_hash::FxHashMap;

use crate::graph::{Graph, Index, Target};
use crate::layouts::{Descent, Grade, Link, Shape};
use crate::libraries::{Libraries, TypeRef};

/// A longer path says no more to a reader.
const MOST_STEPS: u8 = 24;
/// Steps that are named by a site say little, and an interpreter has thousands of sites.
const MOST_SITE_STEPS: u8 = 4;
/// Once the tree has this many steps, a block is charged to the last step on its path that exists.
const MOST_PATHS: usize = 100_000;
/// Bounds the memory for remembered steps, which a heap with very many sites would fill.
const MOST_REMEMBERED: usize = 1 << 18;
/// `make_shared` puts the object after a vtable and two counts.
const SHARED_HEADER: u16 = 16;

ids!(StateId, LinkId);

/// How a block was reached, and what it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State {
    pub path: HolderId,
    pub root: HolderId,
    pub type_name: Option<ScanNameId>,
    shape: Shape,
    /// The shape's size, if it has a type.
    stride: u64,
    /// Where in the block a [`Shape::Object`] starts.
    base: u16,
}

struct StepFacts {
    /// Of the first block that was charged to it.
    shape: Shape,
    depth: u8,
    site_steps: u8,
}

/// What a vtable says of its objects.
#[derive(Clone, Copy)]
struct Class {
    name: ScanNameId,
    layout: Option<TypeRef>,
    base: u16,
}

/// What the state after a pointer depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Move {
    from: StateId,
    link: LinkId,
    head: u32,
    offset: u16,
    fit: Fit,
    /// Only if nothing else names the block.
    site: Option<SiteId>,
}

/// How a block compares with the type that a pointer gives it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fit {
    TooSmall,
    One,
    Several,
}

pub struct Paths<'a> {
    pub libraries: Libraries<'a>,
    pub names: Column<ScanNameId, String>,
    pub steps: Column<HolderId, HolderStep>,
    pub states: Column<StateId, State>,
    name_ids: FxHashMap<String, ScanNameId>,
    step_ids: FxHashMap<HolderStep, HolderId>,
    step_facts: Column<HolderId, StepFacts>,
    state_ids: FxHashMap<State, StateId>,
    /// Each with the size of its target's type.
    links: Column<LinkId, (Link, u64)>,
    link_ids: FxHashMap<(Shape, u64), LinkId>,
    /// By [`Graph::heads`].
    classes: Vec<Option<Class>>,
    moves: FxHashMap<Move, StateId>,
}

impl LinkId {
    const UNTYPED: Self = Self(0);
    pub const NO_POINTER: Self = Self(1);
}

impl Shape {
    fn element(self) -> Option<TypeRef> {
        match self {
            Self::Unknown => None,
            Self::Object(it)
            | Self::Array(it)
            | Self::Chunk(it)
            | Self::Chunks(it)
            | Self::Node(it, _)
            | Self::Buckets(it, _)
            | Self::Branch(it) => Some(it),
        }
    }
}

impl<'a> Paths<'a> {
    /// `heads` are the words that [`Graph::heads`] numbers.
    pub fn new(libraries: Libraries<'a>, heads: &[u64]) -> Self {
        let (names, steps, states, name_ids, step_ids, step_facts, state_ids, link_ids, classes, moves) =
            Default::default();
        let links = [(Link::UNTYPED, 0), (Link { grade: Grade::Doubtful, ..Link::UNTYPED }, 0)].into_iter().collect();
        let mut paths = Self {
            libraries,
            names,
            steps,
            states,
            name_ids,
            step_ids,
            step_facts,
            state_ids,
            links,
            link_ids,
            classes,
            moves,
        };
        paths.classes = heads.iter().map(|&head| paths.class_at(head)).collect();
        paths
    }

    pub fn name(&mut self, text: &str) -> ScanNameId {
        *self.name_ids.entry(text.into()).or_insert_with(|| self.names.push(text.into()))
    }

    fn class_at(&mut self, vtable: u64) -> Option<Class> {
        let (full_name, module) = self.libraries.class_of_vtable(vtable)?;
        let (object, base) = match template_parts(scopes_of(&full_name).pop()?) {
            ("_Sp_counted_ptr_inplace", arguments) => (*arguments.first()?, SHARED_HEADER),
            _ => (&*full_name, 0),
        };
        let layout = self.libraries.type_named(module, object);
        Some(Class { name: self.name(&short_type_name(&full_name)), layout, base })
    }

    /// The class of a block, by its vtable.
    pub fn class_name(&self, head: u32) -> Option<ScanNameId> {
        Some(self.classes[head as usize]?.name)
    }

    pub fn root(&mut self, label: HolderLabel, layout: Option<TypeRef>) -> StateId {
        let path = self.add_step(HolderStep { parent: None, label }, Shape::Unknown);
        let shape = layout.map_or(Shape::Unknown, Shape::Object);
        let stride = self.size_of(shape);
        self.state(State { path, root: path, type_name: None, shape, stride, base: 0 })
    }

    fn state(&mut self, state: State) -> StateId {
        *self.state_ids.entry(state).or_insert_with(|| self.states.push(state))
    }

    fn size_of(&mut self, shape: Shape) -> u64 {
        shape.element().and_then(|element| self.libraries.type_of(element)).map_or(0, |found| found.size)
    }

    fn add_step(&mut self, step: HolderStep, shape: Shape) -> HolderId {
        let (depth, site_steps) =
            step.parent.map_or((0, 0), |it| (self.step_facts[it].depth, self.step_facts[it].site_steps));
        let site_steps = site_steps + u8::from(matches!(step.label, HolderLabel::Block(_)));
        let is_too_many = depth >= MOST_STEPS || site_steps > MOST_SITE_STEPS || self.steps.len() >= MOST_PATHS;
        match (self.step_ids.get(&step), step.parent) {
            (Some(&known), _) => known,
            (None, Some(parent)) if is_too_many => parent,
            (None, _) => {
                self.step_facts.push(StepFacts { shape, depth: depth + 1, site_steps });
                *self.step_ids.entry(step).or_insert(self.steps.push(step))
            }
        }
    }

    fn ancestors(&self, path: HolderId) -> impl Iterator<Item = HolderId> {
        std::iter::successors(Some(path), |&step| self.steps[step].parent)
    }

    pub fn is_of_deque(&self, state: StateId) -> bool {
        matches!(self.states[state].shape, Shape::Chunk(_))
    }

    /// The link at an offset in a block that is in some state.
    #[inline]
    pub fn link(&mut self, from: StateId, offset: u64) -> LinkId {
        let State { shape, stride, base, .. } = self.states[from];
        let offset = match shape {
            Shape::Unknown => return LinkId::UNTYPED,
            Shape::Object(_) => match offset.checked_sub(base.into()) {
                Some(offset) if offset < stride => offset,
                // It is a part of something larger, or ends in an array.
                _ => return LinkId::UNTYPED,
            },
            Shape::Array(_) | Shape::Chunk(_) => offset % stride.max(1),
            Shape::Chunks(_) | Shape::Buckets(..) => 0,
            Shape::Node(..) => offset,
            Shape::Branch(_) => offset.min(stride),
        };
        self.link_in(shape, offset)
    }

    fn link_in(&mut self, shape: Shape, offset: u64) -> LinkId {
        if let Some(&known) = self.link_ids.get(&(shape, offset)) {
            return known;
        }
        let inner = |target| Some(Link { grade: Grade::Owning, target, ..Link::UNTYPED });
        let is_past_leaf = matches!(shape, Shape::Branch(_)) && offset >= self.size_of(shape);
        let mut descent = Descent::new(&mut self.libraries);
        let link = match shape {
            Shape::Unknown => None,
            Shape::Branch(_) if is_past_leaf => inner(shape),
            Shape::Object(outer) | Shape::Array(outer) | Shape::Chunk(outer) | Shape::Branch(outer) => {
                descent.link_at(outer, offset)
            }
            Shape::Chunks(element) => inner(Shape::Chunk(element)),
            Shape::Buckets(element, links) => inner(Shape::Node(element, links)),
            Shape::Node(_, links) if offset < links => inner(shape),
            Shape::Node(element, links) => descent.link_at(element, offset - links),
        };
        let size = link.as_ref().map_or(0, |link| self.size_of(link.target));
        let id = match link {
            // Each element of a large static array would otherwise have a link of its own.
            Some(link) => match self.links.ids().next_back() {
                Some(last) if self.links[last].0 == link => last,
                _ => self.links.push((link, size)),
            },
            None => LinkId::NO_POINTER,
        };
        if self.link_ids.len() >= MOST_REMEMBERED {
            self.link_ids.clear();
        }
        *self.link_ids.entry((shape, offset)).or_insert(id)
    }

    #[inline]
    pub fn grade(&self, link: LinkId, target: Target) -> Grade {
        match self.links[link].0.grade {
            _ if target.is_past_end => Grade::Doubtful,
            Grade::Untyped if target.is_tagged || target.offset > 0 => Grade::Loose,
            grade => grade,
        }
    }

    /// The state of the block that a link leads to.
    #[inline]
    pub fn follow(&mut self, graph: &Graph, from: StateId, link: LinkId, target: Target) -> StateId {
        let (block, head) = (graph.blocks[target.block as usize], graph.heads[target.block as usize]);
        let head = if self.classes[head as usize].is_some() { head } else { 0 };
        let (Link { target: shape, ref field, .. }, size) = self.links[link];
        let has_field = field.is_some();
        let (offset, fit) = match shape {
            _ if target.is_past_end || shape == Shape::Unknown => (0, Fit::TooSmall),
            Shape::Object(_) => (target.offset, self.fit(graph, shape, size, target)),
            _ => (0, Fit::One),
        };
        let is_nameless = head == 0 && !has_field && (fit == Fit::TooSmall || offset > 0);
        let wanted = Move { from, link, head, offset, fit, site: block.site().filter(|_| is_nameless) };
        if let Some(&known) = self.moves.get(&wanted) {
            return known;
        }
        if self.moves.len() >= MOST_REMEMBERED {
            self.moves.clear();
        }
        let state = self.make_move(wanted);
        *self.moves.entry(wanted).or_insert(state)
    }

    /// A larger block is an array only if its size and all its pointers agree with that. It may well be a derived type.
    fn fit(&mut self, graph: &Graph, shape: Shape, size: u64, target: Target) -> Fit {
        let room = graph.blocks[target.block as usize].size().saturating_sub(target.offset.into());
        if room < size || target.offset == Target::FAR {
            return Fit::TooSmall;
        }
        let may_be_array = target.offset == 0 && size > 0 && room > size && room.is_multiple_of(size);
        // Bytes are what a program asks for when it means anything at all.
        if may_be_array && (size == 1 || self.are_all_declared(graph, shape, size, target.block)) {
            Fit::Several
        } else {
            Fit::One
        }
    }

    fn are_all_declared(&mut self, graph: &Graph, shape: Shape, size: u64, block: Index) -> bool {
        graph.pointers(block).all(|(offset, _)| self.link_in(shape, offset % size) != LinkId::NO_POINTER)
    }

    #[cold]
    fn make_move(&mut self, Move { from, link, head, offset, fit, site }: Move) -> StateId {
        let (from, link) = (self.states[from], self.links[link].0.clone());
        let class = self.classes[head as usize];
        let (shape, base) = match (link.target, class, fit) {
            (_, Some(Class { layout: Some(layout), base, .. }), _) if !self.is_larger(link.target, layout) => {
                (Shape::Object(layout), base)
            }
            (_, _, Fit::TooSmall) => (Shape::Unknown, 0),
            (Shape::Object(element), _, Fit::Several) => (Shape::Array(element), 0),
            (shape, ..) => (shape, offset),
        };
        let is_inner = link.field.is_none() && link.grade == Grade::Owning && link.container.is_none();
        let is_same_container = is_inner
            && matches!(from.shape, Shape::Node(..) | Shape::Buckets(..) | Shape::Chunks(_) | Shape::Branch(_))
            && shape.element() == from.shape.element()
            && !matches!(shape, Shape::Object(_));
        let type_name = match (&link.container, class) {
            _ if is_same_container => from.type_name,
            (Some(container), _) if link.grade == Grade::Owning => Some(self.name(container)),
            (_, Some(class)) => Some(class.name),
            _ => self.type_name(shape).filter(|_| base == 0),
        };
        let is_recursion = |&step: &HolderId| shape != Shape::Unknown && self.step_facts[step].shape == shape;
        let earlier = self.ancestors(from.path).find(is_recursion);
        let path = earlier.or(is_same_container.then_some(from.path)).unwrap_or_else(|| {
            let names = [link.field, link.container].into_iter().flatten().filter(|name| !name.is_empty());
            let mut labels = Vec::from_iter(names.map(|name| HolderLabel::Name(self.name(&name))));
            if labels.is_empty() {
                labels.extend(type_name.map(HolderLabel::Name).or(site.map(HolderLabel::Block)));
            }
            let last = labels.last().copied();
            labels.into_iter().fold(from.path, |path, label| {
                let earlier = self.ancestors(path).find(|&step| self.steps[step].label == label);
                let shape = if Some(label) == last { shape } else { Shape::Unknown };
                earlier.unwrap_or_else(|| self.add_step(HolderStep { parent: Some(path), label }, shape))
            })
        });
        // An array of numbers says nothing of the pointers that a program keeps in it.
        let shape = if self.is_of_numbers(shape) { Shape::Unknown } else { shape };
        let stride = self.size_of(shape);
        self.state(State { path, root: from.root, type_name, shape, stride, base })
    }

    /// Whether a block that starts with an object of a class is more than that, as a vector of such objects is.
    fn is_larger(&mut self, declared: Shape, class: TypeRef) -> bool {
        match declared {
            Shape::Unknown => false,
            Shape::Object(_) => self.size_of(declared) > self.size_of(Shape::Object(class)),
            _ => true,
        }
    }

    fn is_of_numbers(&mut self, shape: Shape) -> bool {
        let (Shape::Object(element) | Shape::Array(element)) = shape else { return false };
        self.libraries.type_of(element).is_none_or(|found| matches!(found.kind, TypeKind::Opaque))
    }

    fn type_name(&mut self, shape: Shape) -> Option<ScanNameId> {
        let name = Descent::new(&mut self.libraries).name_of(shape.element()?)?;
        let name = match template_parts(&name) {
            ("ArcInner" | "RcInner" | "RcBox", arguments) if arguments.len() == 1 => arguments[0].into(),
            _ => name,
        };
        Some(self.name(&if matches!(shape, Shape::Array(_)) { name + "[]" } else { name }))
    }
}
