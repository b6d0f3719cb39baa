//! `heft report --source`.

use serde_json::{Value, json};

use crate::support::Folder;

fn recorded() -> Folder {
    let folder = Folder::new();
    folder
        .run("cp \"$PROGRAMS/symbols/lines.c\" . && touch -d yesterday lines.c && gcc -O2 -g -o lines lines.c")
        .succeeds();
    folder.record("--only heap ./lines");
    folder
}

fn nest(folder: &Folder, options: &str) -> Value {
    folder.table(&format!("--source ^nest$ {options}")).0["functions"][0].take()
}

fn figures(function: &Value) -> Value {
    let lines = function["lines"].as_array().unwrap().iter().filter(|line| line["total"] != 0);
    lines.map(|line| json!([line["line"], line["self"], line["total"]])).collect()
}

#[test]
fn lines_have_their_figures_and_recursion_counts_once() {
    let folder = recorded();
    let function = nest(&folder, "");
    assert_eq!(figures(&function), json!([[8, 300, 300], [9, 0, 200]]));
    assert_eq!(json!([function["self"], function["total"], function["problem"]]), json!([300, 300, null]));
    assert_eq!(figures(&nest(&folder, "--blocks")), json!([[8, 3, 3], [9, 0, 2]]));

    let text = folder.report("--source '^(main|nest)$'").stdout;
    let rows: Vec<String> = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in ["50 B 350 B all", ". 300 B 14 nest(3);", "50 B 50 B 15 kept = malloc(50);", ". . 16 return 0;"] {
        assert!(rows.contains(&row.into()), "no {row:?} in:\n{text}");
    }
    folder.run("heft report run.heft --source nothing").fails(2, "no function that matches `nothing`");
    folder.run("heft report run.heft --source nest --format csv").fails(2, "text or json");
}

#[test]
fn a_source_that_has_changed_or_gone_is_called_so() {
    let folder = recorded();
    folder.run("mkdir moved && cp -p lines.c moved").succeeds();
    for (change, problem) in [
        ("touch -d tomorrow lines.c", "newer than the recording"),
        ("echo > lines.c", "shorter"),
        ("cp lines lines.c", "not text"),
        ("rm lines.c && mkfifo lines.c", "not a regular file"),
        ("rm lines.c", "missing"),
    ] {
        folder.run(change).succeeds();
        let function = nest(&folder, "");
        assert!(function["problem"].as_str().unwrap().contains(problem), "{change}: {function}");
        assert_eq!(figures(&function), json!([[8, 300, 300], [9, 0, 200]]));
    }
    let function = nest(&folder, "--source-dir moved");
    assert_eq!(json!([function["path"], function["problem"]]), json!(["moved/lines.c", null]));
}
