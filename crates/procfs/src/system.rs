//! The machine's settings and counters.

use std::fs;

fn text(path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

/// `name` is as `sysctl` takes it, such as `kernel.osrelease`. `None` if the kernel has no such setting.
pub fn sysctl(name: &str) -> Option<String> {
    Some(text(&format!("/proc/sys/{}", name.replace('.', "/")))?.trim().into())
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

/// Whether heft is in the machine's own user namespace, which alone maps every id.
pub fn is_in_initial_user_namespace() -> bool {
    text("/proc/self/uid_map").is_none_or(|map| map.contains(&u32::MAX.to_string()))
}
