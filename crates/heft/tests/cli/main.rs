//! heft as its users run it, on programs that the tests build from source.

mod bad_input;
mod command;
mod exactness;
mod library;
mod names;
mod real_programs;
mod reports;
mod sampling;
mod support;
mod unseen;
