//! A parsed symbol as text.

use super::tree::{Declaration, Node, NodeId, Tree};
use crate::demangle::RECURSION_LIMIT;

/// Each substitution can double the length of a name, so printing gives up once it has made this many bytes in all.
const MAX_WORK: usize = 16 << 20;
/// What a node costs even if it prints nothing, as an empty pack does.
const WORK_PER_NODE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Without the function's result and parameters, and without modules.
    Name,
    Signature,
}

/// What template parameters stand for.
#[derive(Clone, Copy)]
enum Binding<'t> {
    Arguments(&'t [NodeId]),
    /// In a lambda's signature they are its own, which it declares or writes as `auto`.
    Lambda(&'t [Declaration]),
}

/// The progress through a pack expansion.
#[derive(Clone, Copy, Default)]
struct Expansion {
    index: usize,
    /// Known once the pattern has met its pack.
    length: Option<usize>,
}

struct Printer<'t> {
    tree: &'t Tree<'t>,
    detail: Detail,
    /// The innermost last.
    bindings: Vec<Binding<'t>>,
    expansion: Option<Expansion>,
    depth: u32,
    work: usize,
}

pub fn print(tree: &Tree<'_>, mut root: NodeId, detail: Detail) -> Option<String> {
    let mut text = String::new();
    while let Node::Special { description, subject } = tree[root] {
        text += description;
        root = subject;
    }
    let mut printer = Printer { tree, detail, bindings: Vec::new(), expansion: None, depth: 0, work: 0 };
    let rest = match tree[root] {
        Node::Function { name, .. } if detail == Detail::Name => printer.text(name)?,
        Node::Function { name, result: Some(result), .. } => {
            let result = printer.in_function(name, |printer| printer.text(result))?;
            format!("{result} {}", printer.text(root)?)
        }
        _ => printer.text(root)?,
    };
    Some(text + &rest)
}

fn in_angle_brackets(name: &str, arguments: &str) -> String {
    let space_if = |is_needed| if is_needed { " " } else { "" };
    format!("{name}{}<{arguments}{}>", space_if(name.ends_with('<')), space_if(arguments.ends_with('>')))
}

/// As before the `[]` or `()` of an array or a function that is pointed to.
fn in_parentheses(declarator: &str) -> String {
    if declarator.is_empty() { " ".into() } else { format!(" ({})", declarator.trim_start()) }
}

/// Splits off the qualifiers that a declarator starts with.
fn split_qualifiers(declarator: &str) -> (&str, &str) {
    let rest = [" const", " volatile"].iter().fold(declarator, |rest, word| rest.trim_start_matches(word));
    declarator.split_at(declarator.len() - rest.len())
}

impl<'t> Printer<'t> {
    fn text(&mut self, node: NodeId) -> Option<String> {
        self.declare(node, "")
    }

    /// C++ writes a type from the inside out. `declarator` is what the enclosing types add, such as `* const`.
    fn declare(&mut self, node: NodeId, declarator: &str) -> Option<String> {
        self.depth += 1;
        let text = (self.depth <= RECURSION_LIMIT).then(|| self.declare_unchecked(node, declarator))??;
        self.depth -= 1;
        self.work += text.len() + WORK_PER_NODE;
        (self.work <= MAX_WORK).then_some(text)
    }

    fn declare_unchecked(&mut self, node: NodeId, declarator: &str) -> Option<String> {
        match &self.tree[node] {
            &Node::Parameter(position) => self.parameter(position, declarator),
            Node::Suffixed { inner, suffix } => {
                // `const T` adds nothing to a `T` that is constant already.
                let is_repeated = suffix != "*" && declarator.starts_with(suffix);
                self.declare(*inner, &format!("{}{declarator}", if is_repeated { "" } else { suffix }))
            }
            &Node::Reference { inner, is_rvalue } => {
                // A reference has no qualifiers, and a reference to one is an rvalue reference only if both are.
                let outer = split_qualifiers(declarator).1;
                let is_rvalue = is_rvalue && (outer.starts_with("&&") || !outer.starts_with('&'));
                self.declare(inner, &format!("{}{}", if is_rvalue { "&&" } else { "&" }, outer.trim_start_matches('&')))
            }
            &Node::MemberPointer { class, member } => {
                let class = self.text(class)?;
                self.declare(member, &format!(" {class}::*{declarator}"))
            }
            &Node::Array { element, length } => {
                let (qualifiers, outer) = split_qualifiers(declarator);
                let outer = match outer {
                    "" => " ".into(),
                    _ if outer.ends_with(']') => outer.into(),
                    _ => in_parentheses(outer) + " ",
                };
                let length = self.text(length)?;
                self.declare(element, &format!("{qualifiers}{outer}[{length}]"))
            }
            Node::FunctionType { result, parameters, qualifiers } => {
                let parameters = self.text(*parameters)?;
                self.declare(*result, &format!("{}({parameters}){qualifiers}", in_parentheses(declarator)))
            }
            _ => Some(self.plain(node)? + declarator),
        }
    }

    /// For the nodes that a declarator simply follows.
    fn plain(&mut self, node: NodeId) -> Option<String> {
        let tree = self.tree;
        Some(match &tree[node] {
            Node::Text(text) => text.to_string(),
            Node::Module(name) => name.clone(),
            Node::Sequence(parts) => parts.iter().map(|&part| self.text(part)).collect::<Option<_>>()?,
            Node::List(items) | Node::Pack(items) => self.list(items)?,
            &Node::Scoped { scope, name } => format!("{}::{}", self.text(scope)?, self.text(name)?),
            Node::Template { name, arguments } => {
                // `operator T<int>` is the only name that uses the arguments that follow it.
                let name = match tree[tree.last_component(*name)] {
                    Node::Conversion(_) => self.bound(Binding::Arguments(arguments), |printer| printer.text(*name))?,
                    _ => self.text(*name)?,
                };
                in_angle_brackets(&name, &self.list(arguments)?)
            }
            &Node::Tagged { name, tag } => format!("{}[abi:{tag}]", self.text(name)?),
            &Node::InModule { name, .. } if self.detail == Detail::Name => self.text(name)?,
            &Node::InModule { name, module } => format!("{}@{}", self.text(name)?, self.text(module)?),
            &Node::Constructor { class, is_destructor } => {
                format!("{}{}", if is_destructor { "~" } else { "" }, self.text(tree.last_component(class))?)
            }
            &Node::Conversion(target) => format!("operator {}", self.text(target)?),
            Node::Lambda { declared, parameters, number } => {
                let signature =
                    self.bound(Binding::Lambda(declared), |printer| printer.lambda(declared, *parameters))?;
                format!("{{lambda{signature}#{number}}}")
            }
            Node::Function { name, parameters, qualifiers, .. } => {
                let parameters = self.in_function(*name, |printer| printer.text(*parameters))?;
                format!("{}({parameters}){qualifiers}", self.text(*name)?)
            }
            &Node::Special { description, subject } => format!("{description}{}", self.text(subject)?),
            &Node::Expansion(pattern) => self.expand(pattern)?,
            _ => self.text(node)?,
        })
    }

    fn list(&mut self, items: &[NodeId]) -> Option<String> {
        let mut items = items.iter().map(|&item| self.text(item)).collect::<Option<Vec<_>>>()?;
        items.retain(|item| !item.is_empty());
        Some(items.join(", "))
    }

    fn lambda(&mut self, declared: &[Declaration], parameters: NodeId) -> Option<String> {
        let mut declarations = Vec::new();
        for (position, &Declaration { kind, prefix, is_pack }) in declared.iter().enumerate() {
            declarations.push(format!("{}{} {prefix}{position}", self.text(kind)?, if is_pack { "..." } else { "" }));
        }
        let head = if declared.is_empty() { String::new() } else { in_angle_brackets("", &declarations.join(", ")) };
        Some(format!("{head}({})", self.text(parameters)?))
    }

    fn bound(&mut self, binding: Binding<'t>, print: impl FnOnce(&mut Self) -> Option<String>) -> Option<String> {
        self.bindings.push(binding);
        let text = print(self);
        self.bindings.pop();
        text
    }

    /// Prints a part of the signature of the function with this name.
    fn in_function(&mut self, name: NodeId, print: impl FnOnce(&mut Self) -> Option<String>) -> Option<String> {
        match self.tree.last_arguments(name) {
            Some(arguments) => self.bound(Binding::Arguments(arguments), print),
            None => print(self),
        }
    }

    fn parameter(&mut self, position: usize, declarator: &str) -> Option<String> {
        let binding = self.bindings.last().copied();
        let argument = match binding {
            Some(Binding::Arguments(arguments)) if position < arguments.len() => arguments[position],
            Some(Binding::Lambda(declared)) if position < declared.len() => {
                return Some(format!("{}{position}{declarator}", declared[position].prefix));
            }
            _ => return Some(format!("auto:{}{declarator}", position + 1)),
        };
        let argument = match (&self.tree[argument], &mut self.expansion) {
            (Node::Pack(items), Some(expansion)) => {
                expansion.length = Some(items.len());
                let Some(&item) = items.get(expansion.index) else { return Some(String::new()) };
                item
            }
            _ => argument,
        };
        // An argument was written outside the template that it is given to.
        self.bindings.pop();
        let expansion = self.expansion.take();
        let text = self.declare(argument, declarator);
        self.bindings.extend(binding);
        self.expansion = expansion;
        text
    }

    fn expand(&mut self, pattern: NodeId) -> Option<String> {
        let outer = self.expansion.replace(Expansion::default());
        let mut items = vec![self.text(pattern)?];
        match self.expansion?.length {
            None => items[0] += "...",
            Some(0) => items.clear(),
            Some(length) => {
                for index in 1..length {
                    self.expansion = Some(Expansion { index, length: None });
                    items.push(self.text(pattern)?);
                }
            }
        }
        self.expansion = outer;
        Some(items.join(", "))
    }
}
