//! Lists of arguments such as `arena, size`, in which `--hook` and the tables of allocators describe a function.

use heft_wire::patch::{Action, Call, NO_ARGUMENT};

/// Both CPUs pass this many in registers.
pub const MAX_ARGUMENTS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SignatureError {
    #[error("an argument is size, count, block, arena or _, and not `{0}`")]
    Unknown(String),
    #[error("only one argument can be {0}")]
    Repeated(String),
    #[error("a function with more than {MAX_ARGUMENTS} arguments cannot be hooked")]
    TooMany,
}

pub fn parse(action: Action, arguments: &str) -> Result<Call, SignatureError> {
    let [size, count, block, arena] = [NO_ARGUMENT; 4];
    let mut call = Call { action, size, count, block, arena, arity: 0, keeps_registers: false, moves_call: false };
    for word in arguments.split(',').map(str::trim).filter(|_| !arguments.trim().is_empty()) {
        let mut unused = NO_ARGUMENT;
        let position = match word {
            "size" => &mut call.size,
            "count" => &mut call.count,
            "block" => &mut call.block,
            "arena" => &mut call.arena,
            "_" => &mut unused,
            _ => return Err(SignatureError::Unknown(word.into())),
        };
        if std::mem::replace(position, call.arity) != NO_ARGUMENT {
            return Err(SignatureError::Repeated(word.into()));
        }
        call.arity += 1;
        if usize::from(call.arity) > MAX_ARGUMENTS {
            return Err(SignatureError::TooMany);
        }
    }
    Ok(call)
}
