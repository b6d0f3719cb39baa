//! Writes the types of the JSON that the web app shows as TypeScript, and fails if the committed file is stale.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

use crate::analysis::fields::{CallPath, Churn, Growth, Ledger, Pages};
use crate::json::{SiteFields, TableFields};

const UPDATE: &str = "UPDATE_REFERENCE=1 cargo test --lib typescript";
const FILE: &str = "web/src/api/report.ts";

/// By name in TypeScript.
#[derive(Default)]
struct Declarations(BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // JSON's numbers are parsed as `number`, however large.
        let config = Config::new().with_large_int("number");
        // Numbers, lists and the like need no declaration.
        if T::output_path().is_some() {
            self.0
                .insert(T::ident(&config), format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config)));
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

#[test]
fn the_committed_types_are_current() {
    let mut declarations = Declarations::default();
    declarations.visit::<(Ledger, Growth, Churn, TableFields<'static>)>();
    // They are flattened into several types, and the page has code for what those share.
    declarations.visit::<(CallPath, Pages, SiteFields)>();
    let text =
        format!("// Written from crates/report/src by: {UPDATE}\n{}", String::from_iter(declarations.0.into_values()));
    let text: String = text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(FILE);
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&path, &text).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == text, "{FILE} is stale; run `{UPDATE}`");
}
