//! heft as its users run it, on programs that the tests build from source.

mod bad_input;
mod check;
mod classic;
mod command;
mod dumps;
mod exactness;
mod explain;
mod library;
mod names;
mod real_programs;
mod reports;
mod sampling;
mod shared_files;
mod support;
mod unseen;
mod web;
