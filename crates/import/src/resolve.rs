//! A dump's addresses to frames.
//!
//! A dump names its files but holds no build ids. So a file is used only if the dump's addresses follow calls in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use heft_model::{SourceCaveat, file_name};
use heft_symbols::{Code, Image, Lookup, Scope, Symbols, UNREADABLE, start_naming};
use rustc_hash::FxHashMap;

use crate::caveats;
use crate::dump::{Dump, Mapping};

/// A file is taken for another build if more than one in this many of its addresses follow no call. A few never do: frames
/// that a signal interrupted, the signal trampoline, and a coroutine's first frame.
const MISMATCH_SHARE: usize = 3;

pub struct Library {
    /// Where it was found, or else where it was mapped from.
    pub path: PathBuf,
    /// Why there is no file for it.
    pub problem: Option<String>,
    image: Option<Image>,
    symbols: Option<Symbols>,
}

impl Library {
    /// That of the file that was found for it, or else empty.
    pub fn build_id(&self) -> &[u8] {
        self.image.as_ref().and_then(Image::build_id).unwrap_or_default()
    }

    pub fn symbols(&self) -> Option<&Symbols> {
        self.symbols.as_ref()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// In the first dump that had this frame.
    pub address: u64,
    /// An index in [`Resolver::libraries`].
    pub library: Option<usize>,
    /// The address as the library's file numbers it, or else from the start of that file.
    pub offset: u64,
    pub code: Code,
}

/// Frames are shared between the dumps of one build, wherever its files were loaded.
#[derive(Default)]
pub struct Resolver {
    lookup: Lookup,
    pub libraries: Vec<Library>,
    pub frames: Vec<Frame>,
    /// The text of each caveat.
    pub warnings: Vec<String>,
    pub(crate) caveats: Vec<SourceCaveat>,
    frame_ids: FxHashMap<(Option<usize>, u64), u32>,
}

impl Resolver {
    pub fn new(lookup: Lookup) -> Self {
        Self { lookup, ..Self::default() }
    }

    fn warn(&mut self, caveat: SourceCaveat) {
        if !self.caveats.contains(&caveat) {
            self.warnings.push(caveat.text.clone());
            self.caveats.push(caveat);
        }
    }

    /// The frame of each of a dump's addresses. Files are also sought in `directory`, where the dump is.
    pub fn resolve(&mut self, dump: &Dump, directory: &Path) -> Vec<u32> {
        let mut frames: FxHashMap<u64, u32> = dump.addresses.iter().map(|&address| (address, 0)).collect();
        let mut addresses: Vec<u64> = frames.keys().copied().collect();
        addresses.sort_unstable();
        let first_new = self.frames.len();

        let whole_program = dump.mappings.is_empty().then(|| self.fixed_program()).flatten();
        let mappings = if dump.symbols.is_some() { &[] } else { whole_program.as_deref().unwrap_or(&dump.mappings) };
        let (mut by_file, mut outside) = (BTreeMap::<&str, Vec<(u64, u64)>>::new(), 0);
        for &address in &addresses {
            let before = &mappings[..mappings.partition_point(|mapping| mapping.range.start <= address)];
            match before.last().filter(|mapping| mapping.range.contains(&address)) {
                Some(mapping) => {
                    let file_offset = (address - mapping.range.start).wrapping_add(mapping.file_offset);
                    by_file.entry(&mapping.path).or_default().push((address, file_offset));
                }
                None => {
                    outside += 1;
                    frames.insert(address, self.frame_without_file(address, dump));
                }
            }
        }
        if outside > 0 && !dump.mappings.is_empty() && dump.symbols.is_none() {
            self.warn(caveats::unmapped_addresses(outside));
        }
        let program = self.program_mapping(mappings);
        for (path, places) in by_file {
            let library = self.find_library(path, program == Some(path), directory, &places);
            for (address, file_offset) in places {
                let image = self.libraries[library].image.as_ref();
                let offset = image.and_then(|image| image.address_of(file_offset)).unwrap_or(file_offset);
                frames.insert(
                    address,
                    self.frame(Frame { address, library: Some(library), offset, code: Code::default() }),
                );
            }
        }
        self.name_frames(first_new);
        let lacking = self.libraries.iter().filter_map(|library| library.symbols.as_ref()?.caveat(&library.path));
        for caveat in Vec::from_iter(lacking) {
            self.warn(caveat);
        }
        dump.addresses.iter().map(|address| frames[address]).collect()
    }

    fn frame(&mut self, frame: Frame) -> u32 {
        *self.frame_ids.entry((frame.library, frame.offset)).or_insert_with(|| {
            self.frames.push(frame);
            self.frames.len() as u32 - 1
        })
    }

    fn frame_without_file(&mut self, address: u64, dump: &Dump) -> u32 {
        // Symbolised files differ in whether an address is that of the call or of what follows it.
        let names =
            dump.symbols.as_ref().and_then(|symbols| symbols.names.get(&address).or(symbols.names.get(&(address + 1))));
        let names = names.into_iter().flatten().filter(|name| *name != "??" && !name.starts_with("0x"));
        let scopes: Vec<Scope> = names.map(|name| Scope { name: Some(name.clone()), ..Scope::default() }).collect();
        // Symbolised dumps of two runs may use one address for different code.
        if self.frame_ids.get(&(None, address)).is_some_and(|&id| self.frames[id as usize].code.scopes != scopes) {
            self.frame_ids.remove(&(None, address));
        }
        self.frame(Frame { address, library: None, offset: address, code: Code { symbol: None, scopes } })
    }

    /// For a dump without maps: the program's own, if it is always loaded at one place.
    fn fixed_program(&self) -> Option<Vec<Mapping>> {
        let program = self.lookup.program.as_ref()?;
        let (range, file_offset) = Image::open(program)?.fixed_code()?;
        Some(vec![Mapping { range, file_offset, path: program.to_string_lossy().into_owned() }])
    }

    fn program_mapping<'a>(&self, mappings: &'a [Mapping]) -> Option<&'a str> {
        let mut paths = mappings.iter().map(|mapping| mapping.path.as_str());
        let given = self.lookup.program.as_ref()?.file_name()?;
        let is_program =
            |path: &&str| !path.starts_with('[') && !path.ends_with(".so") && !file_name(path).contains(".so.");
        paths.clone().find(|path| given == file_name(path)).or_else(|| paths.find(is_program))
    }

    /// `places` are addresses, and their offsets in the file.
    fn find_library(&mut self, mapped: &str, is_program: bool, directory: &Path, places: &[(u64, u64)]) -> usize {
        let program = self.lookup.program.clone().filter(|_| is_program);
        let prefixed = self.lookup.moved(Path::new(mapped));
        let nearby = [Some(directory), self.lookup.program.as_deref().and_then(Path::parent)];
        let nearby = nearby.into_iter().flatten().map(|directory| directory.join(file_name(mapped)));
        let candidates: Vec<PathBuf> =
            program.clone().into_iter().chain(prefixed).chain([mapped.into()]).chain(nearby).collect();

        let mut files = Vec::new();
        for path in candidates {
            let known =
                self.libraries.iter().find(|library| library.path == path).and_then(|library| library.image.clone());
            if let Some(image) = known.or_else(|| Image::open(&path)) {
                files.push((image.count_outside_calls(places.iter().map(|place| place.1)), path, image));
            }
        }
        let best =
            files.iter().min_by_key(|file| file.0).filter(|file| file.0 <= places.len() / MISMATCH_SHARE).cloned();
        if let Some((outside_calls @ 1.., path, _)) = best.as_ref().filter(|_| !heft_model::is_system_path(mapped)) {
            self.warn(caveats::doubtful_binary(path, *outside_calls, places.len()));
        }
        let found = best.map(|(_, path, image)| (path, image));
        let rejected = files
            .into_iter()
            .next()
            .map(|file| file.1)
            .filter(|first| found.as_ref().is_none_or(|used| used.0 != *first));
        let problem = match (&found, rejected) {
            (None, Some(path)) => {
                self.warn(caveats::wrong_binary(&path, mapped, None));
                Some("the file at hand is another build".into())
            }
            (None, None) if mapped.starts_with('[') => Some("it has no file".into()),
            (None, None) => {
                Some("it was not found; see --binary and --sysroot, or for jeprof and pprof --lib_prefix".into())
            }
            (Some((used, _)), Some(path)) if Some(&path) == program.as_ref() => {
                self.warn(caveats::wrong_binary(&path, mapped, Some(used)));
                None
            }
            _ => None,
        };
        let (path, image) = found.map_or((mapped.into(), None), |(path, image)| (path, Some(image)));
        let known = self
            .libraries
            .iter()
            .position(|library| library.path == path && library.image.is_some() == image.is_some());
        known.unwrap_or_else(|| {
            self.libraries.push(Library { path, problem, image, symbols: None });
            self.libraries.len() - 1
        })
    }

    /// Reading debug data is most of the work, so each library has a thread.
    fn name_frames(&mut self, first: usize) {
        let mut by_library: Vec<Vec<&mut Frame>> = self.libraries.iter().map(|_| Vec::new()).collect();
        for frame in &mut self.frames[first..] {
            if let Some(library) = frame.library {
                by_library[library].push(frame);
            }
        }
        let lookup = &self.lookup;
        std::thread::scope(|scope| {
            let mut readers = Vec::new();
            for (library, frames) in self.libraries.iter_mut().zip(by_library).filter(|(_, frames)| !frames.is_empty())
            {
                let Library { path, image: Some(image), symbols, problem } = library else { continue };
                let name = move || {
                    let symbols = symbols.get_or_insert_with(|| Symbols::load(image, path, lookup));
                    for frame in frames {
                        frame.code = symbols.describe(frame.offset);
                    }
                };
                readers.push((start_naming(scope, name), problem));
            }
            for (finish, problem) in readers {
                if finish().is_none() {
                    *problem = Some(UNREADABLE.into());
                }
            }
        });
    }
}
