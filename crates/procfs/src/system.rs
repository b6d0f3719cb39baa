//! The machine's settings and counters.

use std::fs;
use std::sync::LazyLock;

fn text(path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

/// `name` is as `sysctl` takes it, such as `kernel.osrelease`. `None` if the kernel has no such setting.
pub fn sysctl(name: &str) -> Option<String> {
    Some(text(&format!("/proc/sys/{}", name.replace('.', "/")))?.trim().into())
}

/// The first two numbers of the kernel's release, such as `[6, 1]`.
pub fn kernel_version() -> [u32; 2] {
    static VERSION: LazyLock<[u32; 2]> = LazyLock::new(|| version_of(&sysctl("kernel.osrelease").unwrap_or_default()));
    *VERSION
}

/// The same for a release such as `6.1.0-18-amd64`. A number that is missing is 0.
pub fn version_of(release: &str) -> [u32; 2] {
    let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map_while(|part| part.parse().ok());
    [(); 2].map(|()| numbers.next().unwrap_or(0))
}

/// How many processes the OOM killer has ended since boot.
pub fn oom_kills() -> Option<u64> {
    text("/proc/vmstat")?.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}

/// The paths of the swap devices, in the order of their numbers.
pub fn swap_devices() -> Vec<String> {
    let table = text("/proc/swaps").unwrap_or_default();
    table.lines().skip(1).filter_map(|row| Some(row.split_whitespace().next()?.into())).collect()
}

/// The nanoseconds that heft's time namespace adds to `CLOCK_MONOTONIC`.
pub fn monotonic_offset() -> i64 {
    static OFFSET: LazyLock<Option<i64>> =
        LazyLock::new(|| parse_monotonic_offset(&text("/proc/self/timens_offsets")?));
    OFFSET.unwrap_or(0)
}

fn parse_monotonic_offset(offsets: &str) -> Option<i64> {
    // The first line is the monotonic clock's. The seconds may be negative, and the nanoseconds never are.
    let mut numbers = offsets.split_whitespace().skip(1).map(|word| word.parse::<i64>().ok());
    numbers.next()??.checked_mul(1_000_000_000)?.checked_add(numbers.next()??)
}

/// Whether heft is in the machine's own user namespace, which alone maps every id.
pub fn is_in_initial_user_namespace() -> bool {
    text("/proc/self/uid_map").is_none_or(|map| map.contains(&u32::MAX.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_negative_offset_keeps_its_positive_nanoseconds() {
        let offsets = "monotonic          -2 250000000\nboottime            7         0\n";
        assert_eq!(parse_monotonic_offset(offsets), Some(-1_750_000_000));
    }
}
