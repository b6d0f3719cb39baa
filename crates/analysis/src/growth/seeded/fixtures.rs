//! The parts that generated programs are made of. Each allocates under a name of its own, in proportion to the load.
//!
//! Times are shares of the run.

use std::collections::{BTreeMap, VecDeque};

use crate::fixtures::{Block, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    // Leaks.
    Forgotten,
    ErrorPath,
    AmongLongLived,
    Late,
    Periodic,
    Scattered,
    Backlog,
    Doubling,
    Appended,
    // Healthy parts.
    Requests,
    Sessions,
    QueueCache,
    KeyedCache,
    WarmUp,
    WarmUpVector,
    Sawtooth,
    SawtoothVector,
    Bursts,
    Reload,
    LargestRequest,
    /// It is bounded, but the run is too short to fill it.
    FillingCache,
}

use Kind::*;

pub const LEAKS: [Kind; 9] =
    [Forgotten, ErrorPath, AmongLongLived, Late, Periodic, Scattered, Backlog, Doubling, Appended];
pub const HEALTHY: [Kind; 11] = [
    Requests,
    Sessions,
    QueueCache,
    KeyedCache,
    WarmUp,
    WarmUpVector,
    Sawtooth,
    SawtoothVector,
    Bursts,
    Reload,
    LargestRequest,
];

impl Program {
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.random(1 << 30) as f64 + 0.5) / f64::from(1 << 30)
    }

    /// Each order of magnitude is as likely as another.
    pub fn scale(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    pub fn chance(&mut self, share: f64) -> bool {
        self.between(0.0, 1.0) < share
    }

    pub fn exponential(&mut self, mean: f64) -> f64 {
        -mean * self.between(0.0, 1.0).ln()
    }
}

/// The sizes and rates of one part.
pub struct Part {
    pub kind: Kind,
    pub name: String,
    /// How many requests it serves in the run.
    pub requests: f64,
    /// The mean size of a block, and the share by which sizes vary.
    pub size: f64,
    spread: f64,
    /// What these mean depends on the kind, and [`Part::new`] says so.
    time: f64,
    share: f64,
    /// The load that is left until its next request.
    pub until_request: f64,
    /// When it next does something that is not for a request.
    next: f64,
    blocks: VecDeque<Block>,
    /// By key, or by when they expire.
    keyed: BTreeMap<(u64, u64), Block>,
    /// The bytes used and the capacity, if its one block is a buffer.
    buffer: (f64, f64),
}

impl Part {
    pub fn new(kind: Kind, name: String, program: &mut Program) -> Self {
        let p = program;
        let (requests, size, spread) =
            (p.scale(400.0, 8000.0), p.scale(24.0, 65_536.0), [0.0, 0.5, 0.95][p.random(3) as usize]);
        let (time, share) = match kind {
            Forgotten | Scattered | Appended => (0.0, 0.0),
            // A healthy block's lifetime, and the share that is lost, which comes to 40 blocks or more.
            ErrorPath => (p.scale(1e-5, 0.01), p.scale(40.0 / requests, 0.3)),
            AmongLongLived => (p.scale(0.01, 0.06), p.between(0.1, 0.4)),
            // When it starts.
            Late => (p.between(0.3, 0.85), 0.0),
            // The same, and the factor by which it grows.
            Doubling => (p.between(-0.3, 0.7).max(0.0), [1.5, 2.0][p.random(2) as usize]),
            // The period.
            Periodic => (p.between(0.02, 0.15), 0.0),
            Sawtooth | SawtoothVector | Reload => (p.scale(0.002, 0.5), 2.0),
            // The share of requests that is never caught up with.
            Backlog => (0.0, p.between(0.1, 0.5)),
            // A block's mean lifetime.
            Requests => (p.scale(1e-6, 1e-3), 0.0),
            Sessions => (p.scale(1e-3, 0.08), 0.0),
            // When it is full, or for a keyed cache when it has had as many requests as it has keys.
            QueueCache => (p.between(0.02, 0.75), 0.0),
            KeyedCache => (p.scale(0.01, 0.12), 0.0),
            FillingCache => (p.between(0.5, 3.0), 0.0),
            WarmUp => (p.between(0.02, 0.75), 0.0),
            WarmUpVector => (p.between(0.02, 0.35), 2.0),
            // The mean time between bursts, and how long each takes to build up.
            Bursts => (p.scale(0.05, 0.5), p.scale(0.002, 0.08)),
            LargestRequest => (0.0, 2.0),
        };
        let next = if kind == Bursts { p.exponential(time) } else { p.between(0.0, time) };
        let (blocks, keyed, buffer) = Default::default();
        Self { kind, name, requests, size, spread, time, share, until_request: 0.0, next, blocks, keyed, buffer }
    }

    /// The bytes that a leak would lose in a whole run.
    pub fn lost_bytes(&self) -> f64 {
        let share = if matches!(self.kind, ErrorPath | AmongLongLived | Backlog) { self.share } else { 1.0 };
        self.requests * self.size * share
    }

    fn allocate(&self, program: &mut Program) -> Block {
        let size = self.size * (1.0 + program.between(-self.spread, self.spread));
        let callers = if self.kind == Scattered { 500 } else { 2 };
        let path = format!("main;caller{};{}", program.random(callers), self.name);
        program.allocate(&path, size.ceil() as u64)
    }

    fn keep(&mut self, program: &mut Program) {
        self.blocks.push_back(self.allocate(program));
    }

    fn hold(&mut self, program: &mut Program, until: f64) {
        self.keyed.insert(((until * 1e12) as u64, program.random(1 << 30)), self.allocate(program));
    }

    /// Makes room in its buffer for so many bytes.
    fn reserve(&mut self, program: &mut Program, bytes: f64) {
        if bytes > self.buffer.1 {
            let doubled = std::iter::successors(Some(self.buffer.1.max(16.0)), |size| Some(size * self.share));
            self.buffer.1 =
                if self.kind == Appended { bytes } else { doubled.into_iter().find(|&size| size >= bytes).unwrap() };
            self.blocks.push_back(program.allocate(&format!("main;{}", self.name), self.buffer.1 as u64));
            program.free(self.blocks.drain(..self.blocks.len() - 1));
        }
        self.buffer.0 = bytes;
    }

    pub fn serve(&mut self, program: &mut Program, now: f64) {
        let capacity = (self.requests * self.time).ceil() as usize;
        match self.kind {
            Forgotten | Scattered | Sawtooth => self.keep(program),
            Late if now >= self.time => self.keep(program),
            WarmUp if now < self.time => self.keep(program),
            ErrorPath | AmongLongLived if program.chance(self.share) => self.keep(program),
            ErrorPath | AmongLongLived | Requests | Sessions => {
                let until = now + program.exponential(self.time);
                self.hold(program, until);
            }
            Backlog => {
                self.keep(program);
                if !program.chance(self.share) {
                    program.free(self.blocks.pop_front());
                }
            }
            Appended | SawtoothVector => self.reserve(program, self.buffer.0 + self.size),
            Doubling if now >= self.time => self.reserve(program, self.buffer.0 + self.size),
            WarmUpVector if now < self.time => self.reserve(program, self.buffer.0 + self.size),
            LargestRequest => {
                // Sizes with a long tail, up to a limit.
                let size = self.size * program.exponential(0.7).exp().min(1000.0);
                self.reserve(program, size);
            }
            QueueCache => {
                self.keep(program);
                program.free(self.blocks.drain(..self.blocks.len().saturating_sub(capacity)));
            }
            KeyedCache | FillingCache => {
                let old = self.keyed.insert((u64::MAX, program.random(capacity as u64)), self.allocate(program));
                program.free(old);
            }
            Bursts if now >= self.next => self.keep(program),
            Late | WarmUp | Doubling | WarmUpVector | Bursts | Periodic | Reload => {}
        }
    }

    /// Does what is due by the clock.
    pub fn tick(&mut self, program: &mut Program, now: f64) {
        while let Some(entry) = self.keyed.first_entry().filter(|entry| entry.key().0 <= (now * 1e12) as u64) {
            program.free([entry.remove()]);
        }
        match self.kind {
            Periodic | Reload | Sawtooth | SawtoothVector if now >= self.next => {
                self.next += self.time;
                let old = if self.kind == Periodic { VecDeque::new() } else { std::mem::take(&mut self.blocks) };
                if matches!(self.kind, Periodic | Reload) {
                    for _ in 0..(self.requests * self.time).ceil() as usize {
                        self.keep(program);
                    }
                }
                program.free(old);
                self.buffer = Default::default();
            }
            // A burst is held for as long again as it took to build.
            Bursts if now >= self.next + self.share => {
                for block in std::mem::take(&mut self.blocks) {
                    self.keyed.insert((((now + self.share) * 1e12) as u64, program.random(1 << 30)), block);
                }
                self.next = now + program.exponential(self.time);
            }
            _ => {}
        }
    }

    pub fn tear_down(self, program: &mut Program) {
        program.free(self.blocks.into_iter().chain(self.keyed.into_values()));
    }
}
