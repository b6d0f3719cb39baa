//! What recording costs a service.

use anyhow::{Result, bail};

use crate::shell::Scratch;

pub fn measure(_: &Scratch) -> Result<Vec<String>> {
    bail!("not built yet")
}
