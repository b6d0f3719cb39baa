//! The tests that need a machine of their own: another kernel, swap, cgroups, sysctls and the whole system.
//!
//! The guest runs `scenarios.sh` and hands its recordings back on a disk. They are checked out here.

mod checks;
mod guest;

use anyhow::{Result, ensure};

use crate::shell::Scratch;

pub fn run() -> Result<()> {
    let scratch = Scratch::of_profile("dev")?;
    guest::prepare(&scratch)?;
    let console = guest::boot(&scratch)?;
    let mut failures = 0;
    for (name, check) in checks::ALL {
        match check(&checks::Results(&scratch)) {
            Ok(()) => println!("ok      {name}"),
            Err(error) => {
                println!("FAILED  {name}: {error:#}");
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} checks failed. The guest's console:\n{console}");
    Ok(())
}
