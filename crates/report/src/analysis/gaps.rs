//! The end of an answer, which says what it could not cover.

use std::io::{self, Write};

use heft_query::Caveats;

use super::fields::Gap;
use super::layout::paragraph;
use crate::caveats::gap_words;
use crate::{Style, names};

pub(super) fn write(caveats: &Caveats, style: Style, output: &mut impl Write) -> io::Result<()> {
    for (index, (problem, remedy)) in caveats.gaps().map(gap_words).enumerate() {
        output.write_all(if index == 0 { b"\n" } else { b"" })?;
        paragraph(&format!("{} {remedy}", names::printable(&problem)), 0, style, output)?;
    }
    Ok(())
}

pub(super) fn fields(caveats: &Caveats) -> Vec<Gap> {
    let gaps = caveats.gaps().map(|gap| (gap.id(), gap_words(gap)));
    gaps.map(|(id, (problem, remedy))| Gap { id, problem, remedy }).collect()
}
