//! `heft top`: a live table of sites in the terminal.
//!
//! A child `heft record` writes the file, one thread reads it again whenever it has grown, and the main thread draws.
//! So a screen that is slow, suspended or dead never holds up the recorder.
//!
//! This crate is internal to heft.
#![doc(hidden)]

mod draw;
mod follow;
mod keys;
mod output;
mod recorder;
mod session;
mod signals;
mod state;
mod table;
mod terminal;

pub use follow::Source;
pub use recorder::Recording;
pub use session::run;
pub use terminal::{Terminal, restore as restore_terminal};
