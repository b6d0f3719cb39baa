//! Measuring commands and their files.

use std::time::Instant;

use anyhow::Result;

use crate::shell::Scratch;

impl Scratch {
    /// In seconds, by the wall clock.
    pub fn time(&self, script: &str) -> Result<f64> {
        let start = Instant::now();
        self.run(script).map(|_| start.elapsed().as_secs_f64())
    }

    /// The scripts take turns, so that a slow minute falls on all of them. A shared machine flips between a fast and a
    /// slow state, which makes a median flip too, so the mean is used.
    pub fn mean_times<const N: usize>(&self, scripts: [String; N], rounds: u32) -> Result<[f64; N]> {
        let mut means = [0.0; N];
        for _ in 0..rounds {
            for (script, mean) in scripts.iter().zip(&mut means) {
                *mean += self.time(script)? / f64::from(rounds);
            }
        }
        Ok(means)
    }

    pub fn size_of(&self, name: &str) -> Result<u64> {
        Ok(self.run(&format!("cat {name} | wc -c"))?.trim().parse()?)
    }
}
