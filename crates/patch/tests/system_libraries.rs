//! Moves the first instructions of every function of some large libraries, and has binutils say what the result does.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;

use heft_patch::Binary;
use heft_patch::relocate::{Cpu, Relocation, relocate};
use regex::Regex;

const LIBRARIES: [&str; 5] = ["libc.so.6", "libm.so.6", "libstdc++.so.6", "libasan.so", "libtsan.so"];
/// Where the moved code goes: beyond each library, and within the reach of both CPUs.
const BASE: u64 = 0x400_0000;
/// The moved code, and enough after it for the disassembler to find its step again.
const SLOT: usize = 96;

type Listing = BTreeMap<u64, String>;

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8(output.stdout).unwrap())
}

/// Each instruction, with the addresses that it refers to written out, so that it reads the same wherever it is.
fn disassemble(tools: &str, arguments: &[&str]) -> Listing {
    let text = output(&format!("{tools}-objdump"), &[&["-zw", "--no-show-raw-insn"], arguments].concat()).unwrap();
    let relative = Regex::new(r"-?\w+\(%rip\)(.*?) *# (\w+)$").unwrap();
    let instruction = |line: &str| {
        let (address, text) = line.split_once(":\t")?;
        let text = text.split(" <").next()?.split("//").next()?.replace("0x", "");
        let text = if text.contains("%rip") { relative.replace(&text, "[$2]$1").into() } else { text };
        Some((u64::from_str_radix(address.trim(), 16).ok()?, Vec::from_iter(text.split_whitespace()).join(" ")))
    };
    text.lines().filter_map(instruction).collect()
}

fn expected_on_x86_64(originals: &[&str], next: u64) -> Vec<String> {
    let mut expected = Vec::new();
    for original in originals {
        if let Some((_, target)) = original.split_once("call ") {
            let push = ["push %rax", "push %rax", &format!("lea [{next:x}],%rax"), "mov %rax,8(%rsp)", "pop %rax"];
            expected.extend(push.map(String::from));
            expected.push(format!("jmp {target}"));
        } else {
            expected.push(original.to_string());
        }
    }
    if !expected.last().unwrap().split(' ').any(|word| word == "jmp" || word == "ret") {
        expected.push(format!("jmp {next:x}"));
    }
    expected
}

/// With the literal that follows the instructions, if there is one.
fn expected_on_arm64(original: &str, next: u64, slot: u64) -> (Vec<String>, Option<u64>) {
    let (rest, last) = original.rsplit_once(' ').unwrap_or((original, ""));
    let (go_on, go_there) = (format!("b {next:x}"), format!("b {last}"));
    match original.split(' ').next().unwrap() {
        "b" => (vec![go_there], None),
        "bl" => (vec![format!("ldr x30, {:x}", slot + 8), go_there], Some(next)),
        "adr" | "adrp" => {
            let load = format!("ldr {} {:x}", rest.split_once(' ').unwrap().1, slot + 8);
            (vec![load, go_on], Some(u64::from_str_radix(last, 16).unwrap()))
        }
        name if name.starts_with("b.") || ["cbz", "cbnz", "tbz", "tbnz"].contains(&name) => {
            (vec![format!("{rest} {:x}", slot + 8), go_on, go_there], None)
        }
        _ => (vec![original.into(), go_on], None),
    }
}

fn jump_target(instruction: &str) -> Option<u64> {
    let is_jump = ["j", "b ", "b.", "cb", "tbz", "tbnz"].iter().any(|start| instruction.starts_with(start));
    u64::from_str_radix(instruction.rsplit(' ').next().filter(|_| is_jump)?, 16).ok()
}

/// Returns how many functions were moved, and how many refused.
fn check(tools: &str, machine: &str, path: &str) -> [usize; 2] {
    let image = heft_symbols::Image::open(path.as_ref()).unwrap();
    let binary = Binary::parse(&image).unwrap();
    let functions = binary.functions(|_| true).into_iter().filter(|function| !function.range.is_empty());
    let functions = BTreeMap::from_iter(functions.map(|function| (function.range.start, function)));
    let moved = functions.values().filter_map(|it| Some((it, relocate(&binary, &it.range, &[]).ok()?)));
    let moved = Vec::from_iter(moved.zip((BASE..).step_by(SLOT)));
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut code = Vec::new();
    for ((_, relocation), slot) in &moved {
        code.extend(relocation.moved.placed_at(*slot, 0).unwrap());
        code.resize(code.len().next_multiple_of(SLOT), 0x90);
    }
    file.write_all(&code).unwrap();
    let raw = ["-D", "-bbinary", "-m", machine, &format!("--adjust-vma={BASE}"), file.path().to_str().unwrap()];
    let (before, after) = (disassemble(tools, &["-d", path]), disassemble(tools, &raw));

    for ((function, Relocation { replaced, .. }), slot) in &moved {
        let own = before.range(replaced.start..replaced.end.min(function.range.end));
        let originals = Vec::from_iter(own.map(|(_, text)| &**text));
        let (expected, literal) = match binary.cpu {
            Cpu::X86_64 => (expected_on_x86_64(&originals, replaced.end), None),
            Cpu::Aarch64 => expected_on_arm64(originals[0], replaced.end, *slot),
        };
        let found = Vec::from_iter(after.range(slot..).take(expected.len()).map(|(_, text)| text.clone()));
        assert_eq!(found, expected, "{} in {path}", function.name);
        let stored = u64::from_le_bytes(*code[(slot - BASE) as usize + 8..].first_chunk().unwrap());
        assert!(literal.is_none_or(|literal| literal == stored), "{} in {path}", function.name);
        let mut targets = before.range(function.range.clone()).filter_map(|(_, text)| jump_target(text));
        assert!(!targets.any(|target| replaced.contains(&target)), "{} in {path} jumps back", function.name);
        let overlapped = functions.range(function.range.end..).next().filter(|(start, _)| **start < replaced.end);
        assert_eq!(overlapped, None, "{} in {path}", function.name);
    }
    [moved.len(), functions.len() - moved.len()]
}

fn check_all(tools: &str, machine: &str) {
    let find = |name| output(&format!("{tools}-gcc"), &[&format!("-print-file-name={name}")]);
    let paths = LIBRARIES.map(|name| find(name).filter(|path| path.starts_with('/')));
    if paths.contains(&None) {
        assert!(std::env::var_os("CI").is_none(), "cannot skip in CI: {tools}-g++ is not installed");
        _ = writeln!(std::io::stderr(), "SKIPPED: {tools}-g++ is not installed");
        return;
    }
    let counts = paths.map(|path| check(tools, machine, path.unwrap().trim()));
    let [moved, refused] = [0, 1].map(|index| counts.iter().map(|counts| counts[index]).sum::<usize>());
    println!("{tools}: {moved} functions moved, and {refused} refused");
    assert!(moved > 10_000 && refused * 20 < moved, "{moved} moved, and {refused} refused");
}

#[test]
#[ignore = "slow"]
fn moved_instructions_do_what_they_did_on_x86_64() {
    check_all("x86_64-linux-gnu", "i386:x86-64");
}

#[test]
#[ignore = "slow"]
fn moved_instructions_do_what_they_did_on_arm64() {
    check_all("aarch64-linux-gnu", "aarch64");
}
