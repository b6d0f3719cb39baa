//! Reading the dynamic loader's state without entering it: its functions take locks, allocate and set `dlerror`.

mod arguments;
mod first_objects;
mod link_map;
mod lock;
mod object;
mod patching;
mod symbols;

pub use arguments::{Strings, environ, initial_arguments, initial_environment, main_stack_top};
pub use first_objects::*;
pub use link_map::{LinkMap, is_glibcs, is_heft_unlisted, is_hefts_code, note_heft_is_unlisted};
pub use lock::LoaderLock;
pub use object::{Found, Object};
pub use symbols::Symbol;
