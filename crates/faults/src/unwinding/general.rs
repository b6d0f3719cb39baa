//! The slow walk, which follows every register and evaluates expressions.
//!
//! It is for linkage stubs, the loader's lazy binding, stack probes, and start-up code that has no tables.

use gimli::{
    CfaRule, EvaluationResult, Expression, Location, Register, RegisterRule, UnwindContext, UnwindSection, Value,
};
use heft_unwind::{Code, Rule, without_signature};

use super::code_map::ProcessCode;
use super::tables::{Entry, Reader};
use super::{Registers, StackCopy, cpu};

/// Real expressions have a dozen operations at most. A damaged one may loop.
const MAX_OPERATIONS: u32 = 64;

/// The registers whose values are known in one frame. The instruction pointer's place holds a return address.
pub type Known = [Option<u64>; Registers::COUNT];

/// The return addresses, root first, and whether they stop short of the thread's first frame.
pub fn walk(
    registers: &Registers,
    stack: &StackCopy<'_>,
    max_depth: usize,
    code: &mut ProcessCode<'_>,
) -> (Vec<u64>, bool) {
    let (mut known, mut return_addresses) = (registers.0, Vec::new());
    known[Registers::IP] = Some(registers.ip().wrapping_add(1));
    if let Some((return_address, sp)) = cpu::frameless_caller(registers, stack, code) {
        return_addresses.extend(known[Registers::IP]);
        known[Registers::RETURN] = None;
        (known[Registers::IP], known[Registers::SP]) = (Some(return_address), sp);
    }
    let mut context = UnwindContext::new();
    let is_truncated = loop {
        let Some(return_address) = known[Registers::IP].filter(|_| return_addresses.len() < max_depth) else {
            break true;
        };
        return_addresses.push(return_address);
        let caller = match code.rule(return_address) {
            Rule::OUTERMOST => break false,
            Rule::NO_TABLE => by_frame_pointer(&known, stack)
                .filter(|caller| caller[Registers::IP].is_some_and(|at| code.is_plausible(at))),
            rule => cpu::interrupted(rule, &known, stack).or_else(|| {
                let (file, at) = code.locate(return_address)?;
                let (tables, address) = (file.tables()?, at - 1);
                match tables.entry(address) {
                    Some(entry) => by_table(entry, address, &known, stack, &mut context),
                    None => by_table(tables.debug_entry(address)?, address, &known, stack, &mut context),
                }
            }),
        };
        match caller {
            Some(caller) if caller[Registers::IP] == Some(0) => break false,
            Some(caller) => known = caller,
            None => break true,
        }
    };
    return_addresses.reverse();
    (return_addresses, is_truncated)
}

fn by_frame_pointer(known: &Known, stack: &StackCopy<'_>) -> Option<Known> {
    let fp = known[Registers::FP].filter(|&fp| Some(fp) >= known[Registers::SP])?;
    let mut caller = [None; Registers::COUNT];
    caller[Registers::FP] = stack.word(fp);
    caller[Registers::IP] = stack.word(fp.checked_add(8)?).map(without_signature);
    caller[Registers::SP] = fp.checked_add(16).filter(|_| Registers::RECORD_ENDS_FRAME);
    Some(caller)
}

fn by_table<'a>(
    (section, bases, entry): Entry<'a, impl UnwindSection<Reader<'a>>>,
    address: u64,
    known: &Known,
    stack: &StackCopy<'_>,
    context: &mut UnwindContext<usize>,
) -> Option<Known> {
    let row = entry.unwind_info_for_address(&section, &bases, context, address).ok()?;
    let value_of = |register: Register| known.get(usize::from(register.0)).copied().flatten();
    // In an expression, the instruction pointer is that of the instruction in progress, one before the return address.
    let in_expression =
        |register: Register| Some(value_of(register)? - u64::from(usize::from(register.0) == Registers::IP));
    let evaluate = |expression: gimli::UnwindExpression<usize>, initial: Option<u64>| {
        evaluate(expression.get(&section).ok()?, entry.cie().encoding(), initial, in_expression, stack)
    };
    let cfa = match (row.cfa(), row.register(Register(Registers::FP as u16))) {
        // The callee left only the frame pointer, which points to where this frame saved its own caller's.
        (_, RegisterRule::Offset(saved)) if known[Registers::SP].is_none() => {
            known[Registers::FP]?.wrapping_add_signed(saved.wrapping_neg())
        }
        (&CfaRule::RegisterAndOffset { register, offset }, _) => value_of(register)?.wrapping_add_signed(offset),
        (&CfaRule::Expression(expression), _) => evaluate(expression, None)?,
    };
    let mut caller = [None; Registers::COUNT];
    for (index, value) in caller.iter_mut().enumerate() {
        let saved_at = |slot: u64| stack.word(slot).or(known[index].filter(|_| stack.is_popped(slot)));
        *value = match row.register(Register(index as u16)) {
            RegisterRule::Undefined => known[index].filter(|_| Registers::PRESERVED.contains(&index)),
            RegisterRule::SameValue => known[index],
            RegisterRule::Offset(offset) => saved_at(cfa.wrapping_add_signed(offset)),
            RegisterRule::ValOffset(offset) => Some(cfa.wrapping_add_signed(offset)),
            RegisterRule::Register(register) => value_of(register),
            RegisterRule::Expression(expression) => evaluate(expression, Some(cfa)).and_then(saved_at),
            RegisterRule::ValExpression(expression) => evaluate(expression, Some(cfa)),
            _ => None,
        };
    }
    caller[Registers::SP] = caller[Registers::SP].or(Some(cfa));
    caller[Registers::IP] = caller[Registers::RETURN].take().map(without_signature);
    if entry.is_signal_trampoline() {
        caller[Registers::IP] = caller[Registers::IP].map(|ip| ip.wrapping_add(1));
    }
    (caller != *known).then_some(caller)
}

fn evaluate(
    expression: Expression<Reader<'_>>,
    encoding: gimli::Encoding,
    initial: Option<u64>,
    value_of: impl Fn(Register) -> Option<u64>,
    stack: &StackCopy<'_>,
) -> Option<u64> {
    let mut evaluation = expression.evaluation(encoding);
    evaluation.set_max_iterations(MAX_OPERATIONS);
    if let Some(value) = initial {
        evaluation.set_initial_value(value);
    }
    let mut state = evaluation.evaluate().ok()?;
    loop {
        state = match state {
            EvaluationResult::Complete => break,
            EvaluationResult::RequiresRegister { register, .. } => {
                evaluation.resume_with_register(Value::Generic(value_of(register)?)).ok()?
            }
            EvaluationResult::RequiresMemory { address, size: 8, .. } => {
                evaluation.resume_with_memory(Value::Generic(stack.word(address)?)).ok()?
            }
            _ => return None,
        };
    }
    match evaluation.as_result().first()?.location {
        Location::Address { address } => Some(address),
        _ => None,
    }
}
