//! heft as its users run it, on programs that the tests build from source.

mod allocators;
mod attach;
mod bad_input;
mod bounded;
mod check;
mod classic;
mod command;
mod doctor;
mod dumps;
mod exactness;
mod explain;
mod faults;
mod formats;
mod library;
mod names;
mod publish;
mod real_programs;
mod reports;
mod resident;
mod sampling;
mod shared_files;
mod support;
mod targets;
mod terminal;
mod unseen;
mod web;
