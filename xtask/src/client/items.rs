//! For each kind of item, the code that relies on all that a client may rely on, and on no more.
//!
//! So a function is called, and never compared with a pointer type: its parameter may become generic.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::syntax::{Syntax, UNNAMEABLE, enclose, join, named_parameters};
use super::{list, text, variant};

/// Unstable traits, and `Drop`, which no client needs as a bound.
const IGNORED_TRAITS: [&str; 4] = ["Freeze", "UnsafeUnpin", "StructuralPartialEq", "Drop"];

/// The generics of one of the client's functions.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Generics {
    parameters: Vec<String>,
    predicates: Vec<String>,
}

impl Generics {
    fn with(mut self, syntax: Syntax<'_>, generics: &Value) -> Self {
        self.parameters.extend(syntax.parameters(generics));
        self.parameters.sort_by_key(|parameter| !parameter.starts_with('\''));
        self.predicates.extend(syntax.predicates(generics));
        self
    }

    /// `signature` has the parameters in their brackets, and what is returned.
    fn function(&self, name: &str, signature: &str, body: &str) -> String {
        let parameters = enclose("<", &self.parameters.join(", "), ">");
        let predicates = enclose(" where ", &self.predicates.join(", "), "");
        format!("fn {name}{parameters}{signature}{predicates} {{ {body} }}")
    }
}

/// The public fields of a struct or a variant.
struct Fields {
    names_and_types: Vec<(String, String)>,
    has_private: bool,
    /// What follows the name in a pattern, which is a literal too if no field is private.
    pattern: String,
}

impl Fields {
    fn of(syntax: Syntax<'_>, kind: &Value) -> Self {
        let (style, content) = variant(kind);
        let ids = list(content.get("fields").unwrap_or(content));
        let (mut names_and_types, mut places) = (Vec::new(), Vec::new());
        for id in ids {
            let field = syntax.krate.item(id);
            let name = format!("{}{}", if style == "tuple" { "_" } else { "" }, text(&field["name"]));
            places.push(name.clone());
            if !id.is_null() {
                names_and_types.push((name, syntax.of(&field["inner"]["struct_field"])));
            }
        }
        let has_private = content["has_stripped_fields"] == true || ids.iter().any(Value::is_null);
        let pattern = match style {
            _ if content.is_null() => String::new(),
            "tuple" if !has_private => format!("({})", places.join(", ")),
            "tuple" => {
                let public = names_and_types.iter().map(|(name, _)| format!("{}: {name}, ", &name[1..]));
                format!(" {{ {}.. }}", public.collect::<String>())
            }
            _ => format!(" {{ {} }}", join(places.into_iter().chain(has_private.then(|| "..".into())), ", ")),
        };
        Self { names_and_types, has_private, pattern }
    }

    fn arm(&self, path: &str) -> String {
        let checks = self.names_and_types.iter().map(|(name, of)| format!(" let _: Exactly<{of}> = type_of({name});"));
        format!("{path}{} => {{{} }}", self.pattern, checks.collect::<String>().replace(UNNAMEABLE, "_"))
    }
}

struct Client<'a> {
    syntax: Syntax<'a>,
    lines: Vec<String>,
}

/// The name of the client's function for a path, by which a compiler's error says what broke.
fn label(path: &str) -> String {
    path.split_once("::").map_or(path, |(_, rest)| rest).replace("::", "_")
}

pub fn use_all(syntax: Syntax<'_>) -> Vec<String> {
    let (mut client, mut seen) =
        (Client { syntax, lines: vec!["use crate::{Exactly, any, type_of};".into()] }, HashSet::new());
    for (path, id) in syntax.krate.exports().into_iter().filter(|(path, _)| seen.insert(path.clone())) {
        client.lines.push(format!("\nuse {path} as _;"));
        client.item(&path, id);
    }
    let comment_out = |line: String| if line.contains(UNNAMEABLE) { format!("// {line}") } else { line };
    client.lines.into_iter().map(comment_out).collect()
}

impl Client<'_> {
    fn item(&mut self, path: &str, id: &Value) {
        let (syntax, name) = (self.syntax, label(path));
        let item = syntax.krate.item(id);
        let (kind, content) = variant(&item["inner"]);
        let generics = Generics::default().with(syntax, &content["generics"]);
        let arguments = named_parameters(&content["generics"]).map(|parameter| text(&parameter["name"]).into());
        let arguments = enclose("<", &join(arguments, ", "), ">");
        let (own_type, shortest) = (format!("{path}{arguments}"), syntax.public_path(id));
        let same_as = |other: &str| generics.function(&name, &format!("(it: {own_type}) -> {other}"), "it");
        match kind {
            "function" => self.call(syntax, &Generics::default(), path, path, content),
            "constant" => self.lines.push(format!("const _: {} = {path};", syntax.of(&content["type"]))),
            "static" => self.lines.push(format!("static {name}: &{} = &{path};", syntax.of(&content["type"]))),
            "type_alias" => self.lines.push(same_as(&syntax.of(&content["type"]))),
            "struct" | "enum" if shortest != path => self.lines.push(same_as(&(shortest + &arguments))),
            "struct" | "enum" => {
                self.shape(Syntax { own_type: &own_type, ..syntax }, &generics, path, item);
                self.impls(path, &content["impls"]);
            }
            "trait" => self.a_trait(path, content),
            // It is another crate's.
            "" => match text(&syntax.krate.0["paths"][id.to_string()]["kind"]) {
                "struct" | "enum" => self.lines.push(same_as(&shortest)),
                "constant" => self.lines.push(format!("const _: () = assert!({path} == {shortest});")),
                _ => {}
            },
            _ => panic!("cannot use the {kind} {path}"),
        }
    }

    /// Matches a struct or an enum, and builds it, as far as a client can.
    fn shape(&mut self, syntax: Syntax<'_>, generics: &Generics, path: &str, item: &Value) {
        let is_open = |item: &Value| list(&item["attrs"]).iter().any(|attribute| attribute == "non_exhaustive");
        let (kind, content) = variant(&item["inner"]);
        let variants: Vec<_> = list(&content["variants"]).iter().map(|id| syntax.krate.item(id)).collect();
        let of_variants = variants.iter().map(|&it| (format!("{path}::{}", text(&it["name"])), it));
        let mut arms = Vec::new();
        for (path, item) in of_variants.chain((kind == "struct").then(|| (path.into(), item))) {
            let mut fields = Fields::of(syntax, &variant(&item["inner"]).1["kind"]);
            if is_open(item) {
                let public = fields.names_and_types.iter().map(|(name, _)| format!("{name}, "));
                fields.pattern = format!(" {{ {}.. }}", public.collect::<String>());
            } else if !fields.has_private {
                let values = fields.names_and_types.iter().map(|(name, of)| format!("let {name}: {of} = any(); "));
                let body = format!("{}{path}{}", values.collect::<String>().replace(UNNAMEABLE, "_"), fields.pattern);
                let signature = format!("() -> {}", syntax.own_type);
                self.lines.push(generics.function(&(label(&path) + "_literal"), &signature, &body));
            }
            if !fields.has_private || !fields.names_and_types.is_empty() {
                arms.push(fields.arm(&path));
            }
        }
        if kind == "enum" && (is_open(item) || content["has_stripped_variants"] == true) {
            arms.push("_ => {}".into());
        } else if variants.iter().all(|it| it["inner"]["variant"]["kind"] == "plain") {
            self.discriminants(path, &variants);
        }
        if !arms.is_empty() {
            let (signature, body) =
                (format!("(it: &{})", syntax.own_type), format!("match it {{ {} }}", arms.join(" ")));
            self.lines.push(generics.function(&(label(path) + "_pattern"), &signature, &body));
        }
    }

    fn discriminants(&mut self, path: &str, variants: &[&Value]) {
        let mut value: i128 = -1;
        for it in variants {
            value = text(&it["inner"]["variant"]["discriminant"]["value"]).parse().unwrap_or(value + 1);
            self.lines.push(format!("const _: () = assert!({path}::{} as i128 == {value});", text(&it["name"])));
        }
    }

    fn impls(&mut self, path: &str, ids: &Value) {
        let krate = self.syntax.krate;
        let mut traits: BTreeMap<(Generics, String), Vec<String>> = BTreeMap::new();
        for block in list(ids).iter().map(|id| &krate.item(id)["inner"]["impl"]) {
            let name = krate.definition(&block["trait"]["id"]).pop().unwrap_or_default();
            if !block["blanket_impl"].is_null() || block["is_negative"] == true || IGNORED_TRAITS.contains(&name) {
                continue;
            }
            let own_type = self.syntax.of(&block["for"]);
            let syntax = Syntax { own_type: &own_type, ..self.syntax };
            let (generics, mut bindings) = (Generics::default().with(syntax, &block["generics"]), Vec::new());
            for member in list(&block["items"]).iter().map(|id| krate.item(id)) {
                let name = text(&member["name"]);
                let (member_path, callee) = (format!("{path}::{name}"), format!("<{own_type}>::{name}"));
                match (variant(&member["inner"]), block["trait"].is_null()) {
                    (("function", function), true) => self.call(syntax, &generics, &member_path, &callee, function),
                    (("assoc_const", constant), true) => {
                        let signature =
                            format!("() -> {}", Syntax { elided: "'static", ..syntax }.of(&constant["type"]));
                        self.lines
                            .push(format!("const {}", generics.function(&label(&member_path), &signature, &callee)));
                    }
                    (("assoc_type", alias), _) => bindings.push(format!("{name} = {}", syntax.of(&alias["type"]))),
                    _ => {}
                }
            }
            if !block["trait"].is_null() {
                let bound = syntax.path(&block["trait"], bindings);
                if !bound.contains(UNNAMEABLE) {
                    traits.entry((generics, own_type)).or_default().push(bound);
                }
            }
        }
        for (number, ((generics, own_type), bounds)) in traits.into_iter().enumerate() {
            let signature = format!("(it: {own_type}) -> impl {}", bounds.join(" + "));
            self.lines.push(generics.function(&format!("{}_traits_{number}", label(path)), &signature, "it"));
        }
    }

    /// A function with the same signature, which calls `callee`.
    fn call(&mut self, syntax: Syntax<'_>, outer: &Generics, path: &str, callee: &str, function: &Value) {
        let (inputs, mut generics) = (list(&function["sig"]["inputs"]), outer.clone());
        // Here `self` is an ordinary parameter, so the lifetime that it lends to the result needs a name.
        let receiver = inputs.first().filter(|input| input[0] == "self");
        let is_lent =
            receiver.and_then(|input| input[1].get("borrowed_ref")).is_some_and(|it| it["lifetime"].is_null());
        let lending = if is_lent { Syntax { elided: "'this", ..syntax } } else { syntax };
        generics.parameters.extend(is_lent.then(|| "'this".into()));
        let generics = generics.with(syntax, &function["generics"]);

        let parameters = inputs.iter().enumerate().map(|(place, input)| {
            format!("_{place}: {}", if input[0] == "self" { lending } else { syntax }.of(&input[1]))
        });
        let signature = format!("({}){}", join(parameters, ", "), lending.returns(&function["sig"]["output"]));
        let types = named_parameters(&function["generics"]).map(|it| text(&it["name"]).to_owned());
        let types = enclose("::<", &join(types.filter(|name| !name.starts_with('\'')), ", "), ">");
        let mut body = format!("{callee}{types}({})", join((0..inputs.len()).map(|place| format!("_{place}")), ", "));
        if function["header"]["is_unsafe"] == true {
            body = format!("unsafe {{ {body} }}");
        }
        let constness = if function["header"]["is_const"] == true { "const " } else { "" };
        self.lines.push(format!("{constness}{}", generics.function(&label(path), &signature, &body)));
    }

    /// Calls each method, and implements the trait twice: with its required methods, and with all.
    fn a_trait(&mut self, path: &str, content: &Value) {
        let (syntax, name) = (self.syntax, label(path));
        let methods: Vec<_> = list(&content["items"]).iter().map(|id| syntax.krate.item(id)).collect();
        let implementor = Generics { parameters: vec![format!("Own: {path}")], predicates: Vec::new() };
        for method in &methods {
            let (name, function) = (text(&method["name"]), &method["inner"]["function"]);
            let syntax = Syntax { own_type: "Own", ..syntax };
            self.call(syntax, &implementor, &format!("{path}::{name}"), &format!("<Own as {path}>::{name}"), function);
        }
        if !list(&content["bounds"]).is_empty() {
            self.lines
                .push(format!("fn {name}(it: impl {path}) -> impl {} {{ it }}", syntax.bounds(&content["bounds"])));
        }
        if content["is_dyn_compatible"] == true {
            self.lines.push(format!("fn {name}_object(it: &dyn {path}) {{}}"));
        }
        for (extent, overrides) in [("required", false), ("all", true)] {
            self.lines.push(format!("#[derive(Clone, Copy, Debug)] struct {name}_{extent};"));
            self.lines.push(format!("impl {path} for {name}_{extent} {{"));
            for method in methods.iter().filter(|it| overrides || it["inner"]["function"]["has_body"] == false) {
                let (function, name) = (&method["inner"]["function"], text(&method["name"]));
                let inputs = list(&function["sig"]["inputs"]).iter();
                let inputs = inputs.map(|input| format!("{}: {}", text(&input[0]), syntax.of(&input[1])));
                let signature = format!("({}){}", join(inputs, ", "), syntax.returns(&function["sig"]["output"]));
                let generics = Generics::default().with(syntax, &function["generics"]);
                let safety = if function["header"]["is_unsafe"] == true { "unsafe " } else { "" };
                self.lines.push(format!("    {safety}{}", generics.function(name, &signature, "unreachable!()")));
            }
            self.lines.push("}".into());
        }
    }
}
