//! The parser's state, and the smallest parts of the grammar. Every rule returns `None` for input that it cannot read.

use std::borrow::Cow;

use super::tree::{Node, NodeId, Tree};
use crate::demangle::RECURSION_LIMIT;

/// They number the substitutions in a dependent name such as `A<T>::B::value` differently, and a symbol does not say whose it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    Clang,
    Gcc,
}

pub struct Parser<'a> {
    pub rest: &'a str,
    pub tree: Tree<'a>,
    /// What `S_`, `S0_` and so on stand for.
    pub substitutions: Vec<NodeId>,
    pub compiler: Compiler,
    /// In the type of `operator T`, template arguments that follow belong to the operator.
    pub is_in_conversion: bool,
    depth: u32,
}

impl<'a> Parser<'a> {
    pub fn new(rest: &'a str, compiler: Compiler) -> Self {
        Self { rest, tree: Tree::default(), substitutions: Vec::new(), compiler, is_in_conversion: false, depth: 0 }
    }

    /// Applies a rule that may lead back to itself.
    pub fn descend<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = if self.depth <= RECURSION_LIMIT { rule(self) } else { None };
        self.depth -= 1;
        result
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    pub fn is_at_digit(&self) -> bool {
        self.peek().is_some_and(|byte| byte.is_ascii_digit())
    }

    pub fn is_at_any(&self, codes: &[&str]) -> bool {
        codes.iter().any(|code| self.rest.starts_with(code))
    }

    pub fn eat(&mut self, code: &str) -> bool {
        self.rest.strip_prefix(code).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, code: &str) -> Option<()> {
        self.eat(code).then_some(())
    }

    /// Takes the first code of a table that comes next, and returns its meaning.
    pub fn eat_one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(code, _)| self.eat(code)).map(|&(_, meaning)| meaning)
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|next| !belongs(next)).unwrap_or(self.rest.len()));
        taken
    }

    pub fn digits(&mut self) -> &'a str {
        self.take_while(|next| next.is_ascii_digit())
    }

    /// `_` is 0, `0_` is 1, and so on.
    pub fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(|next| next.is_digit(radix) && !next.is_ascii_lowercase());
        self.expect("_")?;
        if digits.is_empty() { Some(0) } else { Some(u16::from_str_radix(digits, radix).ok()? as usize + 1) }
    }

    /// A length, and that many bytes.
    pub fn identifier(&mut self) -> Option<&'a str> {
        let (length, identifier) = (self.digits().parse().ok().filter(|&length| length > 0)?, self.rest);
        self.rest = self.rest.get(length..)?;
        Some(&identifier[..length])
    }

    pub fn repeat_until(&mut self, end: &str, rule: impl Fn(&mut Self) -> Option<NodeId>) -> Option<Vec<NodeId>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(rule(self)?);
        }
        Some(items)
    }

    pub fn list_until(&mut self, end: &str, rule: impl Fn(&mut Self) -> Option<NodeId>) -> Option<NodeId> {
        let items = self.repeat_until(end, rule)?;
        Some(self.tree.add(Node::List(items)))
    }

    pub fn text(&mut self, text: impl Into<Cow<'a, str>>) -> NodeId {
        self.tree.add(Node::Text(text.into()))
    }

    /// `pattern`, with one of `parts` in place of each `#`.
    pub fn fill(&mut self, pattern: &'static str, parts: &[NodeId]) -> NodeId {
        let (mut sequence, mut parts) = (Vec::new(), parts.iter());
        for text in pattern.split('#') {
            sequence.push(self.text(text));
            sequence.extend(parts.next());
        }
        self.tree.add(Node::Sequence(sequence))
    }

    pub fn scoped(&mut self, scope: Option<NodeId>, name: NodeId) -> NodeId {
        scope.map_or(name, |scope| self.tree.add(Node::Scoped { scope, name }))
    }

    pub fn substitutable(&mut self, node: NodeId) -> NodeId {
        self.substitutions.push(node);
        node
    }

    pub fn substitution(&mut self) -> Option<NodeId> {
        const STANDARD: [(&str, &str); 6] = [
            ("Sa", "allocator"),
            ("Sb", "basic_string"),
            ("Ss", "string"),
            ("Si", "istream"),
            ("So", "ostream"),
            ("Sd", "iostream"),
        ];
        if let Some(name) = self.eat_one_of(&STANDARD) {
            let (scope, name) = (self.text("std"), self.text(name));
            return Some(self.scoped(Some(scope), name));
        }
        self.expect("S")?;
        let index = self.index(36)?;
        self.substitutions.get(index).copied()
    }
}
