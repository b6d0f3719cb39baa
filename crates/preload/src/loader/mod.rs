//! Reading the dynamic loader's state without entering it: its functions take locks, allocate and set `dlerror`.

mod arguments;
mod lock;
mod main_thread;
mod object;
mod rendezvous;
mod symbols;

pub use arguments::{Strings, initial_arguments, initial_environment, main_stack_top};
pub use lock::LoaderLock;
pub use main_thread::{is_main_thread, note_main_thread};
pub use object::{LinkMap, Object};
pub use rendezvous::is_glibcs;
pub use symbols::Symbol;
