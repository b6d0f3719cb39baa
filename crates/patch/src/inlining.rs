//! Finding code that has an entry inlined into it, and so would get past a patch.
//!
//! An inlined fast path still calls the slow one. So does a function that has the start of an entry inlined, and calls
//! the rest as `free.part.0`.

use heft_symbols::demangle;

use crate::Refusal;
use crate::binary::{Binary, Function};
use crate::relocate::{is_instruction, possible_branches_to};

/// Fails if any function calls one of `inner`, other than those that `may_call` allows.
pub fn check(
    binary: &Binary<'_>,
    inner: &[&Function<'_>],
    may_call: impl Fn(&Function<'_>) -> bool,
) -> Result<(), Refusal> {
    let targets: Vec<u64> = inner.iter().map(|function| function.range.start).collect();
    let branches = possible_branches_to(binary, &targets);
    let places = Vec::from_iter(branches.iter().map(|branch| branch.from));
    let holders = if places.is_empty() { Vec::new() } else { binary.functions_holding(&places) };
    for branch in branches {
        // A function with several names is allowed by any of them.
        let names = Vec::from_iter(holders.iter().filter(|function| function.range.contains(&branch.from)));
        let caller = match names.first() {
            _ if names.iter().any(|caller| may_call(caller)) => continue,
            Some(caller) if !is_instruction(binary, &caller.range, branch.from) => continue,
            Some(caller) => demangle(caller.stem()),
            None => format!("the code at {:#x}", branch.from),
        };
        let callee = inner.iter().find(|callee| callee.range.start == branch.to);
        return Err(Refusal::Inlined { function: callee.map(|it| it.name.into()).unwrap_or_default(), caller });
    }
    Ok(())
}
