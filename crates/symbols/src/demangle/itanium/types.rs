//! Types, and the parameters and arguments of templates.

use super::parser::Parser;
use super::tree::{Declaration, Node, NodeId};

#[rustfmt::skip]
const BUILT_IN: [(&str, &str); 32] = [
    ("v", "void"), ("w", "wchar_t"), ("b", "bool"), ("c", "char"), ("a", "signed char"), ("h", "unsigned char"),
    ("s", "short"), ("t", "unsigned short"), ("i", "int"), ("j", "unsigned int"), ("l", "long"), ("m", "unsigned long"),
    ("x", "long long"), ("y", "unsigned long long"), ("n", "__int128"), ("o", "unsigned __int128"), ("f", "float"),
    ("d", "double"), ("e", "long double"), ("g", "__float128"), ("z", "..."), ("Dd", "decimal64"), ("De", "decimal128"),
    ("Df", "decimal32"), ("Dh", "half"), ("Di", "char32_t"), ("Ds", "char16_t"), ("Du", "char8_t"), ("Da", "auto"),
    ("Dc", "decltype(auto)"), ("Dn", "std::nullptr_t"), ("DF16b", "std::bfloat16_t"),
];
/// `F`, or what may stand before it: an exception specification, or `transaction_safe`.
const FUNCTION_STARTS: [&str; 5] = ["F", "Do", "DO", "Dw", "Dx"];

impl Parser<'_> {
    pub fn type_name(&mut self) -> Option<NodeId> {
        self.descend(|parser| {
            if let Some(name) = parser.eat_one_of(&BUILT_IN) {
                Some(parser.text(name))
            } else if parser.eat("DF") {
                let (bits, end) = (parser.digits(), parser.eat_one_of(&[("_", ""), ("x", "x")])?);
                Some(parser.text(format!("_Float{bits}{end}")))
            } else if parser.peek() == Some(b'S') && !parser.is_at_any(&["St"]) {
                parser.substituted_type()
            } else {
                parser.compound_type().map(|node| parser.substitutable(node))
            }
        })
    }

    fn substituted_type(&mut self) -> Option<NodeId> {
        let (name, is_substitution) = self.unscoped_name()?;
        if !is_substitution {
            self.substitutable(name);
        }
        if self.peek() != Some(b'I') || (is_substitution && self.is_conversion_parameter(name)) {
            return Some(name);
        }
        self.with_arguments(name).map(|node| self.substitutable(node))
    }

    fn is_conversion_parameter(&self, node: NodeId) -> bool {
        self.is_in_conversion && matches!(self.tree[node], Node::Parameter(_))
    }

    fn compound_type(&mut self) -> Option<NodeId> {
        let qualifiers = self.qualifiers();
        let node = if self.is_at_any(&FUNCTION_STARTS) {
            self.function_type(qualifiers)?
        } else if !qualifiers.is_empty() {
            Node::Suffixed { inner: self.type_name()?, suffix: qualifiers }
        } else if let Some(suffix) = self.eat_one_of(&[("P", "*"), ("C", " complex"), ("G", " imaginary")]) {
            Node::Suffixed { inner: self.type_name()?, suffix: suffix.into() }
        } else if let Some(is_rvalue) = self.eat_one_of(&[("R", false), ("O", true)]) {
            Node::Reference { inner: self.type_name()?, is_rvalue }
        } else if self.eat("M") {
            Node::MemberPointer { class: self.type_name()?, member: self.type_name()? }
        } else if self.eat("A") {
            Node::Array { length: self.dimension()?, element: self.type_name()? }
        } else if self.eat("Dp") {
            Node::Expansion(self.type_name()?)
        } else if !self.is_at_any(&["Ut", "Ul"]) && self.eat("U") {
            // A vendor's qualifier, such as an address space.
            let suffix = format!(" {}", self.identifier()?);
            if self.peek() == Some(b'I') {
                self.template_arguments()?;
            }
            Node::Suffixed { inner: self.type_name()?, suffix }
        } else {
            return self.named_type();
        };
        Some(self.tree.add(node))
    }

    fn named_type(&mut self) -> Option<NodeId> {
        if self.is_at_any(&["Dt", "DT"]) {
            self.decltype()
        } else if self.eat("Dv") {
            self.eat("_");
            let (length, element) = (self.dimension()?, self.type_name()?);
            Some(self.fill("# __vector(#)", &[element, length]))
        } else if let Some(pattern) = self.eat_one_of(&[("DB", "_BitInt(#)"), ("DU", "unsigned _BitInt(#)")]) {
            let bits = self.dimension()?;
            Some(self.fill(pattern, &[bits]))
        } else if let Some(pattern) = self.eat_one_of(&[("Dk", "# auto"), ("DK", "# decltype(auto)")]) {
            let concept = self.name()?.node;
            Some(self.fill(pattern, &[concept]))
        } else if self.eat("u") {
            // A vendor's type, such as Clang's `__decay(T)`.
            let name = self.source_name()?;
            self.with_arguments(name)
        } else if self.eat("Ts") || self.eat("Tu") || self.eat("Te") || self.peek() != Some(b'T') {
            Some(self.name()?.node)
        } else {
            let parameter = self.template_parameter()?;
            if self.peek() != Some(b'I') || self.is_in_conversion {
                return Some(parameter);
            }
            self.substitutable(parameter);
            self.with_arguments(parameter)
        }
    }

    /// A number, an expression or nothing, and then `_`.
    fn dimension(&mut self) -> Option<NodeId> {
        let digits = self.digits();
        let size = if digits.is_empty() && self.peek() != Some(b'_') { self.expression()? } else { self.text(digits) };
        self.expect("_").and(Some(size))
    }

    /// Each with a space before it.
    pub fn qualifiers(&mut self) -> String {
        let found = [("r", " restrict"), ("V", " volatile"), ("K", " const")].map(|row| self.eat_one_of(&[row]));
        found.into_iter().rev().flatten().collect()
    }

    fn function_type(&mut self, mut qualifiers: String) -> Option<Node<'static>> {
        let never_throws = self.eat("Do");
        if self.eat("DO") {
            self.repeat_until("E", Self::expression)?;
        } else if self.eat("Dw") {
            self.repeat_until("E", Self::type_name)?;
        }
        self.eat("Dx");
        self.expect("F")?;
        // `extern "C"`
        self.eat("Y");
        let (result, parameters) = (self.type_name()?, self.parameter_types()?);
        qualifiers += self.eat_one_of(&[("RE", " &"), ("OE", " &&"), ("E", "")])?;
        qualifiers += if never_throws { " noexcept" } else { "" };
        Some(Node::FunctionType { result, parameters, qualifiers })
    }

    pub fn parameter_types(&mut self) -> Option<NodeId> {
        let mut types = Vec::new();
        if !self.eat("v") {
            while !self.rest.is_empty() && !self.is_at_any(&["E", "RE", "OE", "Q", "."]) {
                types.push(self.type_name()?);
            }
        }
        Some(self.tree.add(Node::List(types)))
    }

    pub fn decltype(&mut self) -> Option<NodeId> {
        (self.eat("Dt") || self.eat("DT")).then_some(())?;
        let expression = self.expression()?;
        self.expect("E")?;
        Some(self.fill("decltype (#)", &[expression]))
    }

    pub fn template_parameter(&mut self) -> Option<NodeId> {
        self.expect("T")?;
        // How deeply its template is nested. That matters only in constraints, which are not printed.
        if self.eat("L") {
            self.index(10)?;
        }
        let position = self.index(10)?;
        Some(self.tree.add(Node::Parameter(position)))
    }

    /// `name`, with the template arguments that come next, if any do.
    pub fn with_arguments(&mut self, name: NodeId) -> Option<NodeId> {
        if self.peek() != Some(b'I') {
            return Some(name);
        }
        let arguments = self.template_arguments()?;
        Some(self.tree.add(Node::Template { name, arguments }))
    }

    fn template_arguments(&mut self) -> Option<Vec<NodeId>> {
        self.expect("I")?;
        let was_in_conversion = std::mem::take(&mut self.is_in_conversion);
        let arguments = self.repeat_until("E", |parser| {
            let argument = parser.template_argument()?;
            parser.skip_requires_clause().and(Some(argument))
        });
        self.is_in_conversion = was_in_conversion;
        arguments
    }

    pub fn template_argument(&mut self) -> Option<NodeId> {
        self.descend(|parser| {
            // Clang declares the parameter first, where the argument does not show what it is.
            if parser.is_at_declaration() {
                parser.declaration()?;
            }
            if parser.eat("X") {
                let expression = parser.expression()?;
                parser.expect("E").and(Some(expression))
            } else if parser.eat("J") || parser.eat("I") {
                let arguments = parser.repeat_until("E", Self::template_argument)?;
                Some(parser.tree.add(Node::Pack(arguments)))
            } else if parser.peek() == Some(b'L') {
                parser.expression()
            } else {
                parser.type_name()
            }
        })
    }

    pub fn is_at_declaration(&self) -> bool {
        self.is_at_any(&["Ty", "Tk", "Tn", "Tt", "Tp"])
    }

    pub fn declaration(&mut self) -> Option<Declaration> {
        self.descend(|parser| {
            let is_pack = parser.eat("Tp");
            let (kind, prefix) = if parser.eat("Ty") {
                (parser.text("typename"), "$T")
            } else if parser.eat("Tk") {
                (parser.name()?.node, "$T")
            } else if parser.eat("Tn") {
                (parser.type_name()?, "$N")
            } else {
                parser.expect("Tt")?;
                let kinds = parser.list_until("E", |parser| {
                    let kind = parser.declaration()?.kind;
                    parser.skip_requires_clause().and(Some(kind))
                })?;
                (parser.fill("template<#> class", &[kinds]), "$TT")
            };
            Some(Declaration { kind, prefix, is_pack })
        })
    }
}
