//! The command line. As with Perl's Getopt::Long, a flag may stand anywhere, in any case, after one dash or two, and
//! be cut to any unique prefix.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fancy_regex::Regex;

use crate::Tool;

#[derive(Clone, Debug)]
pub enum Mode {
    Text,
    Collapsed,
    Callgrind,
    Raw,
    List(Regex),
    Dot,
    /// In this format of Graphviz's.
    Picture(&'static str),
    /// In this format, for this program.
    Viewer(&'static str, &'static str),
    Interactive,
    Help,
    Version,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Granularity {
    #[default]
    Functions,
    Lines,
    Addresses,
    Files,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Measure {
    pub is_lifetime: bool,
    pub is_objects: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Threads {
    #[default]
    Together,
    One(u32),
    Each,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub tool: Tool,
    pub mode: Option<Mode>,
    granularity: Option<Granularity>,
    measure: Option<Measure>,
    pub by_cum: bool,
    pub shows_bytes: bool,
    pub drops_negative: bool,
    pub keeps_templates: bool,
    pub base: Option<OsString>,
    pub focus: Option<Regex>,
    pub ignore: Option<Regex>,
    pub retain: Option<Regex>,
    pub exclude: Option<Regex>,
    pub threads: Threads,
    pub library_prefixes: Vec<PathBuf>,
    pub node_count: usize,
    pub node_fraction: f64,
    pub edge_fraction: f64,
    pub max_degree: usize,
    /// The program, if any, and the profiles.
    pub arguments: Vec<OsString>,
}

const SWITCHES: &str = "text dot ps pdf svg gif gv evince web callgrind collapsed raw interactive help version cum \
    functions lines addresses files inuse_space inuse_objects alloc_space alloc_objects show_bytes drop_negative \
    no_strip_temp debug-syms-by-id no-auto-signal-frm";
const WITH_VALUES: &str =
    "list base focus ignore retain exclude thread lib_prefix nodecount nodefraction edgefraction maxdegree tools";
/// For CPU and contention profiles, disassembly, and the tools' own tests.
const UNSUPPORTED: &str =
    "disasm seconds total_delay contentions mean_delay symbols stacks show_addresses heapcheck scale test debug";

pub fn help(tool: Tool) -> String {
    format!(include_str!("help.txt"), tool = tool.name())
}

pub fn pattern(text: &str) -> Result<Regex> {
    Regex::new(text).with_context(|| format!("{text:?} is not a valid regular expression"))
}

/// The flag with this name, or the only one whose name starts with it.
fn complete(name: &str) -> Result<&'static str> {
    let all = || [SWITCHES, WITH_VALUES, UNSUPPORTED].into_iter().flat_map(str::split_whitespace);
    let matches: Vec<&str> = all().filter(|flag| flag.starts_with(name)).collect();
    match (all().find(|&flag| flag == name), &matches[..]) {
        (Some(flag), _) | (_, &[flag]) => Ok(flag),
        (_, []) => bail!("unknown option --{name}; --help lists them"),
        _ => bail!("--{name} is ambiguous: it may be {}", matches.join(", ")),
    }
}

fn choose<T>(slot: &mut Option<T>, value: T, what: &str) -> Result<()> {
    ensure!(slot.replace(value).is_none(), "only one {what} may be given");
    Ok(())
}

impl Options {
    pub fn parse(tool: Tool, arguments: Vec<OsString>) -> Result<Self> {
        let (mode, granularity, measure, base, focus, ignore, retain, exclude, threads, library_prefixes) =
            Default::default();
        let mut options = Self {
            tool,
            mode,
            granularity,
            measure,
            base,
            focus,
            ignore,
            retain,
            exclude,
            threads,
            library_prefixes,
            by_cum: false,
            shows_bytes: false,
            drops_negative: false,
            keeps_templates: false,
            node_count: 80,
            node_fraction: 0.005,
            edge_fraction: 0.001,
            max_degree: 8,
            arguments: Vec::new(),
        };
        let (mut rest, mut seen) = (arguments.into_iter(), Vec::new());
        while let Some(argument) = rest.next() {
            let text = argument.to_string_lossy();
            let Some(word) = text.strip_prefix("--").or(text.strip_prefix('-').filter(|word| !word.is_empty())) else {
                options.arguments.push(argument);
                continue;
            };
            if word.is_empty() {
                options.arguments.extend(rest.by_ref());
                break;
            }
            let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value.into())));
            let name = name.to_lowercase();
            let negated = name.strip_prefix("no").map(|name| name.trim_start_matches('-'));
            // `--nocum` and the like ask for the default, so they change nothing.
            if negated.is_some_and(|name| SWITCHES.split_whitespace().any(|flag| flag == name)) {
                continue;
            }
            let flag = complete(&name)?;
            let is_in = |list: &str| list.split_whitespace().any(|known| known == flag);
            if is_in(UNSUPPORTED) {
                bail!(
                    "--{flag} is not supported: heft reads heap profiles, and has no CPU or contention profiles and no disassembly"
                );
            } else if is_in(WITH_VALUES) {
                options.set(flag, value.or_else(|| rest.next()).ok_or_else(|| anyhow!("--{flag} needs a value"))?)?;
            } else if !seen.contains(&flag) {
                ensure!(value.is_none(), "--{flag} takes no value");
                options.switch_on(flag)?;
                seen.push(flag);
            }
        }
        Ok(options)
    }

    fn switch_on(&mut self, flag: &'static str) -> Result<()> {
        let mut mode = |mode: Mode| choose(&mut self.mode, mode, "output mode");
        let mut granularity = |value: Granularity| choose(&mut self.granularity, value, "granularity");
        match flag {
            "text" => mode(Mode::Text)?,
            "collapsed" => mode(Mode::Collapsed)?,
            "callgrind" => mode(Mode::Callgrind)?,
            "raw" => mode(Mode::Raw)?,
            "dot" => mode(Mode::Dot)?,
            "ps" | "pdf" | "svg" | "gif" => mode(Mode::Picture(flag))?,
            "gv" => mode(Mode::Viewer("ps", flag))?,
            "evince" => mode(Mode::Viewer("pdf", flag))?,
            "web" => mode(Mode::Viewer("svg", "xdg-open"))?,
            "interactive" => mode(Mode::Interactive)?,
            "help" => self.mode = Some(Mode::Help),
            "version" => self.mode = Some(Mode::Version),
            "functions" => granularity(Granularity::Functions)?,
            "lines" => granularity(Granularity::Lines)?,
            "addresses" => granularity(Granularity::Addresses)?,
            "files" => granularity(Granularity::Files)?,
            "inuse_space" | "inuse_objects" | "alloc_space" | "alloc_objects" => {
                let measure = Measure { is_lifetime: flag.starts_with("alloc"), is_objects: flag.ends_with("objects") };
                choose(&mut self.measure, measure, "measure")?;
            }
            "cum" => self.by_cum = true,
            "show_bytes" => self.shows_bytes = true,
            "drop_negative" => self.drops_negative = true,
            "no_strip_temp" => self.keeps_templates = true,
            // These change nothing: heft always finds debug files by build id, and a heap dump has no signal frame to drop.
            _ => {}
        }
        Ok(())
    }

    fn set(&mut self, flag: &str, value: OsString) -> Result<()> {
        let text = value.to_string_lossy();
        let filter = || (!text.is_empty()).then(|| pattern(&text)).transpose().with_context(|| format!("--{flag}"));
        let not_number = || format!("--{flag} needs a number, not {text:?}");
        match flag {
            "list" => choose(&mut self.mode, Mode::List(pattern(&text).context("--list")?), "output mode")?,
            "base" => self.base = Some(value.clone()).filter(|base| !base.is_empty()),
            "focus" => self.focus = filter()?,
            "ignore" => self.ignore = filter()?,
            "retain" => self.retain = filter()?,
            "exclude" => self.exclude = filter()?,
            "thread" if text == "*" => self.threads = Threads::Each,
            "thread" => self.threads = Threads::One(text.parse().ok().with_context(not_number)?),
            "lib_prefix" => self.library_prefixes.extend(text.split(',').map(PathBuf::from)),
            "nodecount" => self.node_count = text.parse().ok().with_context(not_number)?,
            "maxdegree" => self.max_degree = text.parse().ok().with_context(not_number)?,
            "nodefraction" => self.node_fraction = text.parse().ok().with_context(not_number)?,
            "edgefraction" => self.edge_fraction = text.parse().ok().with_context(not_number)?,
            // heft runs no binutils.
            _ => {}
        }
        Ok(())
    }

    pub fn granularity(&self) -> Granularity {
        self.granularity.unwrap_or_default()
    }

    pub fn measure(&self) -> Measure {
        self.measure.unwrap_or_default()
    }

    pub fn unit(&self) -> &'static str {
        if self.measure().is_objects {
            "objects"
        } else if self.shows_bytes {
            "B"
        } else {
            "MB"
        }
    }

    /// A value, without its unit. Whole units are truncated.
    pub fn figure(&self, value: f64) -> String {
        if self.unit() == "MB" { format!("{:.1}", value / f64::from(1 << 20)) } else { (value as i64).to_string() }
    }
}
