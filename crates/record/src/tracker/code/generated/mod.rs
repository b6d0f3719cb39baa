//! Names for code that was generated at run time.
//!
//! A JIT compiler reuses addresses, and may list its code long after that has run. So on the merge's thread, `frames`
//! notes when each frame is in use, and starts a new one where the code may have changed. On the namer's thread, `names`
//! reads the listings, and `history` picks the code that lay at a frame's address throughout its use. A dump says when
//! each piece of code came. A map does not, so `growth` watches it being written.

mod authors;
mod frames;
mod growth;
mod history;
mod names;

pub use authors::ExitedAuthors;
pub use frames::GeneratedFrames;
pub use names::{FrameUse, GeneratedNames};
