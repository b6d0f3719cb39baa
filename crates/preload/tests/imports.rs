//! The shape of the package: no modules import each other in a circle, and nothing imports one of the three libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const LIBRARIES: [&str; 3] = ["injected", "attached", "standalone"];

/// A module's path from the root of the crate.
type Module = Vec<String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

/// Adds each file under `folder`, without its comments and its unit tests.
fn read_modules(folder: &Path, parent: &Module, modules: &mut BTreeMap<Module, String>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module =
            if name == "mod" || name == "lib" { parent.clone() } else { [parent.clone(), vec![name]].concat() };
        if path.is_dir() {
            read_modules(&path, &module, modules);
        } else {
            let text = std::fs::read_to_string(path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            modules.insert(module, lines.map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n"));
        }
    }
}

/// Every path in some source, with the braces of `use` multiplied out.
fn paths_in(source: &str) -> Vec<Vec<&str>> {
    let (mut paths, mut path, mut rest) = (Vec::new(), Vec::new(), source);
    // For each open brace, the path that came before it.
    let mut prefixes: Vec<Vec<&str>> = vec![Vec::new()];
    while let Some(next) = rest.chars().next() {
        let word = rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap();
        if word.is_empty() {
            match next {
                '{' => prefixes.push(path),
                '}' => _ = prefixes.pop(),
                _ => {}
            }
            path = prefixes.last().unwrap().clone();
            rest = &rest[next.len_utf8()..];
        } else {
            path.push(word);
            rest = &rest[word.len()..];
            paths.push(path.clone());
            match rest.strip_prefix("::") {
                Some(after) => rest = after,
                None => path = prefixes.last().unwrap().clone(),
            }
        }
    }
    // Only whole paths count: `crate::a::b` does not import `a`.
    let is_whole = |index: &usize| paths.get(index + 1).is_none_or(|next| next[..next.len() - 1] != paths[*index]);
    (0..paths.len()).filter(is_whole).map(|index| paths[index].clone()).collect()
}

/// The modules that each module names.
fn import_graph(modules: &BTreeMap<Module, String>) -> Graph {
    let resolve = |from: &Module, path: Vec<&str>| {
        let mut target = from.clone();
        for (index, &name) in path.iter().enumerate() {
            match name {
                "crate" => target.clear(),
                "super" => _ = target.pop(),
                "self" => {}
                _ if index == 0 && path.len() == 1 => break,
                _ if modules.contains_key(&[target.clone(), vec![name.into()]].concat()) => target.push(name.into()),
                _ => break,
            }
        }
        // A lone word is a variable, or the visibility in `pub(super)`.
        (path.len() > 1 && target != *from).then_some(target)
    };
    let imports = |module, source| paths_in(source).into_iter().filter_map(|path| resolve(module, path)).collect();
    modules.iter().map(|(module, source)| (module.clone(), imports(module, source))).collect()
}

fn graph_of_package() -> Graph {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new(), &mut modules);
    import_graph(&modules)
}

/// The modules that lie on a cycle, or between two.
fn modules_in_cycles(mut graph: Graph) -> Vec<String> {
    let is_at_an_end = |graph: &Graph, module: &Module| {
        graph[module].iter().all(|import| !graph.contains_key(import))
            || graph.values().all(|imports| !imports.contains(module))
    };
    while let Some(module) = graph.keys().find(|module| is_at_an_end(&graph, module)).cloned() {
        graph.remove(&module);
    }
    graph.keys().map(|module| module.join("::")).collect()
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    assert_eq!(modules_in_cycles(graph_of_package()), [""; 0]);
}

#[test]
fn only_a_librarys_own_modules_import_it() {
    let graph = graph_of_package();
    for library in LIBRARIES {
        assert!(graph[&vec![library.to_owned()]].contains(&vec!["backend".to_owned()]));
        let is_inside = |module: &Module| module.first().is_some_and(|top| top == library);
        for (module, imports) in graph.iter().filter(|(module, _)| !is_inside(module)) {
            assert!(!imports.iter().any(is_inside), "{} imports {library}", module.join("::"));
        }
    }
}

#[test]
fn a_cycle_is_found_however_its_imports_are_written() {
    let modules = [
        ("", "mod a; mod b; mod d;"),
        ("a", "use crate::{d, b::{self, Thing}};"),
        ("b", "mod c; pub use c::Thing;"),
        ("b::c", "pub(super) fn f() { super::super::a::g() }"),
        ("d", ""),
    ];
    let path = |name: &str| name.split_terminator("::").map(String::from).collect();
    let modules = modules.into_iter().map(|(name, source)| (path(name), source.into())).collect();
    assert_eq!(modules_in_cycles(import_graph(&modules)), ["a", "b", "b::c"]);
}
