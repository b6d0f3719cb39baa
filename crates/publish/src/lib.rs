//! Serves and pushes the heap profile of a recording in progress.
//!
//! All of it runs on threads of its own and reads only the recording's file. So it shares no lock with the recorder,
//! and neither a slow client nor a dead server can hold the program up.

mod push;
mod secret;
mod serve;
mod source;

use std::{io, thread};

pub use push::{Destination, DestinationError, PushOptions, Pusher};
pub use secret::Secret;
pub use serve::{Endpoint, ListenError, Server, parse_address};
pub use source::Source;

/// Tells the user something.
pub type Say = fn(&str);

/// Starts a thread that gives way to the recorder and the program, as do the threads that it starts.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<thread::JoinHandle<()>> {
    thread::Builder::new().name(name.into()).spawn(|| {
        // On Linux this is the thread's own.
        _ = rustix::process::nice(5);
        work();
    })
}
