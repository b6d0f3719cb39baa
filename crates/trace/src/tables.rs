//! The large tables, above all those of `FRAM`, `STAK`, `SITE`, `NAME` and `LINE` chunks. Rows are numbered in the order of the file.

use heft_model::{
    FaultGroup, Frame, FrameId, GroupId, Id, LibraryId, Location, Mapping, MappingId, NameId, ProcessId, Profile,
    RssSample, Site, SiteId, Stack, StackId,
};
use rustc_hash::FxHashMap;

use crate::bytes::{Input, Malformed, Put, checked_id};
use crate::chunk::{self, Kind};
use crate::memory_tables;

/// One function's part in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'a> {
    pub function: &'a str,
    pub file: Option<&'a str>,
    pub line: u32,
}

/// Rows that are not in a chunk yet.
#[derive(Default)]
pub struct Tables {
    frames: Vec<u8>,
    stacks: Vec<u8>,
    sites: Vec<u8>,
    names: Vec<u8>,
    lines: Vec<u8>,
    mappings: Vec<u8>,
    groups: Vec<u8>,
    rss: Vec<u8>,
    frame_count: u32,
    mapping_count: u32,
    group_count: u32,
    /// Not counting the two roots.
    stack_count: u32,
    site_count: u32,
    last_site_stack: StackId,
    name_ids: FxHashMap<Box<str>, NameId>,
    earlier_names: usize,
}

impl Tables {
    /// For adding names to a file that has `count` of them.
    pub fn after_names(count: usize) -> Self {
        Self { earlier_names: count, ..Self::default() }
    }

    pub fn add_frame(&mut self, library: LibraryId, offset: u64) -> FrameId {
        self.frames.number(library.0.into());
        self.frames.number(offset);
        self.frame_count += 1;
        FrameId(self.frame_count - 1)
    }

    #[inline]
    pub fn add_stack(&mut self, stack: Stack) -> StackId {
        let id = StackId(self.stack_count + 2);
        self.stack_count += 1;
        // The caller is nearly always the row before, or near it.
        self.stacks.number((id.0 - stack.caller.0).into());
        self.stacks.number(stack.frame.0.into());
        id
    }

    #[inline]
    pub fn add_site(&mut self, site: Site) -> SiteId {
        self.sites.number(site.thread.0.into());
        self.sites.signed(i64::from(site.stack.0) - i64::from(self.last_site_stack.0));
        self.last_site_stack = site.stack;
        self.site_count += 1;
        SiteId(self.site_count - 1)
    }

    pub fn name_frame(&mut self, frame: FrameId, lines: &[SourceLine<'_>]) {
        self.lines.number(frame.0.into());
        self.lines.number(lines.len() as u64);
        for line in lines {
            let (function, file) = (self.name(line.function), line.file.map(|file| self.name(file)));
            for number in [function.0, file.map_or(0, |file| file.0 + 1), line.line] {
                self.lines.number(number.into());
            }
        }
    }

    pub fn add_mapping(&mut self, mapping: &Mapping) -> MappingId {
        memory_tables::encode_mapping(mapping, &mut self.mappings);
        self.mapping_count += 1;
        MappingId(self.mapping_count - 1)
    }

    pub fn extend_mapping(&mut self, mapping: MappingId, range: std::ops::Range<u64>) {
        memory_tables::encode_extension(mapping, range, &mut self.mappings);
    }

    pub fn add_group(&mut self, group: &FaultGroup) -> GroupId {
        memory_tables::encode_group(group, &mut self.groups);
        self.group_count += 1;
        GroupId(self.group_count - 1)
    }

    pub fn add_rss(&mut self, process: ProcessId, sample: &RssSample) {
        memory_tables::encode_rss(process, sample, &mut self.rss);
    }

    pub fn name(&mut self, name: &str) -> NameId {
        if let Some(&id) = self.name_ids.get(name) {
            return id;
        }
        self.names.bytes(name.as_bytes());
        let id = NameId::new(self.earlier_names + self.name_ids.len());
        self.name_ids.insert(name.into(), id);
        id
    }

    #[inline]
    pub fn pending_bytes(&self) -> usize {
        let Self { frames, stacks, sites, names, lines, mappings, groups, .. } = self;
        [frames, stacks, sites, names, lines, mappings, groups].map(Vec::len).iter().sum()
    }

    /// In the order of [`KINDS`].
    pub fn pending(&mut self) -> [&mut Vec<u8>; KINDS.len()] {
        let Self { frames, names, lines, stacks, sites, mappings, groups, rss, .. } = self;
        [frames, names, lines, stacks, sites, mappings, groups, rss]
    }
}

/// Each table comes after those that it refers to, and names before all that would be shown without them.
pub const KINDS: [Kind; 8] = [
    chunk::FRAMES,
    chunk::NAMES,
    chunk::LINES,
    chunk::STACKS,
    chunk::SITES,
    chunk::MAPPINGS,
    chunk::GROUPS,
    chunk::RSS,
];

type RowDecoder = fn(&mut Input<'_>, &mut Profile) -> Result<(), Malformed>;

/// How to read one row of a chunk, if it is one of these tables.
pub fn row_decoder(kind: Kind) -> Option<RowDecoder> {
    Some(match kind {
        chunk::FRAMES => decode_frame,
        chunk::STACKS => decode_stack,
        chunk::SITES => decode_site,
        chunk::NAMES => |input, profile| input.text().map(|name| _ = profile.names.push(name.into())),
        chunk::LINES => decode_lines,
        chunk::MAPPINGS => memory_tables::decode_mapping,
        chunk::GROUPS => memory_tables::decode_group,
        chunk::RSS => memory_tables::decode_rss,
        _ => return None,
    })
}

fn decode_frame(input: &mut Input<'_>, profile: &mut Profile) -> Result<(), Malformed> {
    profile.frames.push(Frame {
        library: input.id(profile.libraries.len())?,
        offset: input.number()?,
        locations: 0..0,
    });
    Ok(())
}

fn decode_stack(input: &mut Input<'_>, profile: &mut Profile) -> Result<(), Malformed> {
    let count = profile.stacks.len();
    let caller = checked_id((count as u64).wrapping_sub(input.number()?), count)?;
    profile.stacks.push(Stack { caller, frame: input.id(profile.frames.len())? });
    Ok(())
}

fn decode_site(input: &mut Input<'_>, profile: &mut Profile) -> Result<(), Malformed> {
    let thread = input.id(profile.threads.len())?;
    let last = profile.sites.values().next_back().map_or(0, |site| u64::from(site.stack.0));
    profile
        .sites
        .push(Site { thread, stack: checked_id(last.wrapping_add_signed(input.signed()?), profile.stacks.len())? });
    Ok(())
}

fn decode_lines(input: &mut Input<'_>, profile: &mut Profile) -> Result<(), Malformed> {
    let frame: FrameId = input.id(profile.frames.len())?;
    let (library, first) = (profile.frames[frame].library, profile.locations.len() as u32);
    for _ in 0..input.number()? {
        let function = input.id(profile.names.len())?;
        let file = input.number()?.checked_sub(1).map(|file| checked_id(file, profile.names.len())).transpose()?;
        profile.locations.push(Location { function, file, line: input.small()?, library, is_named: true });
    }
    profile.frames[frame].locations = first..profile.locations.len() as u32;
    Ok(())
}
