//! The record page's settings, as the arguments of `heft record`.

use std::path::Path;
use std::time::Duration;

use heft_report::units;
use serde::{Deserialize, Serialize};

use super::words;

/// The ends of the page's slider.
const BUFFER_MEGABYTES: std::ops::RangeInclusive<u32> = 4..=512;
/// As for `--max-depth`.
const MAX_FRAMES: u64 = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
enum Target {
    System,
    Process,
    Command,
}

/// What the user types stays text until it is checked here, so that each mistake has one message.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct RecordSettings {
    target: Target,
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    command: String,
    faults: bool,
    heap: bool,
    /// Left out for an exact heap.
    #[serde(skip_serializing_if = "Option::is_none")]
    sample_period: Option<String>,
    max_depth: String,
    output: String,
    buffer_megabytes: u32,
    /// Empty for no limit.
    duration: String,
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    more: MoreSettings,
    /// Whether the user has agreed to lose the file at `output`.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub overwrite: bool,
}

/// Each is ignored where it cannot apply, since the page then hides it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
struct MoreSettings {
    children: bool,
    no_patch: bool,
    no_python: bool,
    python_objects: bool,
    /// Such as `pool_get(arena, size) pool_put(arena, block)`.
    hooks: String,
    scan: bool,
    /// Such as `10s, 1m`.
    scan_at: String,
}

impl RecordSettings {
    /// A scan needs every block.
    fn scan_arguments(&self) -> Result<Vec<String>, String> {
        if !self.heap || self.sample_period.is_some() {
            return Ok(Vec::new());
        }
        let mut arguments = Vec::from_iter(self.more.scan.then(|| "--scan".to_string()));
        let times = Vec::from_iter(self.more.scan_at.split(',').map(str::trim).filter(|time| !time.is_empty()));
        for time in &times {
            units::parse_time(time).map_err(|cause| format!("the time of a scan is wrong: {cause}"))?;
        }
        if !times.is_empty() {
            arguments.extend(["--scan-at".into(), times.join(",")]);
        }
        Ok(arguments)
    }

    /// The options that only a launched command's heap has.
    fn launch_arguments(&self) -> Result<Vec<String>, String> {
        let (more, mut arguments) = (&self.more, Vec::new());
        if self.target != Target::Command || !self.heap {
            return Ok(arguments);
        }
        if more.no_python {
            arguments.push("--no-python".into());
        } else if more.python_objects {
            arguments.push("--python-objects".into());
        }
        if more.no_patch {
            arguments.push("--no-patch".into());
        } else if self.sample_period.is_none() {
            let hooks = more.hooks.split_inclusive(')').map(|hook| hook.trim_start_matches([' ', ',', ';']).trim());
            for hook in hooks.filter(|hook| !hook.is_empty()) {
                if !hook.contains('(') || !hook.ends_with(')') || hook.starts_with('-') || hook.contains('\0') {
                    return Err(format!(
                        "write a pool's function with its arguments, as in pool_get(arena, size), and not {hook:?}"
                    ));
                }
                arguments.extend(["--hook".into(), hook.into()]);
            }
        }
        Ok(arguments)
    }

    pub fn output(&self) -> &Path {
        Path::new(&self.output)
    }

    pub fn duration(&self) -> Result<Option<Duration>, String> {
        if self.duration.trim().is_empty() {
            return Ok(None);
        }
        let duration = units::parse_time(&self.duration).map_err(|cause| format!("the duration is wrong: {cause}"))?;
        if duration.is_zero() { Err("the duration must be more than zero".into()) } else { Ok(Some(duration)) }
    }

    fn source_arguments(&self) -> Result<Vec<String>, String> {
        let mut arguments: Vec<String> = match (self.faults, self.heap) {
            (false, false) => return Err("switch on page faults or the heap".into()),
            (_, true) if self.target == Target::System => {
                return Err("the heap can be recorded only for a command or for a picked process".into());
            }
            (true, true) => Vec::new(),
            (true, false) => vec!["--only".into(), "faults".into()],
            (false, true) => vec!["--only".into(), "heap".into()],
        };
        if let Some(period) = self.sample_period.as_ref().filter(|_| self.heap) {
            units::parse_bytes(period).map_err(|cause| format!("the sampling period is wrong: {cause}"))?;
            arguments.push(format!("--sample={}", period.trim()));
        }
        Ok(arguments)
    }

    fn target_arguments(&self) -> Result<Vec<String>, String> {
        match self.target {
            Target::System => Ok(vec!["--all".into()]),
            Target::Process => {
                let process = ["-p".into(), self.pid.ok_or("pick a process")?.to_string()];
                Ok(self.more.children.then(|| "--children".into()).into_iter().chain(process).collect())
            }
            Target::Command => match words::split(&self.command)? {
                words if words.is_empty() => Err("type a command to launch".into()),
                words => Ok(["--".into()].into_iter().chain(words).collect()),
            },
        }
    }

    /// All that follows `heft`.
    pub fn arguments(&self) -> Result<Vec<String>, String> {
        let target = self.target_arguments()?;
        let mut arguments =
            [vec!["record".into()], self.source_arguments()?, self.launch_arguments()?, self.scan_arguments()?]
                .concat();
        let depth = units::parse_count(&self.max_depth).ok().filter(|&depth| depth <= MAX_FRAMES);
        let depth = depth.ok_or("the unwind level must be a whole number from 0 to 1,000,000")?;
        if !BUFFER_MEGABYTES.contains(&self.buffer_megabytes) {
            return Err("the buffer must be from 4 to 512 MB".into());
        }
        if self.output.is_empty() || self.output.contains('\0') {
            return Err("name an output file".into());
        }
        let mut add = |option: &str, value: String| arguments.extend([option.into(), value]);
        add("--max-depth", depth.to_string());
        add("--buffer", format!("{}M", self.buffer_megabytes));
        if self.duration()?.is_some() {
            add("--duration", self.duration.trim().into());
        }
        add("-o", format!("{}{}", if self.output.starts_with('-') { "./" } else { "" }, self.output));
        Ok([arguments, target].concat())
    }
}
