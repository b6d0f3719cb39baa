//! Functions and qualified names.

use super::parser::{Compiler, Parser};
use super::tree::{Node, NodeId};

/// Each component repeats those before it, so a damaged symbol could otherwise take memory by the square of its length.
const MAX_MODULE_NAME: usize = 1024;

pub struct Name {
    pub node: NodeId,
    /// Those of a member function, such as ` const &`.
    qualifiers: String,
}

impl From<NodeId> for Name {
    fn from(node: NodeId) -> Self {
        Self { node, qualifiers: String::new() }
    }
}

impl Parser<'_> {
    /// A function with its type, a variable, or something that the compiler made for one.
    pub fn encoding(&mut self) -> Option<NodeId> {
        self.descend(|parser| if parser.is_at_any(&["T", "G"]) { parser.special_name() } else { parser.entity() })
    }

    fn entity(&mut self) -> Option<NodeId> {
        let Name { node: name, qualifiers } = self.name()?;
        if matches!(self.peek(), None | Some(b'E' | b'.')) {
            return Some(name);
        }
        if self.eat("Ua9enable_ifI") {
            self.repeat_until("E", Self::template_argument)?;
        }
        let is_typed_by_name =
            matches!(self.tree[self.tree.last_component(name)], Node::Constructor { .. } | Node::Conversion(_));
        let has_result = self.tree.last_arguments(name).is_some() && !is_typed_by_name;
        let result = if has_result { Some(self.type_name()?) } else { None };
        let parameters = self.parameter_types()?;
        self.skip_requires_clause()?;
        Some(self.tree.add(Node::Function { name, result, parameters, qualifiers }))
    }

    /// Constraints are not printed, but the substitutions in them count.
    pub fn skip_requires_clause(&mut self) -> Option<()> {
        if self.eat("Q") {
            self.expression()?;
        }
        Some(())
    }

    fn special_name(&mut self) -> Option<NodeId> {
        const OF_VARIABLES: [(&str, &str); 3] =
            [("TW", "TLS wrapper function for "), ("TH", "TLS init function for "), ("GV", "guard variable for ")];
        const OF_FUNCTIONS: [(&str, &str); 2] =
            [("GTt", "transaction clone for "), ("GTn", "non-transaction clone for ")];
        let (description, subject) = if let Some(description) = self.eat_one_of(&OF_VARIABLES) {
            (description, self.name()?.node)
        } else if let Some(description) = self.eat_one_of(&OF_FUNCTIONS) {
            (description, self.encoding()?)
        } else if self.eat("GI") {
            ("initializer for module ", self.module_name(None)??)
        } else if self.eat("TA") {
            ("template parameter object for ", self.template_argument()?)
        } else if self.eat("Tc") {
            self.thunk_offset().and(self.thunk_offset())?;
            ("covariant return thunk to ", self.encoding()?)
        } else {
            self.expect("T")?;
            (self.thunk_offset()?, self.encoding()?)
        };
        Some(self.tree.add(Node::Special { description, subject }))
    }

    /// Returns the kind of thunk.
    fn thunk_offset(&mut self) -> Option<&'static str> {
        let (numbers, kind) =
            self.eat_one_of(&[("h", (1, "non-virtual thunk to ")), ("v", (2, "virtual thunk to "))])?;
        for _ in 0..numbers {
            self.eat("n");
            self.digits();
            self.expect("_")?;
        }
        Some(kind)
    }

    pub fn name(&mut self) -> Option<Name> {
        self.descend(|parser| {
            if parser.eat("N") {
                parser.nested_name()
            } else if parser.eat("Z") {
                parser.local_name()
            } else {
                let (name, is_substitution) = parser.unscoped_name()?;
                if !is_substitution && parser.peek() == Some(b'I') {
                    parser.substitutable(name);
                }
                parser.with_arguments(name).map(Name::from)
            }
        })
    }

    /// Also returns whether the name is nothing but a substitution.
    pub fn unscoped_name(&mut self) -> Option<(NodeId, bool)> {
        let scope = self.eat("St").then(|| self.text("std"));
        let substituted = if self.peek() == Some(b'S') { Some(self.substitution()?) } else { None };
        match substituted {
            Some(name) if !matches!(self.tree[name], Node::Module(_)) => Some((name, true)),
            module => Some((self.unqualified_name(scope, module)?, false)),
        }
    }

    fn nested_name(&mut self) -> Option<Name> {
        // The object is an explicit parameter: `this Self &&self`.
        self.eat("H");
        let qualifiers = self.qualifiers() + self.eat_one_of(&[("R", " &"), ("O", " &&")]).unwrap_or_default();
        let mut prefix = None;
        loop {
            let node = if self.peek() == Some(b'I') {
                self.with_arguments(prefix?)?
            } else if self.peek() == Some(b'T') {
                self.template_parameter()?
            } else if self.is_at_any(&["Dt", "DT"]) {
                self.decltype()?
            } else if self.eat("St") {
                prefix = Some(self.text("std"));
                continue;
            } else if self.peek() == Some(b'S') {
                let substituted = self.substitution()?;
                if !matches!(self.tree[substituted], Node::Module(_)) {
                    prefix.replace(substituted).is_none().then_some(())?;
                    self.eat("M");
                    continue;
                }
                self.unqualified_name(prefix, Some(substituted))?
            } else {
                self.unqualified_name(prefix, None)?
            };
            if self.eat("E") {
                return Some(Name { node, qualifiers });
            }
            prefix = Some(self.substitutable(node));
            // What follows lies in the initialiser of the variable just named.
            self.eat("M");
        }
    }

    /// A name that is declared inside a function.
    fn local_name(&mut self) -> Option<Name> {
        let mut scope = self.encoding()?;
        self.expect("E")?;
        if self.eat("d") {
            let number = self.index(10)? + 1;
            let argument = self.text(format!("{{default arg#{number}}}"));
            scope = self.scoped(Some(scope), argument);
        }
        let Name { node, qualifiers } = if self.eat("s") { self.text("string literal").into() } else { self.name()? };
        self.skip_discriminator();
        Some(Name { node: self.scoped(Some(scope), node), qualifiers })
    }

    /// It tells apart the local entities of one name: `_0` to `_9`, and then `__10_`.
    fn skip_discriminator(&mut self) {
        match self.rest.as_bytes() {
            [b'_', b'0'..=b'9', ..] => self.rest = &self.rest[2..],
            [b'_', b'_', b'0'..=b'9', ..] => {
                self.eat("__");
                self.digits();
                self.eat("_");
            }
            _ => {}
        }
    }

    /// Adds to `module` the components that come next, if any do.
    fn module_name(&mut self, mut module: Option<NodeId>) -> Option<Option<NodeId>> {
        while self.eat("W") {
            let separator = if self.eat("P") { ':' } else { '.' };
            let name = match (self.identifier()?, module.map(|module| &self.tree[module])) {
                (last, Some(Node::Module(before))) if before.len() < MAX_MODULE_NAME => {
                    format!("{before}{separator}{last}")
                }
                (last, None) => last.into(),
                _ => return None,
            };
            let node = self.tree.add(Node::Module(name));
            module = Some(self.substitutable(node));
        }
        Some(module)
    }

    fn unqualified_name(&mut self, scope: Option<NodeId>, module: Option<NodeId>) -> Option<NodeId> {
        let module = self.module_name(module)?;
        // A constrained friend, which is mangled as if it were a member.
        let is_friend = scope.is_some() && self.eat("F");
        // Internal linkage.
        self.eat("L");
        let mut name = if self.is_at_digit() {
            self.source_name()?
        } else if self.eat("Ul") {
            self.lambda()?
        } else if self.eat("Ut") {
            let number = self.index(10)? + 1;
            self.text(format!("{{unnamed type#{number}}}"))
        } else if self.eat("DC") {
            let bindings = self.list_until("E", Self::source_name)?;
            self.fill("[#]", &[bindings])
        } else if self.is_at_any(&["C", "D"]) {
            self.constructor(scope?)?
        } else {
            self.operator_name()?
        };
        if let Some(module) = module {
            name = self.tree.add(Node::InModule { name, module });
        }
        while self.eat("B") {
            let tag = self.identifier()?;
            name = self.tree.add(Node::Tagged { name, tag });
        }
        if is_friend {
            name = self.fill("friend #", &[name]);
        }
        Some(self.scoped(scope, name))
    }

    pub fn source_name(&mut self) -> Option<NodeId> {
        let identifier = self.identifier()?;
        Some(self.text(if identifier.starts_with("_GLOBAL__N") { "(anonymous namespace)" } else { identifier }))
    }

    fn constructor(&mut self, class: NodeId) -> Option<NodeId> {
        let (is_destructor, is_inherited) =
            self.eat_one_of(&[("CI", (false, true)), ("C", (false, false)), ("D", (true, false))])?;
        // The digit says whether it is for a whole object or a base class.
        self.rest = self.rest.strip_prefix(|variant: char| variant.is_ascii_digit())?;
        if is_inherited {
            self.inherited_from()?;
        }
        Some(self.tree.add(Node::Constructor { class, is_destructor }))
    }

    fn inherited_from(&mut self) -> Option<NodeId> {
        match self.compiler {
            Compiler::Clang => self.name().map(|name| name.node),
            Compiler::Gcc => self.type_name(),
        }
    }

    pub fn lambda(&mut self) -> Option<NodeId> {
        let mut declared = Vec::new();
        while self.is_at_declaration() {
            declared.push(self.declaration()?);
        }
        self.skip_requires_clause()?;
        let parameters = self.parameter_types()?;
        self.skip_requires_clause()?;
        self.expect("E")?;
        let number = self.index(10)? + 1;
        Some(self.tree.add(Node::Lambda { declared, parameters, number }))
    }
}
