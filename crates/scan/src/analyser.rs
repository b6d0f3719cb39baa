//! From a capture to its findings.

use heft_model::{Fate, Findings, HolderLabel};
use heft_symbols::Lookup;
use rustc_hash::FxHashMap;

use crate::capture::RootWords;
use crate::graph::{Block, Directory, Graph, Index, Target};
use crate::holders::Walk;
use crate::layouts::Grade;
use crate::leaks::{self, Leaked};
use crate::libraries::{Libraries, LibraryCache};
use crate::paths::{Paths, StateId};
use crate::roots::Area;
use crate::rows::{MOST_ROWS, Rows};
use crate::{Capture, Thread};

/// A chunk of glibc's starts 16 bytes before its block, in the last word of the block before.
const CHUNK_ALIGNMENT: u64 = 16;
const CHUNK_OVERLAP: u64 = 8;
/// Where a `FILE` has `_IO_buf_base`.
const STREAM_BUFFER: u64 = 56;

/// Keeps the symbols of libraries from one scan to the next.
pub struct Analyser {
    lookup: Lookup,
    cache: LibraryCache,
}

impl Analyser {
    pub fn new(lookup: Lookup) -> Self {
        Self { lookup: Lookup { server: None, ..lookup }, cache: LibraryCache::default() }
    }

    /// Demangling needs a stack of [`heft_symbols::NAMING_STACK_BYTES`].
    pub fn analyse(&mut self, capture: Capture) -> Findings {
        let Capture { mut graph, mut roots, heads, modules, threads, user, .. } = capture;
        let directory = graph.resolve();
        let mut paths = Paths::new(Libraries::new(&modules, &user, &self.lookup, &mut self.cache), &heads);
        for root in &roots {
            note_buffers(&mut graph, &directory, &mut paths.libraries, root);
        }
        let (mut walk, mut namer) = (Walk::new(&graph), RootNamer { threads: &threads, known: FxHashMap::default() });
        // Of two pointers that are as good, the first wins.
        roots.sort_by_key(|root| !matches!(root.area, Area::Variables(index) if modules[index].is_program));
        for RootWords { area, words } in roots {
            let module = if let Area::Variables(index) = area { Some(&modules[index]) } else { None };
            let best = match area {
                _ if module.is_some_and(|module| module.is_allocator()) => Grade::Doubtful,
                Area::Variables(_) | Area::ThreadLocal(_) => Grade::Owning,
                Area::Stack(_) => Grade::Local,
                Area::OwnMapping(_) => Grade::Untyped,
                Area::Epoll | Area::Other => Grade::Loose,
                Area::EndedThread | Area::UnknownBlocks => Grade::Doubtful,
            };
            let has_free_lists = module.is_some_and(|module| module.is_glibc() || module.is_allocator());
            for (address, value) in words {
                let Some(target) = directory.find(&graph.blocks, value) else { continue };
                if !has_free_lists || !points_to_neighbour(graph.blocks[target.block as usize], target, value) {
                    let (root, start) = namer.root_at(&mut paths, area, address);
                    walk.add_root(&mut paths, root, address.wrapping_sub(start), target, best);
                }
            }
        }
        drop(directory);
        let (holdings, mut rows) = (walk.finish(&mut paths), Rows::default());
        for (index, block) in (0..).zip(&graph.blocks) {
            if let Some((site, (state, is_shared))) = block.site().zip(holdings.state_of(index)) {
                let state = paths.states[state];
                let path = if rows.len() < MOST_ROWS { state.path } else { state.root };
                rows.add((Fate::Held { path, is_shared }, site, state.type_name), block.size());
            }
        }
        leaks::find(
            &graph,
            move |block| holdings.is_reached(block),
            |leaked| add_leaked(&mut rows, &graph, &paths, leaked),
        );
        rows.finish(&paths.names, &paths.steps)
    }
}

/// Finds the vectors in a root, and the buffers of the standard streams. Those hold text, and before the first of it the
/// links that the allocator left there.
fn note_buffers(graph: &mut Graph, directory: &Directory, libraries: &mut Libraries<'_>, root: &RootWords) {
    for three in root.words.windows(3).filter(|three| three[2].0 == three[0].0 + 16) {
        if let Some(start) = directory.find(&graph.blocks, three[0].1) {
            graph.note_vector(start, [three[1].1, three[2].1]);
        }
    }
    let Area::Variables(module) = root.area else { return };
    let Some(glibc) = libraries.modules[module].is_glibc().then(|| libraries.get(module)).flatten() else { return };
    for &(address, value) in &root.words {
        let offset = address.wrapping_sub(libraries.modules[module].bias);
        let is_buffer = |(start, name): (u64, &str)| name.starts_with("_IO_2_1_std") && offset - start == STREAM_BUFFER;
        if let Some(Target { block, offset: 0, .. }) = directory.find(&graph.blocks, value)
            && glibc.symbols.variable(offset, false).is_some_and(is_buffer)
        {
            graph.forget_words(block);
        }
    }
}

/// Whether a word in an allocator's variables is meant for the free memory after the block.
fn points_to_neighbour(block: Block, target: Target, value: u64) -> bool {
    target.is_past_end
        || (target.offset > 0 && value.is_multiple_of(CHUNK_ALIGNMENT) && value + CHUNK_OVERLAP >= block.end())
}

fn add_leaked(rows: &mut Rows, graph: &Graph, paths: &Paths<'_>, Leaked { block, leader, role, is_of_cycle }: Leaked) {
    let site_of = |block: Index| graph.blocks[block as usize].site();
    if let Some(site) = site_of(block) {
        let fate = Fate::Leaked { leader: site_of(leader).unwrap_or(site), role, is_of_cycle };
        rows.add((fate, site, paths.class_name(graph.heads[block as usize])), graph.blocks[block as usize].size());
    }
}

struct RootNamer<'a> {
    threads: &'a [Thread],
    /// By area, and by the start of the variable if there is one.
    known: FxHashMap<(Area, Option<u64>), StateId>,
}

impl RootNamer<'_> {
    /// The root that a word belongs to, and where that starts.
    fn root_at(&mut self, paths: &mut Paths<'_>, area: Area, address: u64) -> (StateId, u64) {
        let variable = self.variable_at(&mut paths.libraries, area, address);
        let start = variable.map(|(_, origin, offset)| origin.wrapping_add(offset));
        let root = *self.known.entry((area, start)).or_insert_with(|| {
            let is_thread_local = matches!(area, Area::ThreadLocal(_));
            let described = variable
                .and_then(|(module, _, offset)| paths.libraries.describe_variable(module, offset, is_thread_local));
            let (name, layout) = described.unzip();
            let name = name.unwrap_or_else(|| match area {
                Area::Variables(module) => format!("[variables of {}]", paths.libraries.modules[module].name()),
                Area::Stack(thread) => format!("[stack of {}]", self.threads[thread].name),
                Area::ThreadLocal(thread) => format!("[thread-local storage of {}]", self.threads[thread].name),
                Area::EndedThread => "[ended threads]".into(),
                Area::UnknownBlocks => "[unrecorded blocks]".into(),
                Area::Epoll => "[epoll]".into(),
                Area::Other | Area::OwnMapping(_) => "[other memory]".into(),
            });
            let label = if let Area::OwnMapping(site) = area {
                HolderLabel::Mapping(site)
            } else {
                HolderLabel::Name(paths.name(&name))
            };
            paths.root(label, layout.flatten())
        });
        (root, start.unwrap_or(address))
    }

    /// Its module, the address from which the module's symbols count, and its start by that count.
    fn variable_at(&self, libraries: &mut Libraries<'_>, area: Area, address: u64) -> Option<(usize, u64, u64)> {
        let (module, origin) = match area {
            Area::Variables(module) => (module, libraries.modules[module].bias),
            // The program's own thread-local variables end at the thread pointer.
            Area::ThreadLocal(thread) => {
                let module = libraries.modules.iter().position(|module| module.is_program)?;
                (module, self.threads[thread].thread_pointer.wrapping_sub(libraries.modules[module].thread_local_bytes))
            }
            _ => return None,
        };
        let library = libraries.get(module)?;
        let (start, _) =
            library.symbols.variable(address.wrapping_sub(origin), matches!(area, Area::ThreadLocal(_)))?;
        Some((module, origin, start))
    }
}
