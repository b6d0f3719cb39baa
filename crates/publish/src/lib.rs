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

/// Tells the user something. It is called on this crate's threads, so it must take no lock that the recorder takes.
pub type Say = fn(&str);

/// With this, the recorder and the program each get three times as much of a busy processor as a thread here.
const NICENESS: i32 = 5;

/// Starts a thread with a low priority, which the threads that it starts inherit.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<thread::JoinHandle<()>> {
    thread::Builder::new().name(name.into()).spawn(|| {
        // On Linux, `nice` applies to the calling thread alone.
        _ = rustix::process::nice(NICENESS);
        work();
    })
}
