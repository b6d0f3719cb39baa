//! A dump's header and records.

use std::ops::Range;

use super::{Dump, Line, Pair, Record, excerpt, hex, problem};
use crate::{Cause, caveats};

/// The oldest dumps give no sampling period, and pprof assumes this one.
const DEFAULT_PERIOD: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Scaling {
    None,
    /// A block is sampled with the chance `1 − exp(−size / period)`.
    Poisson(f64),
    /// A block is sampled with the chance `size / (period / 2)`, at most 1.
    Linear(f64),
}

impl Scaling {
    fn apply(self, count: u64, bytes: u64) -> Pair {
        let (count, bytes) = (count as f64, bytes as f64);
        let chance = match self {
            _ if count == 0.0 || bytes == 0.0 => 1.0,
            Self::None => 1.0,
            Self::Poisson(period) => -(-bytes / count / period).exp_m1(),
            Self::Linear(period) => (bytes / count / (period / 2.0)).min(1.0),
        };
        [count / chance, bytes / chance]
    }
}

/// `LIVE: BYTES [ALL: BYTES]`, and what follows.
fn counts(text: &str) -> Option<([u64; 4], &str)> {
    let (mut numbers, mut rest) = ([0; 4], text);
    for (number, end) in numbers.iter_mut().zip([':', '[', ':', ']']) {
        let digits;
        (digits, rest) = rest.split_once(end)?;
        *number = digits.trim().parse().ok()?;
    }
    Some((numbers, rest.trim_start()))
}

struct Parser<'a> {
    dump: &'a mut Dump,
    scaling: Scaling,
    /// The file's last line, if no maps follow. An error there means that the file is cut.
    last_line: Option<usize>,
}

pub(super) fn parse(dump: &mut Dump, header: Line<'_>, body: &[Line<'_>], has_maps: bool) -> Result<(), Cause> {
    let last_line = (!has_maps).then(|| body.last().unwrap_or(&header).0);
    let mut parser = Parser { dump, scaling: Scaling::None, last_line };
    match header.1.strip_prefix("heap_v2/") {
        Some(period) => parser.jemalloc(header.0, period, body),
        None => parser.gperftools(header, body),
    }
}

impl Parser<'_> {
    fn unexpected(&self, (number, found): Line<'_>, expected: &str) -> Cause {
        match self.last_line == Some(number) {
            true => problem(number, format!("the dump is cut short at {}", excerpt(found))),
            false => problem(number, format!("expected {expected}, and found {}", excerpt(found))),
        }
    }

    fn period(&mut self, line: usize, text: &str) -> Result<f64, Cause> {
        let period = text.parse().ok().filter(|&period: &u64| period > 0);
        self.dump.sample_period = period.filter(|&period| period > 1);
        period
            .map(|period| period as f64)
            .ok_or_else(|| problem(line, format!("the sampling period {} is not a positive number", excerpt(text))))
    }

    fn stack(&mut self, number: usize, text: &str) -> Result<Range<usize>, Cause> {
        let start = self.dump.addresses.len();
        for (index, word) in text.split_ascii_whitespace().enumerate() {
            let address = hex(word).ok_or_else(|| self.unexpected((number, word), "an address"))?;
            // jeprof leaves out the addresses with the top bit set, which are no part of the program.
            if address >> 63 == 0 {
                self.dump.addresses.push(address.saturating_sub((index > 0 || !self.dump.is_jemallocs).into()));
            }
        }
        Ok(start..self.dump.addresses.len())
    }

    fn add(&mut self, stack: Range<usize>, thread: Option<u32>, [live, live_bytes, all, all_bytes]: [u64; 4]) {
        let (samples, allocated) = ([live, all], self.scaling.apply(all, all_bytes));
        self.dump.records.push(Record {
            stack,
            thread,
            live: self.scaling.apply(live, live_bytes),
            allocated,
            samples,
        });
    }

    fn jemalloc(&mut self, header: usize, period: &str, body: &[Line<'_>]) -> Result<(), Cause> {
        self.dump.is_jemallocs = true;
        self.scaling = Scaling::Poisson(self.period(header, period)?);
        let mut stack = None;
        for (index, &line) in body.iter().enumerate() {
            // Newer versions list each sampled block and each size class too. The counts include those blocks already.
            if line.1.starts_with("f:") || line.1.starts_with("frag_util:") {
                continue;
            }
            if let Some(addresses) = line.1.strip_prefix('@') {
                stack = Some(self.stack(line.0, addresses)?);
                match body.get(index + 1) {
                    Some(next) if next.1.starts_with("t*") => continue,
                    next => return Err(self.unexpected(*next.unwrap_or(&line), "the counts of a stack")),
                }
            }
            let parse = || {
                let (thread, rest) = line.1.strip_prefix('t')?.split_once(':')?;
                Some((if thread == "*" { None } else { Some(thread.parse().ok()?) }, counts(rest)?))
            };
            match (parse().ok_or_else(|| self.unexpected(line, "a stack or its counts"))?, &stack) {
                ((thread, (numbers, _)), Some(stack)) => self.add(stack.clone(), thread, numbers),
                ((Some(thread), (_, name)), None) if !name.is_empty() => {
                    _ = self.dump.thread_names.insert(thread, name.into())
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn gperftools(&mut self, header: Line<'_>, body: &[Line<'_>]) -> Result<(), Cause> {
        let (totals, kind) =
            counts(&header.1["heap profile:".len()..]).ok_or_else(|| self.unexpected(header, "four counts"))?;
        let kind = kind.trim_start_matches(['@', ' ']);
        let (name, period) = kind.split_once('/').map_or((kind, None), |(name, period)| (name, Some(period)));
        let is_sampled =
            if kind.is_empty() { totals[..2] == totals[2..] } else { name.contains("heap") && name != "heapprofile" };
        if is_sampled {
            let period = self.period(header.0, period.unwrap_or(&DEFAULT_PERIOD.to_string()))?;
            self.scaling = if name.ends_with("_v2") { Scaling::Poisson(period) } else { Scaling::Linear(period) };
        }
        let mut sum = 0_u64;
        // Go follows each record with comments.
        for &line in body.iter().filter(|line| !line.1.starts_with('#')) {
            let parsed = counts(line.1).and_then(|(numbers, rest)| Some((numbers, rest.strip_prefix('@')?)));
            let (numbers, addresses) = parsed.ok_or_else(|| self.unexpected(line, "four counts and a stack"))?;
            let stack = self.stack(line.0, addresses)?;
            self.add(stack, None, numbers);
            sum = sum.saturating_add(numbers[1]);
        }
        // Other kinds may leave records out on purpose.
        if name == "heapprofile" && sum < totals[1] {
            match self.last_line {
                Some(line) => return Err(problem(line, caveats::shortfall(sum, totals[1]))),
                None => self.dump.caveats.push(caveats::dump_cut_short(sum, totals[1])),
            }
        }
        Ok(())
    }
}
