//! `--hook 'NAME(ARGUMENTS)'`: a function of the program's own pool or arena.

use std::str::FromStr;

use heft_symbols::demangle;
use heft_wire::patch::{Action, Call, NO_ARGUMENT};

use crate::binary::{Binary, Function};
use crate::signature::{self, SignatureError};

/// By Jaro's measure. Names that are less alike are not worth suggesting.
const LEAST_LIKENESS: f64 = 0.8;
const MAX_SUGGESTIONS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    /// A symbol, or a demangled name without its parameters.
    pub name: String,
    pub(crate) call: Call,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HookError {
    #[error("write it as NAME(ARGUMENTS), such as 'pool_get(arena, size)'")]
    Shape,
    #[error(transparent)]
    Arguments(#[from] SignatureError),
    #[error("one argument must be size, block or arena")]
    NoRole,
    #[error("count needs a size to multiply")]
    CountAlone,
}

impl FromStr for Hook {
    type Err = HookError;

    fn from_str(text: &str) -> Result<Self, HookError> {
        let parts = text.trim().strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
        let (name, arguments) = parts.filter(|(name, _)| !name.trim().is_empty()).ok_or(HookError::Shape)?;
        // A compiler that sees which registers a small function leaves alone keeps values in them across the call.
        let call = Call { keeps_registers: true, ..signature::parse(Action::Pool, arguments)? };
        if call.count != NO_ARGUMENT && call.size == NO_ARGUMENT {
            return Err(HookError::CountAlone);
        } else if [call.size, call.block, call.arena] == [NO_ARGUMENT; 3] {
            return Err(HookError::NoRole);
        }
        Ok(Self { name: name.trim().into(), call })
    }
}

impl Hook {
    /// The functions of this name, and the compiler's partial copies of them.
    pub(crate) fn functions<'a>(&self, binary: &Binary<'a>) -> Vec<Function<'a>> {
        let last_part = self.last_part();
        let finder = memchr::memmem::Finder::new(last_part);
        let mut found = binary.functions(|name| finder.find(name).is_some());
        found.retain(|function| function.stem() == self.name || demangle(function.stem()) == self.name);
        found
    }

    pub fn is_in(&self, binary: &Binary<'_>) -> bool {
        !self.functions(binary).is_empty()
    }

    fn last_part(&self) -> &str {
        self.name.rsplit("::").next().unwrap_or_default()
    }
}

/// The functions whose names are most like the hook's, the nearest first.
pub fn nearest_names<'a>(hook: &Hook, binaries: impl IntoIterator<Item = &'a Binary<'a>>) -> Vec<String> {
    let likeness = |name: &str| {
        let last_part = name.rsplit("::").next().unwrap_or_default();
        strsim::jaro(&hook.name, name).max(strsim::jaro(hook.last_part(), last_part))
    };
    let functions = binaries.into_iter().flat_map(|binary| binary.functions(|_| true));
    let names = functions.map(|function| demangle(function.stem())).map(|name| (likeness(&name), name));
    let mut near: Vec<_> = names.filter(|&(likeness, _)| likeness >= LEAST_LIKENESS).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    near.dedup();
    near.into_iter().take(MAX_SUGGESTIONS).map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_known_by_position() {
        let Hook { name, call } = " Pool::take ( arena,_, count , size ) ".parse().unwrap();
        assert_eq!((&*name, call.arena, call.count, call.size, call.block), ("Pool::take", 0, 2, 3, NO_ARGUMENT));
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, problem) in [
            ("take", "NAME(ARGUMENTS)"),
            ("(size)", "NAME(ARGUMENTS)"),
            ("take()", "one argument must be"),
            ("take(_)", "one argument must be"),
            ("take(size,)", "not ``"),
            ("take(bytes)", "not `bytes`"),
            ("take(size, size)", "only one argument can be size"),
            ("take(arena, count)", "needs a size"),
            ("take(_, _, _, _, _, _, size)", "more than 6"),
        ] {
            let error = text.parse::<Hook>().unwrap_err().to_string();
            assert!(error.contains(problem), "{text}: {error}");
        }
    }
}
