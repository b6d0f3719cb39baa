//! A parsed symbol. A node may have several parents, since a substitution stands for an earlier node.

use std::borrow::Cow;

#[derive(Clone, Copy)]
pub struct NodeId(usize);

pub enum Node<'a> {
    Text(Cow<'a, str>),
    /// Printed one after another.
    Sequence(Vec<NodeId>),
    /// Printed with commas between them.
    List(Vec<NodeId>),

    /// `scope::name`. The scope of a local name is a function.
    Scoped {
        scope: NodeId,
        name: NodeId,
    },
    Template {
        name: NodeId,
        arguments: Vec<NodeId>,
    },
    /// A name with an ABI tag.
    Tagged {
        name: NodeId,
        tag: &'a str,
    },
    /// The name of a C++20 module.
    Module(String),
    InModule {
        name: NodeId,
        module: NodeId,
    },
    Constructor {
        class: NodeId,
        is_destructor: bool,
    },
    /// `operator TYPE`
    Conversion(NodeId),
    Lambda {
        declared: Vec<Declaration>,
        parameters: NodeId,
        number: usize,
    },
    Function {
        name: NodeId,
        result: Option<NodeId>,
        parameters: NodeId,
        qualifiers: String,
    },
    /// Such as a thunk, whose subject is printed in as much detail as the symbol.
    Special {
        description: &'static str,
        subject: NodeId,
    },

    /// A template parameter, by its position. Which argument it stands for depends on the function that it is printed in.
    Parameter(usize),
    /// The arguments of a variadic template parameter.
    Pack(Vec<NodeId>),
    /// A pattern that is repeated for each argument of the pack in it.
    Expansion(NodeId),

    /// A type followed by `*` or by qualifiers.
    Suffixed {
        inner: NodeId,
        suffix: String,
    },
    Reference {
        inner: NodeId,
        is_rvalue: bool,
    },
    MemberPointer {
        class: NodeId,
        member: NodeId,
    },
    Array {
        element: NodeId,
        length: NodeId,
    },
    FunctionType {
        result: NodeId,
        parameters: NodeId,
        qualifiers: String,
    },
}

/// A template parameter that a lambda declares.
pub struct Declaration {
    /// `typename`, or the type of a value.
    pub kind: NodeId,
    /// Symbols lack its name, so it gets this and its position, as in binutils.
    pub prefix: &'static str,
    pub is_pack: bool,
}

#[derive(Default)]
pub struct Tree<'a>(Vec<Node<'a>>);

impl<'a> std::ops::Index<NodeId> for Tree<'a> {
    type Output = Node<'a>;

    fn index(&self, id: NodeId) -> &Node<'a> {
        &self.0[id.0]
    }
}

impl<'a> Tree<'a> {
    pub fn add(&mut self, node: Node<'a>) -> NodeId {
        self.0.push(node);
        NodeId(self.0.len() - 1)
    }

    /// The last component of a name, without its arguments, tags and module.
    pub fn last_component(&self, mut id: NodeId) -> NodeId {
        while let Node::Scoped { name, .. }
        | Node::Template { name, .. }
        | Node::Tagged { name, .. }
        | Node::InModule { name, .. } = self[id]
        {
            id = name;
        }
        id
    }

    /// The template arguments that a name ends with.
    pub fn last_arguments(&self, mut id: NodeId) -> Option<&[NodeId]> {
        loop {
            match &self[id] {
                Node::Template { arguments, .. } => return Some(arguments),
                Node::Scoped { name, .. } => id = *name,
                _ => return None,
            }
        }
    }
}
