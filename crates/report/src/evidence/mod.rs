//! The answers of `heft explain` and `heft check`, as text and JSON.
