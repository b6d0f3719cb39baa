//! DWARF call frame information, as `.eh_frame` and `.debug_frame` hold it.
//!
//! A general reader keeps a rule for every register, which takes kilobytes of stack. This one follows only the
//! canonical frame address (CFA), the frame pointer and the return address.

#[doc(hidden)]
pub mod debug_frame;
mod entries;
mod reader;
mod rows;

pub use entries::{Lookup, Tables};
pub use reader::Section;
pub use rows::{Cfa, Row, Saved};
