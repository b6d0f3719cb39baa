//! What can be asked: metric × selection × stack filters × grouping.

use heft_model::{Profile, Unit, file_name};
use regex::Regex;
use rustc_hash::FxHashSet;

use crate::blame::wrapper_names;
use crate::{Cause, Caveats, Metric, Selection, Whereabouts};

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub metric: Metric,
    pub unit: Unit,
    pub selection: Selection,
    pub filters: Filters,
    pub grouping: Grouping,
    /// For [`Grouping::Site`]: how many callers tell sites apart.
    pub callers: usize,
    /// For [`Grouping::Function`]: what the containers of C++ and Rust allocate counts as their caller's own.
    pub charges_users_of_containers: bool,
    /// Stacks read from the innermost frame outwards.
    pub invert: bool,
    /// Leaves out the faults that heft's own library caused.
    pub only_programs_faults: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Filters {
    /// Keeps only stacks with a function that matches one of these.
    pub focus: Vec<Regex>,
    /// Drops stacks with a matching function.
    pub ignore: Vec<Regex>,
    /// Cuts a matching function and all that it calls, charging its caller.
    pub prune: Vec<Regex>,
    /// The same, by the library's path or file name.
    pub prune_library: Vec<Regex>,
    /// `prune_library` spares the runtimes' frames that start a program or a thread, so that libc can be cut.
    pub spares_starters: bool,
    /// Takes system frames out, charging the nearest caller that is left.
    pub hide_system: bool,
    /// Keeps the interpreter's own C frames in the stacks that have Python's.
    pub shows_interpreter: bool,
    /// Frames whose function, source file or library matches can be sites, whatever the rule of blame says.
    pub own: Vec<Regex>,
    /// Those that match are passed over, as a package's are.
    pub not_own: Vec<Regex>,
    /// The functions that a profile which is compared with this one has shown to be wrappers.
    pub wrappers: FxHashSet<String>,
}

impl Filters {
    /// Passes over the same wrappers in all of these profiles, so that their sites can be compared.
    pub fn for_comparing(&self, profiles: &[&Profile]) -> Self {
        let compared = profiles.iter().filter(|_| profiles.len() > 1);
        Self { wrappers: compared.flat_map(|profile| wrapper_names(profile)).collect(), ..self.clone() }
    }

    /// Points out the patterns that match nothing in any of these profiles, since they may be slips. With `--focus` the
    /// answer is then empty, which would read as a clean bill of health.
    pub fn unmatched(&self, profiles: &[&Profile]) -> Caveats {
        type Test = fn(Whereabouts<'_>, &Regex) -> bool;
        let by_function: Test = |at, pattern| pattern.is_match(at.function);
        let by_library: Test = |at, pattern| pattern.is_match(at.library) || pattern.is_match(file_name(at.library));
        let by_any: Test = |at, pattern| at.matches(pattern);
        let options = [
            ("focus", &self.focus, by_function),
            ("ignore", &self.ignore, by_function),
            ("prune", &self.prune, by_function),
            ("prune-library", &self.prune_library, by_library),
            ("own", &self.own, by_any),
            ("not-own", &self.not_own, by_any),
        ];
        let mut caveats = Caveats::default();
        for (option, patterns, test) in options {
            let is_in = |profile: &Profile, pattern| {
                profile.locations.values().any(|location| test(Whereabouts::of(profile, location), pattern))
            };
            for pattern in patterns.iter().filter(|pattern| !profiles.iter().any(|profile| is_in(profile, pattern))) {
                caveats.warn(Cause::PatternUnmatched { option, pattern: pattern.to_string() });
            }
        }
        caveats
    }

    /// Whether they can change a total, and not only who is charged with it.
    #[doc(hidden)]
    pub fn drops_stacks(&self) -> bool {
        !self.focus.is_empty() || !self.ignore.is_empty()
    }

    /// Whether they leave every stack as the default filters do.
    pub(crate) fn keeps_stacks_whole(&self) -> bool {
        let cuts = !self.prune.is_empty() || !self.prune_library.is_empty() || self.hide_system;
        !self.drops_stacks() && !cuts && !self.shows_interpreter
    }

    /// For naming the owners of faults, whose stacks need not match.
    pub(crate) fn keeping_all_stacks(&self) -> Self {
        Self { focus: Vec::new(), ignore: Vec::new(), ..self.clone() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Function,
    Line,
    Library,
    Stack,
    Process,
    Thread,
    /// A fault's kind.
    Kind,
    /// The mapped file that a fault hit.
    File,
    /// The function that allocated or mapped the memory that a fault hit.
    Owner,
    /// For pages in RAM: the function whose fault brought each in, whoever allocated it.
    Toucher,
    /// The line of the user's own code that the rule of blame charges.
    Site,
    /// For `retained`: the root at the start of each path.
    Holder,
    /// For the metrics of scans: the type of each block.
    Type,
}

impl Grouping {
    pub const ALL: [Self; 13] = [
        Self::Site,
        Self::Function,
        Self::Line,
        Self::Library,
        Self::Stack,
        Self::Process,
        Self::Thread,
        Self::Kind,
        Self::File,
        Self::Owner,
        Self::Toucher,
        Self::Holder,
        Self::Type,
    ];

    pub fn needs_faults(self) -> bool {
        matches!(self, Self::Kind | Self::File | Self::Owner)
    }

    /// Whether its rows are functions, so that missing symbols show.
    pub(crate) fn names_functions(self) -> bool {
        matches!(self, Self::Function | Self::Line | Self::Stack | Self::Toucher | Self::Site)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Line => "line",
            Self::Library => "library",
            Self::Stack => "stack",
            Self::Process => "process",
            Self::Thread => "thread",
            Self::Kind => "kind",
            Self::File => "file",
            Self::Owner => "owner",
            Self::Toucher => "toucher",
            Self::Site => "site",
            Self::Holder => "holder",
            Self::Type => "type",
        }
    }
}
