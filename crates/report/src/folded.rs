//! Folded stacks, as flame graph tools read them: `outer;inner value`.

use std::io::{self, Write};

use heft_query::{Table, ToCurrent};

use crate::names;

pub fn write(table: &impl ToCurrent<Table>, top: usize, output: &mut impl Write) -> io::Result<()> {
    let table = &*table.to_current();
    for row in table.stacks().iter().take(top) {
        for (index, name) in table.frames(row).into_iter().enumerate() {
            // The format has no escape for its separator, which Rust's array types contain.
            write!(output, "{}{}", if index == 0 { "" } else { ";" }, names::printable(name).replace(';', ":"))?;
        }
        writeln!(output, " {}", row.own)?;
    }
    Ok(())
}
