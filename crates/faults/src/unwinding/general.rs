//! The slow walk, which follows every register and evaluates expressions.
//!
//! It is for linkage stubs, the loader's lazy binding, stack probes, and start-up code that has no tables.

use gimli::{CfaRule, EvaluationResult, Expression, Location, Register, RegisterRule, UnwindContext, Value};
use heft_unwind::{Code, Rule};

use super::code_map::ProcessCode;
use super::tables::{Reader, UnwindTables};
use super::{Registers, StackCopy};

const MAX_OPERATIONS: u32 = 64;

/// The registers whose values are known in one frame. The instruction pointer's place holds a return address.
type Known = [Option<u64>; Registers::COUNT];

/// Whether the thread is in a stub or a tiny function without a table, which has not set up a frame.
pub fn starts_without_frame(registers: &Registers, stack: &StackCopy<'_>, code: &mut ProcessCode<'_>) -> bool {
    frameless_return_slot(registers, stack, code).is_some()
}

fn frameless_return_slot(registers: &Registers, stack: &StackCopy<'_>, code: &mut ProcessCode<'_>) -> Option<u64> {
    let (file, address) = code.locate(registers.ip().wrapping_add(1))?;
    // Code from a compiler that writes no tables at all keeps frame pointers instead.
    if file.rule(address) != Rule::NO_TABLE || !file.tables()?.exist() {
        return None;
    }
    let mut follows_call = |slot: u64| {
        let (file, address) = code.locate(stack.word(slot)?)?;
        file.image()?.follows_call(address).then_some(slot)
    };
    // Such code may have pushed one word.
    follows_call(registers.sp()).or_else(|| follows_call(registers.sp().wrapping_add(8)))
}

/// The return addresses, root first, and whether they stop short of the thread's first frame.
pub fn walk(
    registers: &Registers,
    stack: &StackCopy<'_>,
    max_depth: usize,
    code: &mut ProcessCode<'_>,
) -> (Vec<u64>, bool) {
    let (mut known, mut return_addresses) = (registers.0.map(Some), Vec::new());
    known[Registers::IP] = Some(registers.ip().wrapping_add(1));
    if let Some(slot) = frameless_return_slot(registers, stack, code) {
        return_addresses.extend(known[Registers::IP]);
        (known[Registers::IP], known[Registers::SP]) = (stack.word(slot), Some(slot + 8));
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
            _ => code
                .locate(return_address)
                .and_then(|(file, at)| by_table(file.tables()?, at - 1, &known, stack, &mut context)),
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
    let mut caller = Known::default();
    caller[Registers::FP] = stack.word(fp);
    (caller[Registers::IP], caller[Registers::SP]) = (stack.word(fp.checked_add(8)?), fp.checked_add(16));
    Some(caller)
}

fn by_table(
    tables: &UnwindTables,
    address: u64,
    known: &Known,
    stack: &StackCopy<'_>,
    context: &mut UnwindContext<usize>,
) -> Option<Known> {
    let (section, bases, entry) = tables.entry(address)?;
    let row = entry.unwind_info_for_address(&section, &bases, context, address).ok()?;
    let value_of = |register: Register| known.get(usize::from(register.0)).copied().flatten();
    // An expression means the instruction in progress.
    let in_expression =
        |register: Register| Some(value_of(register)? - u64::from(usize::from(register.0) == Registers::IP));
    let evaluate = |expression: gimli::UnwindExpression<usize>, initial: Option<u64>| {
        evaluate(expression.get(&section).ok()?, entry.cie().encoding(), initial, in_expression, stack)
    };
    let cfa = match *row.cfa() {
        CfaRule::RegisterAndOffset { register, offset } => value_of(register)?.wrapping_add_signed(offset),
        CfaRule::Expression(expression) => evaluate(expression, None)?,
    };
    let mut caller = Known::default();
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
    initial.into_iter().for_each(|value| evaluation.set_initial_value(value));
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
