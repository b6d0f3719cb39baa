//! Why a function cannot be patched.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Obstacle {
    #[error("is too short for a jump")]
    TooShort,
    #[error("jumps back into its first bytes")]
    JumpsBack,
    #[error("starts with an instruction that cannot be moved")]
    Immovable,
    #[error("has bytes that are no instructions")]
    Undecodable,
    #[error("is chosen when the program is loaded")]
    Indirect,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{function} {obstacle}")]
    Function { function: String, obstacle: Obstacle },
    #[error("an entry is inlined into {caller}, which calls {function}")]
    Inlined { function: String, caller: String },
    #[error("it checks its own code, and would not run")]
    ChecksItsCode,
    #[error("it is a Go program")]
    Go,
    #[error("no function that frees its blocks has a symbol")]
    NoFree,
    #[error("{0} and {1} are the same code")]
    Merged(String, String),
}
