//! Expressions, as they appear in template arguments, `decltype` and constraints.

use super::parser::{Compiler, Parser};
use super::tree::{Node, NodeId};

#[rustfmt::skip]
const UNARY_OPERATORS: [(&str, &str); 9] = [
    ("ps", "+"), ("ng", "-"), ("ad", "&"), ("de", "*"), ("co", "~"), ("nt", "!"), ("pp", "++"), ("mm", "--"),
    ("aw", " co_await"),
];
#[rustfmt::skip]
const BINARY_OPERATORS: [(&str, &str); 33] = [
    ("pl", "+"), ("mi", "-"), ("ml", "*"), ("dv", "/"), ("rm", "%"), ("an", "&"), ("or", "|"), ("eo", "^"), ("aS", "="),
    ("pL", "+="), ("mI", "-="), ("mL", "*="), ("dV", "/="), ("rM", "%="), ("aN", "&="), ("oR", "|="), ("eO", "^="),
    ("ls", "<<"), ("rs", ">>"), ("lS", "<<="), ("rS", ">>="), ("eq", "=="), ("ne", "!="), ("lt", "<"), ("gt", ">"),
    ("le", "<="), ("ge", ">="), ("ss", "<=>"), ("aa", "&&"), ("oo", "||"), ("cm", ","), ("pm", "->*"), ("ds", ".*"),
];
#[rustfmt::skip]
const OTHER_OPERATORS: [(&str, &str); 7] = [
    ("nw", " new"), ("na", " new[]"), ("dl", " delete"), ("da", " delete[]"), ("pt", "->"), ("cl", "()"), ("ix", "[]"),
];

#[derive(Clone, Copy)]
enum Operand {
    Expression,
    Type,
    Name,
    /// Up to an `E`.
    Expressions,
    Arguments,
}

/// The expressions that are a code and then operands, with the pattern in which [`Parser::fill`] puts those.
const FORMS: [(&str, (&str, &[Operand])); 30] = {
    use Operand::*;
    [
        ("cl", ("#(#)", &[Expression, Expressions])),
        ("cp", ("(#)(#)", &[Expression, Expressions])),
        ("ix", ("(#)[#]", &[Expression, Expression])),
        ("dt", ("#.#", &[Expression, Expression])),
        ("pt", ("#->#", &[Expression, Expression])),
        ("qu", ("(#) ? (#) : (#)", &[Expression, Expression, Expression])),
        ("pp_", ("++(#)", &[Expression])),
        ("mm_", ("--(#)", &[Expression])),
        ("tl", ("#{#}", &[Type, Expressions])),
        ("il", ("{#}", &[Expressions])),
        ("di", (".# = #", &[Name, Expression])),
        ("dx", ("[#] = #", &[Expression, Expression])),
        ("dX", ("[# ... #] = #", &[Expression, Expression, Expression])),
        ("dc", ("dynamic_cast<#>(#)", &[Type, Expression])),
        ("sc", ("static_cast<#>(#)", &[Type, Expression])),
        ("cc", ("const_cast<#>(#)", &[Type, Expression])),
        ("rc", ("reinterpret_cast<#>(#)", &[Type, Expression])),
        ("ti", ("typeid (#)", &[Type])),
        ("te", ("typeid (#)", &[Expression])),
        ("st", ("sizeof (#)", &[Type])),
        ("sz", ("sizeof (#)", &[Expression])),
        ("at", ("alignof (#)", &[Type])),
        ("az", ("alignof (#)", &[Expression])),
        ("sZ", ("sizeof...(#)", &[Expression])),
        ("sP", ("sizeof...(#)", &[Arguments])),
        ("nx", ("noexcept (#)", &[Expression])),
        ("tw", ("throw #", &[Expression])),
        ("tr", ("throw", &[])),
        ("dl", ("delete #", &[Expression])),
        ("da", ("delete[] #", &[Expression])),
    ]
};

impl Parser<'_> {
    pub fn operator_name(&mut self) -> Option<NodeId> {
        if self.eat("cv") {
            let was_in_conversion = std::mem::replace(&mut self.is_in_conversion, true);
            let target = self.type_name()?;
            self.is_in_conversion = was_in_conversion;
            return Some(self.tree.add(Node::Conversion(target)));
        } else if self.eat("li") {
            let suffix = self.source_name()?;
            return Some(self.fill("operator\"\" #", &[suffix]));
        }
        let tables = [&UNARY_OPERATORS[..], &BINARY_OPERATORS, &OTHER_OPERATORS];
        let operator = tables.into_iter().find_map(|table| self.eat_one_of(table))?;
        Some(self.text(format!("operator{operator}")))
    }

    pub fn expression(&mut self) -> Option<NodeId> {
        self.descend(|parser| {
            // The `::` before a name, `new` or `delete`.
            parser.eat("gs");
            if let Some((pattern, operands)) = parser.eat_one_of(&FORMS) {
                let operands = operands.iter().map(|&operand| parser.operand(operand)).collect::<Option<Vec<_>>>()?;
                Some(parser.fill(pattern, &operands))
            } else if let Some(operator) = parser.eat_one_of(&BINARY_OPERATORS) {
                let parts = [parser.expression()?, parser.text(operator), parser.expression()?];
                Some(parser.fill("(#)#(#)", &parts))
            } else if let Some(operator) = parser.eat_one_of(&UNARY_OPERATORS) {
                let (sign, operand) = (parser.text(operator.trim_start()), parser.expression()?);
                Some(match operator {
                    "++" | "--" => parser.fill("(#)#", &[operand, sign]),
                    "&" => parser.fill("&#", &[operand]),
                    _ => parser.fill("#(#)", &[sign, operand]),
                })
            } else {
                parser.irregular_expression()
            }
        })
    }

    fn operand(&mut self, operand: Operand) -> Option<NodeId> {
        match operand {
            Operand::Expression => self.expression(),
            Operand::Type => self.type_name(),
            Operand::Name => self.source_name(),
            Operand::Expressions => self.list_until("E", Self::expression),
            Operand::Arguments => self.list_until("E", Self::template_argument),
        }
    }

    fn irregular_expression(&mut self) -> Option<NodeId> {
        if self.eat("L") {
            self.literal()
        } else if self.peek() == Some(b'T') {
            let parameter = self.template_parameter()?;
            self.with_arguments(parameter)
        } else if matches!(self.rest.as_bytes(), [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..]) {
            self.function_parameter()
        } else if self.eat("f") {
            self.fold()
        } else if self.eat("sp") {
            let pattern = self.expression()?;
            Some(self.tree.add(Node::Expansion(pattern)))
        } else if self.eat("cv") {
            let target = self.type_name()?;
            let operands = if self.eat("_") { self.list_until("E", Self::expression)? } else { self.expression()? };
            Some(self.fill("(#)(#)", &[target, operands]))
        } else if self.eat("nw") || self.eat("na") {
            self.new_expression()
        } else if self.eat("so") || self.eat("mc") {
            self.subobject()
        } else if self.is_at_any(&["rq", "rQ"]) {
            self.requires_expression()
        } else if self.eat("u") {
            // A vendor's expression, such as `__is_same(A, B)`.
            let parts = [self.source_name()?, self.list_until("E", Self::template_argument)?];
            Some(self.fill("#(#)", &parts))
        } else {
            self.unresolved_name()
        }
    }

    fn literal(&mut self) -> Option<NodeId> {
        let value = if self.eat("_Z") || self.eat("Z") {
            self.encoding()?
        } else if self.eat("Ul") {
            self.lambda()?
        } else if let Some(word) =
            self.eat_one_of(&[("b0", "false"), ("b1", "true"), ("Dn0", "nullptr"), ("Dn", "nullptr")])
        {
            self.text(word)
        } else {
            let is_float = self.is_at_any(&["f", "d", "e", "g"]);
            let (kind, sign) = (self.type_name()?, if self.eat("n") { "-" } else { "" });
            let digits = self.take_while(|next| matches!(next, '0'..='9' | 'a'..='f' | '_'));
            let number = self.text(if is_float { format!("[{digits}]") } else { format!("{sign}{digits}") });
            // Of a string, only the type is given.
            if digits.is_empty() { kind } else { number }
        };
        self.expect("E").and(Some(value))
    }

    fn function_parameter(&mut self) -> Option<NodeId> {
        if self.eat("fpT") {
            return Some(self.text("this"));
        } else if self.eat("fL") {
            self.digits();
        }
        (self.eat("fp") || self.eat("p")).then_some(())?;
        self.qualifiers();
        let number = self.index(10)? + 1;
        Some(self.text(format!("{{parm#{number}}}")))
    }

    fn fold(&mut self) -> Option<NodeId> {
        let side = self.eat_one_of(&[("l", 'l'), ("r", 'r'), ("L", 'b'), ("R", 'b')])?;
        let operator = self.eat_one_of(&BINARY_OPERATORS)?;
        let (operator, first) = (self.text(operator), self.expression()?);
        Some(match side {
            'l' => self.fill("(... # #)", &[operator, first]),
            'r' => self.fill("(# # ...)", &[first, operator]),
            _ => {
                let second = self.expression()?;
                self.fill("(# # ... # #)", &[first, operator, operator, second])
            }
        })
    }

    fn new_expression(&mut self) -> Option<NodeId> {
        let _placement = self.repeat_until("_", Self::expression)?;
        let kind = self.type_name()?;
        if self.is_at_any(&["il"]) {
            let initialiser = self.expression()?;
            return Some(self.fill("new ##", &[kind, initialiser]));
        }
        self.eat("pi");
        let arguments = self.list_until("E", Self::expression)?;
        Some(self.fill("new #(#)", &[kind, arguments]))
    }

    /// A part of a variable, or a converted pointer to a member, as a template argument.
    fn subobject(&mut self) -> Option<NodeId> {
        let (kind, whole) = (self.type_name()?, self.expression()?);
        let (sign, offset) = (if self.eat("n") { "-" } else { "" }, self.digits());
        let offset = self.text(format!("{sign}{}", if offset.is_empty() { "0" } else { offset }));
        // Which members of unions are meant, and whether it is the end of an array.
        self.take_while(|next| matches!(next, '0'..='9' | '_' | 'p'));
        self.expect("E")?;
        Some(self.fill("#.<# at offset #>", &[whole, kind, offset]))
    }

    fn requires_expression(&mut self) -> Option<NodeId> {
        if !self.eat("rq") {
            self.expect("rQ")?;
            self.repeat_until("_", Self::type_name)?;
        }
        let requirements = self.list_until("E", |parser| {
            if parser.eat("T") {
                return parser.type_name();
            }
            (parser.eat("X") || parser.eat("Q")).then_some(())?;
            let expression = parser.expression()?;
            // `noexcept`, and the concept that its result must satisfy.
            parser.eat("N");
            if parser.eat("R") {
                parser.name()?;
            }
            Some(expression)
        })?;
        Some(self.fill("requires {#}", &[requirements]))
    }

    /// A name that depends on a template parameter, such as `T::value`.
    fn unresolved_name(&mut self) -> Option<NodeId> {
        let scope = if self.eat("sr") { Some(self.unresolved_scope()?) } else { None };
        let name = if self.is_at_digit() {
            self.source_name()?
        } else if self.eat("dn") {
            let class = if self.is_at_digit() { self.simple_name()? } else { self.type_name()? };
            self.fill("~#", &[class])
        } else {
            self.eat("on");
            self.operator_name()?
        };
        let name = self.scoped(scope, name);
        self.with_arguments(name)
    }

    fn simple_name(&mut self) -> Option<NodeId> {
        let name = self.source_name()?;
        self.with_arguments(name)
    }

    /// GCC writes it as one type. Clang writes each level by itself, and makes no substitutions of those.
    fn unresolved_scope(&mut self) -> Option<NodeId> {
        if self.compiler == Compiler::Gcc || !(self.is_at_digit() || self.peek() == Some(b'N')) {
            return self.type_name();
        }
        let mut scope = if self.eat("N") { Some(self.dependent_type()?) } else { None };
        while !self.eat("E") {
            let level = self.simple_name()?;
            scope = Some(self.scoped(scope, level));
        }
        scope
    }

    /// Clang starts a nested scope only with a template parameter or `decltype`, so anything else shows the symbol to be GCC's.
    fn dependent_type(&mut self) -> Option<NodeId> {
        let kind = self.type_name()?;
        let is_dependent = matches!(self.tree[self.tree.last_component(kind)], Node::Parameter(_) | Node::Sequence(_));
        is_dependent.then_some(kind)
    }
}
