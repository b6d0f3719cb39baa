//! Writes the API's types as TypeScript, and fails if the committed file is stale.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use ts_rs::{Config, TS, TypeVisitor};

use super::{events, explain, routes, scope, tree, tree_question};

const UPDATE: &str = "UPDATE_REFERENCE=1 cargo test --lib typescript";
const FILE: &str = "web/src/api/types.ts";

#[derive(TS)]
#[ts(type = "Record<string, never>")]
pub struct NoQuestion;

pub struct Declarations {
    config: Config,
    /// By name in TypeScript.
    types: BTreeMap<String, (TypeId, String)>,
    /// See [`defaulted`].
    defaulted: BTreeMap<TypeId, &'static str>,
    /// The fields of `Questions` and of `Answers`.
    questions: String,
    answers: String,
}

/// ts-rs does not see a `#[serde(default)]` on a whole struct, so such structs are listed. The page may leave out all
/// their fields but those in `needed`, whose defaults are of no use to it.
fn defaulted<T: DeserializeOwned + 'static>(needed: &'static str) -> (TypeId, &'static str) {
    assert!(serde_json::from_str::<T>("{}").is_ok(), "{} has no defaults", std::any::type_name::<T>());
    (TypeId::of::<T>(), needed)
}

impl Declarations {
    fn new() -> Self {
        Self {
            // JSON's numbers are parsed as `number`, however large.
            config: Config::new().with_large_int("number"),
            types: BTreeMap::new(),
            defaulted: BTreeMap::from([
                defaulted::<scope::Scope>(r#""recording""#),
                defaulted::<tree_question::SideQuestion>(r#""scope""#),
                defaulted::<tree_question::TreeQuestion>(r#""measured" | "metric""#),
                defaulted::<tree::TreeViewQuestion>(r#""tree""#),
                defaulted::<events::EventsQuestion>(r#""scope""#),
                defaulted::<explain::ExplainQuestion>(r#""scope""#),
            ]),
            questions: String::new(),
            answers: String::new(),
        }
    }

    pub fn add_route<Question: TS + 'static, Answer: TS + 'static>(&mut self, name: &str) {
        self.visit::<Question>();
        self.visit::<Answer>();
        writeln!(self.questions, "  {name:?}: {};", Question::name(&self.config)).unwrap();
        writeln!(self.answers, "  {name:?}: {};", Answer::name(&self.config)).unwrap();
    }

    fn text(&self) -> String {
        let mut text = format!("// Written from crates/ui/src by: {UPDATE}\n");
        text += "// Times are in nanoseconds, and addresses are hexadecimal text.\n\n";
        text += "import type * as report from \"./report\";\n\n";
        text += "type Needing<Keys extends keyof T, T> = Pick<T, Keys> & Partial<T>;\n\n";
        for (_, declaration) in self.types.values() {
            writeln!(text, "{declaration}\n").unwrap();
        }
        writeln!(text, "export interface Questions {{\n{}}}\n", self.questions).unwrap();
        writeln!(text, "export interface Answers {{\n{}}}", self.answers).unwrap();
        text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        // Numbers, lists and the like need no declaration.
        if T::output_path().is_none() {
            return;
        }
        let (name, id) = (T::ident(&self.config), TypeId::of::<T::WithoutGenerics>());
        if let Some((known, _)) = self.types.get(&name) {
            return assert_eq!(*known, id, "two types are named {name}");
        }
        let declaration = match self.defaulted.get(&id) {
            Some(needed) => format!("type {name} = Needing<{needed}, {}>;", T::inline(&self.config)),
            None => T::decl(&self.config),
        };
        self.types.insert(name, (id, format!("{}export {declaration}", T::docs().unwrap_or_default())));
        T::visit_dependencies(self);
    }
}

#[test]
fn the_committed_types_are_current() {
    let mut declarations = Declarations::new();
    for route in routes() {
        (route.declare)(&mut declarations, route.name);
    }
    // It is flattened into several answers, and the page has code for what they share.
    declarations.visit::<tree::TreeHeading>();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(FILE);
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&path, declarations.text()).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == declarations.text(), "{FILE} is stale; run `{UPDATE}`");
}
