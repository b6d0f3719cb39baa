//! Every answer names the same line of the user's code, and none gives a false all-clear.

use serde_json::Value;

use crate::support::*;

fn json(folder: &Folder, arguments: &str) -> Value {
    let finished = folder.run(&format!("heft {arguments} --format json"));
    serde_json::from_str(&finished.stdout).expect(&finished.stderr)
}

/// `function via callee`, for each of a list of sites. `key` is the field that has the function.
fn named(sites: &Value, key: &str) -> Vec<String> {
    let name = |site: &Value| match (site[key].as_str().unwrap(), site["via"].as_str()) {
        (function, Some(via)) => format!("{function} via {via}"),
        (function, None) => function.into(),
    };
    sites.as_array().unwrap().iter().map(name).collect()
}

#[test]
fn the_summary_check_the_ledger_and_the_table_agree_on_the_sites() {
    let folder = Folder::with("blame/shop.c");
    folder.record("-- ./shop");
    let expected = ["load_prices via grab", "load_names via grab", "compare", "new_item via grab"];
    assert_eq!(named(&folder.summary()["end"]["sites"], "name"), expected);
    assert_eq!(named(&json(&folder, "check run.heft --max live=0")["limits"][0]["sites"], "name"), expected);

    let rows = &json(&folder, "report run.heft --by site")["rows"];
    assert_eq!(named(rows, "function"), expected);
    assert!(rows[0]["name"].as_str().unwrap().ends_with("shop.c:16") && rows[0]["self"] == 3_000_000, "{rows}");
    assert_eq!(folder.table("--by function").own("grab"), 5_000_288);

    let ledger = json(&folder, "explain rss run.heft");
    let blocks = ledger["ledger"].as_array().unwrap().iter().find(|entry| entry["name"] == "live").unwrap();
    let sites = named(&blocks["sites"], "name");
    assert!(sites.iter().all(|site| expected.contains(&&**site)) && !sites.is_empty(), "{sites:?}");
}

#[test]
fn callers_tell_sites_apart() {
    let folder = Folder::with("blame/shop.c");
    folder.record("--only heap -- ./shop");
    let rows = json(&folder, "report run.heft --callers 1 --focus new_item")["rows"].clone();
    let rows = rows.as_array().unwrap().iter().map(|row| format!("{} {}", row["callers"][0]["name"], row["self"]));
    assert_eq!(Vec::from_iter(rows), [r#""load_stock" 144"#, r#""load_names" 96"#, r#""load_prices" 48"#]);
    folder.run("heft report run.heft --callers 1 --by line").fails(2, "--callers applies to --by site");
    folder.report("--by site --not-own '^lod_'").succeeds().says("matches --not-own ^lod_");
}

#[test]
fn a_stripped_programs_offsets_are_its_sites_and_the_remedy_is_said_once() {
    let folder = Folder::with("blame/shop.c");
    folder.run("strip shop").succeeds();
    folder.record("--only heap -- ./shop");
    let sites = folder.summary()["end"]["sites"].clone();
    for (site, bytes) in sites.as_array().unwrap().iter().zip([3_000_000, 2_000_000, 1_000_000, 288]) {
        assert!(site["name"].as_str().unwrap().starts_with("shop+0x") && site["bytes"] == bytes, "{sites}");
    }
    assert_eq!(folder.report("").stderr.matches("heft symbolize").count(), 1);
}

#[test]
fn a_clean_program_has_nothing_live_but_the_runtimes_own_blocks() {
    let folder = Folder::with("blame/tidy.cpp");
    let check = |leak: &str| {
        folder.record(&format!("--only heap -- ./tidy {leak} >/dev/null"));
        json(&folder, "check run.heft --max live=0")
    };
    let (clean, summary) = (check("nothing"), folder.summary());
    assert_eq!(clean["outcome"], "within", "{clean}");
    assert!(clean["runtime"]["bytes"].as_i64() > Some(70_000), "{clean}");
    assert_eq!([&summary["end"]["bytes"], &summary["end"]["runtime"]["bytes"]], [&clean["runtime"]["bytes"]; 2]);
    assert_eq!(check("string")["limits"][0]["value"], 5);
    for leak in ["file", "environment"] {
        assert_eq!(check(leak)["limits"][0]["sites"][0]["name"], "main", "{leak}");
    }
}

#[test]
fn memory_that_the_hooks_did_not_see_voids_the_heaps_answers() {
    let folder = Folder::with("blame/unseen.c");
    let unseen = |question: &str| {
        let caveats = json(&folder, question)["caveats"].as_array().unwrap().clone();
        let found = caveats.into_iter().find(|caveat| caveat["id"] == "memory-unseen" && caveat["voids"] == true);
        found.map(|caveat| caveat["figures"]["bytes"].as_u64().unwrap() >> 20)
    };
    for run in ["-- ./unseen pool", "-- ./unseen raw", "--sample=4K -- ./unseen pool", "--only heap -- ./unseen pool"] {
        folder.record(run);
        for question in
            ["report", "report --metric allocated", "explain growth", "explain churn", "check --max peak=1M"]
        {
            assert!(matches!(unseen(&format!("{question} run.heft")), Some(63 | 64)), "{run}: {question}");
        }
        assert!(!folder.run("heft explain growth run.heft").stdout.contains("othing is growing"), "{run}");
        folder.run("heft check run.heft --max peak=10M").fails(2, "that were in RAM");
        folder.run("heft check run.heft --max peak=10M --allow memory-unseen --max rss=1G").succeeds();
    }
    folder.record("-- ./unseen heap");
    assert_eq!(unseen("report run.heft"), None);
    for options in ["", "--only heap"] {
        folder.record(&format!("{options} -- ./unseen picture"));
        folder.run("heft check run.heft --max peak=10M").succeeds().says("the program mapped it for itself");
    }
}

#[test]
fn static_functions_of_one_name_stay_apart_with_and_without_debug_data() {
    let folder = Folder::new();
    let part = |name, size| {
        let source = format!("void *malloc(), *{name}; static void init(void) {{ {name} = malloc({size}); }}");
        format!("echo '{source} void load_{name}(void) {{ init(); }}' >{name}.c")
    };
    let main = "echo 'void load_images(), load_sounds(); int main() { load_images(); load_sounds(); }' >main.c";
    folder.run(&format!("{} && {} && {main}", part("images", 3000), part("sounds", 1000))).succeeds();
    for flags in ["-g", ""] {
        folder.run(&format!("gcc -std=c11 -w {flags} -o media images.c sounds.c main.c")).succeeds();
        folder.record("--only heap -- ./media");
        let sites = json(&folder, "check run.heft --max peak=1")["limits"][0]["sites"].clone();
        let found =
            sites.as_array().unwrap().iter().map(|site| {
                format!("{} {}", site["file"].as_str().unwrap().rsplit('/').next().unwrap(), site["value"])
            });
        assert_eq!(Vec::from_iter(found), ["images.c 3000", "sounds.c 1000"], "{flags}");
    }
}
