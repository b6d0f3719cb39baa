//! Seeded rounds in which the program or the recorder is killed, the recorder is stopped, or the disk fills.
//!
//! Nothing may hang, the program must finish unless it was killed itself, and the file must open and tell the truth.

use std::os::fd::OwnedFd;
use std::time::Duration;

use libc::{SIGCONT, SIGKILL, SIGSTOP};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

use crate::linked;
use crate::support::{Folder, is_root, send, wait_until};

const STEPS: i64 = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mishap {
    ProgramKilled,
    RecorderKilled,
    BothKilled,
    RecorderStopped,
    RecorderStoppedAndKilled,
    ProgramKilledWhileRecorderStopped,
    DiskFull,
}

const MISHAPS: [Mishap; 7] = [
    Mishap::ProgramKilled,
    Mishap::RecorderKilled,
    Mishap::BothKilled,
    Mishap::RecorderStopped,
    Mishap::RecorderStoppedAndKilled,
    Mishap::ProgramKilledWhileRecorderStopped,
    Mishap::DiskFull,
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % limit
    }
}

/// A descriptor, since the pid may be another's by the time of a kill. `None` if it has ended and been waited for.
struct Program(Option<OwnedFd>);

impl Program {
    fn kill(&self) {
        if let Some(program) = &self.0 {
            _ = pidfd_send_signal(program, Signal::KILL);
        }
    }

    fn has_ended(&self) -> bool {
        let is_ready = |program| poll(&mut [PollFd::new(program, PollFlags::IN)], Some(&Timespec::default())) == Ok(1);
        self.0.as_ref().is_none_or(is_ready)
    }
}

fn steps_taken(folder: &Folder) -> i64 {
    i64::from_ne_bytes(std::fs::read(folder.path("steps")).unwrap().try_into().unwrap())
}

/// Returns whether the mishap came in time to change the outcome.
fn play(folder: &Folder, seed: u64) -> bool {
    let (mishap, mut dice) = (MISHAPS[seed as usize % MISHAPS.len()], Dice(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    let sources = if dice.below(8) == 0 { "" } else { "--only heap" };
    let options = format!("-q {sources} --buffer {}", ["64K", "256K", "64M"][dice.below(3) as usize]);
    let round = format!("seed {seed}: {mishap:?}, {options}");
    _ = std::fs::remove_file(folder.path("run.heft"));
    let mut heft = folder.start(&match mishap {
        Mishap::DiskFull => format!(
            "unshare -m sh -c 'mkdir -p small && mount -t tmpfs -o size={}k small small &&
                heft record -o small/run.heft {options} ./victim {STEPS}; status=$?; cp small/run.heft .; exit $status'",
            4 + 4 * dice.below(40)
        ),
        _ => format!("heft record -o run.heft {options} ./victim {STEPS}"),
    });
    let pid = Pid::from_raw(heft.line().parse().expect(&round)).unwrap();
    let program = Program(pidfd_open(pid, PidfdFlags::empty()).ok());

    // The moment is a step and a little time, so that it falls within the run however fast the machine is.
    let step = dice.below(STEPS as u64 + 1) as i64 * i64::from(dice.below(10) > 0);
    while steps_taken(folder) < step && !program.has_ended() {
        std::thread::sleep(Duration::from_micros(100));
    }
    std::thread::sleep(Duration::from_micros(dice.below(2000)));
    let pause = Duration::from_millis(if dice.below(12) == 0 { 2000 + dice.below(1000) } else { dice.below(50) });
    let stop = || {
        send(heft.pid(), SIGSTOP);
        std::thread::sleep(pause);
    };
    match mishap {
        Mishap::ProgramKilled => program.kill(),
        Mishap::RecorderKilled => send(heft.pid(), SIGKILL),
        Mishap::BothKilled => send(-heft.pid(), SIGKILL),
        Mishap::RecorderStopped => stop(),
        Mishap::RecorderStoppedAndKilled => {
            stop();
            send(heft.pid(), SIGKILL);
        }
        Mishap::ProgramKilledWhileRecorderStopped => {
            stop();
            program.kill();
        }
        Mishap::DiskFull => {}
    }
    send(heft.pid(), SIGCONT);
    wait_until(&format!("the program ends ({round})"), || program.has_ended());
    let (status, is_done, taken) = (heft.status(), heft.line() == "done", steps_taken(folder));

    let kills_program =
        matches!(mishap, Mishap::ProgramKilled | Mishap::BothKilled | Mishap::ProgramKilledWhileRecorderStopped);
    assert!(kills_program || (is_done && taken == STEPS), "{round}: the program was harmed after {taken} steps");
    let (summary, table) = (folder.summary(), folder.table("--metric live --blocks"));
    let (recorded, is_complete) = (table.own_or_zero("take_step"), table.0["complete"] == true);
    // The step in progress may have made its block.
    assert!(recorded <= taken + 1, "{round}: {recorded} steps recorded, of {taken}");
    assert!(!is_complete || recorded >= taken, "{round}: a whole file has {recorded} steps of {taken}");
    let ending = (summary["exit_status"].as_i64(), summary["signal"].as_i64());
    match status {
        Some(0) => assert!(is_complete && is_done && ending == (Some(0), None), "{round}: {summary}"),
        Some(137) => assert!(is_complete && kills_program && ending == (None, Some(9)), "{round}: {summary}"),
        Some(125) => assert!(!is_complete && mishap == Mishap::DiskFull, "{round}: {summary}"),
        None => {
            assert!(is_complete == (ending != (None, None)) && (is_done || ending.0.is_none()), "{round}: {summary}")
        }
        Some(status) => panic!("{round}: heft exited with {status}"),
    }
    status != Some(0)
}

fn play_rounds(rounds: u64, build: impl Fn() -> Folder + Sync) {
    const PLAYERS: u64 = 4;
    // Only root can make a small disk.
    let has_small_disks = is_root();
    let player = |first: u64| {
        let folder = build();
        let seeds = (first..rounds).step_by(PLAYERS as usize);
        let seeds = seeds.filter(|seed| has_small_disks || MISHAPS[*seed as usize % MISHAPS.len()] != Mishap::DiskFull);
        seeds.filter(|&seed| play(&folder, seed)).count() as u64
    };
    let struck: u64 = std::thread::scope(|scope| {
        let players: Vec<_> = (0..PLAYERS).map(|first| scope.spawn(move || player(first))).collect();
        players.into_iter().map(|player| player.join().unwrap()).sum()
    });
    assert!(struck >= rounds / 5, "only {struck} of {rounds} mishaps came before the end");
}

#[test]
fn each_mishap_harms_nothing() {
    play_rounds(2 * MISHAPS.len() as u64, || Folder::with("seeded/victim.c"));
}

#[test]
#[ignore = "slow"]
fn a_thousand_mishaps_harm_nothing() {
    play_rounds(1000, || Folder::with("seeded/victim.c"));
}

#[test]
#[ignore = "slow"]
fn mishaps_harm_no_patched_allocator() {
    for allocator in linked::allocators() {
        play_rounds(8 * MISHAPS.len() as u64, || linked::build_patched("seeded/victim.c", allocator, "1"));
    }
}
