//! Types, bounds and generics from rustdoc's JSON, written as a client would write them.

use std::collections::HashMap;

use serde_json::Value;

use super::{Crate, list, text, variant};

/// Stands for a type that is public, and that no path leads to.
pub const UNNAMEABLE: &str = "{unnameable}";

/// rustdoc gives the private paths of other crates' items. They are exported from the crate's root, or in the standard
/// library from a top module, or else from one of these.
const PUBLIC_SUBMODULES: [&str; 3] = ["atomic", "fd", "tls"];

#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    pub krate: &'a Crate,
    /// From the definition of each of heft's items to its shortest public path.
    pub public_paths: &'a HashMap<Vec<&'a str>, String>,
    /// What to write for `Self`.
    pub own_type: &'a str,
    /// What to write for a lifetime that was left out.
    pub elided: &'a str,
}

pub fn join(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// Nothing, if there is nothing to enclose.
pub fn enclose(before: &str, content: &str, after: &str) -> String {
    if content.is_empty() { String::new() } else { format!("{before}{content}{after}") }
}

impl<'a> Syntax<'a> {
    pub fn new(krate: &'a Crate, public_paths: &'a HashMap<Vec<&'a str>, String>) -> Self {
        Self { krate, public_paths, own_type: "Self", elided: "'_" }
    }

    pub fn public_path(self, id: &Value) -> String {
        let definition = self.krate.definition(id);
        let [krate, modules @ .., name] = &definition[..] else { return UNNAMEABLE.into() };
        let (root, top_modules) = match *krate {
            "core" | "alloc" | "std" => ("std", 1),
            "serde_core" => ("serde", 0),
            heft if heft.starts_with("heft_") => {
                return self.public_paths.get(&definition).map_or(UNNAMEABLE, String::as_str).into();
            }
            other => (other, 0),
        };
        let is_public = |&(depth, module): &(usize, &&str)| depth < top_modules || PUBLIC_SUBMODULES.contains(module);
        let modules: String =
            modules.iter().enumerate().filter(is_public).map(|(_, module)| format!("{module}::")).collect();
        format!("{root}::{modules}{name}")
    }

    /// A type or a trait, with its arguments and then `bindings`.
    pub fn path(self, path: &Value, bindings: Vec<String>) -> String {
        let (name, (style, arguments)) = (self.public_path(&path["id"]), variant(&path["args"]));
        if name == UNNAMEABLE {
            return name;
        } else if style == "parenthesized" {
            return name + &self.call_types(list(&arguments["inputs"]).iter(), &arguments["output"]);
        }
        let positional = list(&arguments["args"]).iter().map(|argument| match variant(argument) {
            ("lifetime", name) => self.lifetime(name).into(),
            ("const", constant) => text(&constant["expr"]).into(),
            (_, inner) => self.of(inner),
        });
        let named = list(&arguments["constraints"])
            .iter()
            .map(|bound| format!("{} = {}", text(&bound["name"]), self.of(&bound["binding"]["equality"]["type"])));
        name + &enclose("<", &join(positional.chain(named).chain(bindings), ", "), ">")
    }

    /// What follows `fn` or `Fn`, where elision starts afresh.
    fn call_types<'v>(self, inputs: impl Iterator<Item = &'v Value>, output: &Value) -> String {
        let inner = Self { elided: "'_", ..self };
        format!("({}){}", join(inputs.map(|input| inner.of(input)), ", "), inner.returns(output))
    }

    pub fn returns(self, output: &Value) -> String {
        if output.is_null() { String::new() } else { format!(" -> {}", self.of(output)) }
    }

    fn lifetime<'v>(self, name: &'v Value) -> &'v str
    where
        'a: 'v,
    {
        name.as_str().filter(|name| *name != "'_").unwrap_or(self.elided)
    }

    pub fn of(self, of: &Value) -> String {
        let target = |pointer: &Value| match self.of(&pointer["type"]) {
            several if several.contains(" + ") => format!("({several})"),
            one => one,
        };
        match variant(of) {
            ("generic", name) if name == "Self" => self.own_type.into(),
            ("primitive", name) if name == "never" => "!".into(),
            ("generic" | "primitive", name) => text(name).into(),
            ("resolved_path", path) => self.path(path, Vec::new()),
            ("tuple", parts) if list(parts).len() == 1 => format!("({},)", self.of(&parts[0])),
            ("tuple", parts) => format!("({})", join(list(parts).iter().map(|part| self.of(part)), ", ")),
            ("slice", element) => format!("[{}]", self.of(element)),
            ("array", array) => format!("[{}; {}]", self.of(&array["type"]), text(&array["len"])),
            ("borrowed_ref", reference) => {
                let lifetime = enclose("", self.lifetime(&reference["lifetime"]).trim_start_matches("'_"), " ");
                format!("&{lifetime}{}{}", if reference["is_mutable"] == true { "mut " } else { "" }, target(reference))
            }
            ("raw_pointer", pointer) => {
                format!("*{} {}", if pointer["is_mutable"] == true { "mut" } else { "const" }, target(pointer))
            }
            ("function_pointer", pointer) => {
                let inputs = list(&pointer["sig"]["inputs"]).iter().map(|input| &input[1]);
                format!("fn{}", self.call_types(inputs, &pointer["sig"]["output"]))
            }
            ("impl_trait", bounds) => format!("impl {}", self.bounds(bounds)),
            ("dyn_trait", object) => {
                let traits = list(&object["traits"]).iter().map(|bound| self.path(&bound["trait"], Vec::new()));
                format!("dyn {}", join(traits.chain([text(&object["lifetime"]).into()]), " + "))
            }
            _ => panic!("cannot write the type {of}"),
        }
    }

    pub fn bounds(self, bounds: &Value) -> String {
        let bounds = list(bounds).iter().map(|bound| match variant(bound) {
            ("outlives", lifetime) => self.lifetime(lifetime).into(),
            ("use", captured) => {
                format!("use<{}>", join(list(captured).iter().map(|name| text(variant(name).1).into()), ", "))
            }
            (_, bound) if bound["modifier"] == "maybe" => "?Sized".into(),
            (_, bound) => self.path(&bound["trait"], Vec::new()),
        });
        join(bounds, " + ")
    }

    /// The declarations of generic parameters. One that stands for `impl Trait` has none.
    pub fn parameters(self, generics: &Value) -> Vec<String> {
        let declare = |parameter: &Value| {
            let bounds = match variant(&parameter["kind"]) {
                ("lifetime", lifetime) => join(list(&lifetime["outlives"]).iter().map(|it| text(it).into()), " + "),
                ("type", kind) => self.bounds(&kind["bounds"]),
                _ => panic!("cannot declare {parameter}"),
            };
            format!("{}{}", text(&parameter["name"]), enclose(": ", &bounds, ""))
        };
        named_parameters(generics).map(declare).collect()
    }

    pub fn predicates(self, generics: &Value) -> Vec<String> {
        let predicates = list(&generics["where_predicates"]).iter().map(|predicate| match variant(predicate) {
            ("bound_predicate", it) => format!("{}: {}", self.of(&it["type"]), self.bounds(&it["bounds"])),
            _ => panic!("cannot write the predicate {predicate}"),
        });
        predicates.collect()
    }
}

pub fn named_parameters(generics: &Value) -> impl Iterator<Item = &Value> {
    list(&generics["params"]).iter().filter(|parameter| parameter["kind"]["type"]["is_synthetic"] != true)
}
