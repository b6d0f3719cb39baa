//! Reading the dynamic loader's state without entering it: its functions take locks, allocate and set `dlerror`.

mod arguments;
mod lock;
mod object;
mod rendezvous;
mod symbols;

pub use arguments::{
    Strings, initial_arguments, initial_environment, is_main_thread, main_stack_top, note_main_thread,
};
pub use lock::LoaderLock;
pub use object::{LinkMap, Object};
pub use rendezvous::is_glibcs;
pub use symbols::Symbol;
