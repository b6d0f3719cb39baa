use crate::tests::{folded, patterns};
use crate::*;

const LIBC: &str = "/usr/lib/libc.so.6";

fn rows(query: Query, text: &str, bases: &[&str]) -> Vec<String> {
    let (profile, bases) = (folded(text), Vec::from_iter(bases.iter().map(|base| folded(base))));
    let table = Query { grouping: Grouping::Site, ..query }.run(&[&profile], &Vec::from_iter(&bases)).unwrap();
    let show = |row: &Row| {
        let via = table.site(row).unwrap().site.wrapper.as_ref().map(|via| format!(" via {via}"));
        format!("{}{} {}", table.name(row), via.unwrap_or_default(), row.own)
    };
    table.rows().iter().map(show).collect()
}

fn sites(text: &str) -> Vec<String> {
    rows(Query::default(), text, &[])
}

#[test]
fn runtimes_packages_and_system_libraries_are_not_the_users() {
    let registry = "/home/me/.cargo/registry/src/index";
    for inner in [
        "inflate@/usr/lib/libz.so.1",
        "std::vector<int>::reserve",
        &format!("tokio::spawn#{registry}/tokio-1.0/src/lib.rs"),
        "main._Cfunc_CString",
        "zap.New#/home/me/go/pkg/mod/zap/logger.go",
        "boost::asio::post#/usr/include/boost/asio.hpp",
        "PyArray_New@/srv/venv/lib/site-packages/numpy/core.so",
        "PyList_New@/opt/lib/libpython3.12.so.1.0",
    ] {
        let name = inner.split(['#', '@']).next().unwrap();
        assert_eq!(sites(&format!("main;load;{inner} 5")), [format!("load via {name} 5")]);
    }
    assert_eq!(sites("main;load;decode@/srv/libcodec.so 5"), ["decode 5"]);
}

#[test]
fn a_rust_program_is_the_users_without_debug_data_and_inside_the_registry() {
    assert_eq!(
        sites("std::rt::lang_start;app::main;tokio::run;app::serve;bytes::grow 5"),
        ["app::serve via bytes::grow 5"]
    );
    let source = |package| format!("/home/me/.cargo/registry/src/index/{package}/src/lib.rs");
    let stack = format!("rg::main#{0};rg::search#{0};regex::compile#{1} 5", source("ripgrep-14"), source("regex-1"));
    assert_eq!(sites(&stack), [format!("rg::search {}:0 via regex::compile 5", source("ripgrep-14"))]);
}

#[test]
fn the_executable_is_the_users_without_names_and_wherever_it_is_installed() {
    for path in ["/usr/bin/cached", "/usr/lib/cached/bin/cached"] {
        let stack = format!("cached+0x1@{path};event_base_loop@/usr/lib/libevent.so.7;cached+0x2@{path} 5");
        assert_eq!(sites(&stack), ["cached+0x2 5"]);
    }
    assert_eq!(sites("main@/usr/bin/sqlite3;sqlite3_step@/usr/lib/libsqlite3.so.0 5"), ["sqlite3_step 5"]);
    assert_eq!(sites("main;load;app+0x3 5"), ["app+0x3 5"]);
    let at_exit = format!("app+0x1;__libc_start_main@{LIBC};exit@{LIBC};flush@/usr/lib/liblog.so 5");
    assert_eq!(sites(&at_exit), ["flush 5"]);
}

#[test]
fn in_an_interpreter_the_script_is_the_users() {
    let node = "@/home/me/.nvm/bin/node";
    let inner = format!("alloc#node:buffer@jit;0x77@jit;Allocate{node}");
    let text = format!(
        "main{node};serve#/srv/app.js@jit;{inner} 9
         main{node};serve#/srv/app.js@jit;parse#/srv/node_modules/p/index.js@jit;{inner} 4
         main{node};Init{node};node+0x5{node} 2"
    );
    assert_eq!(sites(&text), ["serve /srv/app.js:0 via alloc 13", "Init 2"]);
}

#[test]
fn a_function_is_a_wrapper_if_its_callers_choose_the_size() {
    let with = |sizes: [u32; 3]| {
        sites(&format!("main;a;grab {}\nmain;b;grab {}\nmain;c;grab {}", sizes[0], sizes[1], sizes[2]))
    };
    assert_eq!(with([300, 200, 100]), ["a via grab 300", "b via grab 200", "c via grab 100"]);
    assert_eq!(with([48, 48, 48]), ["grab 144"]);
}

#[test]
fn a_function_that_does_other_work_is_no_wrapper() {
    let called_thrice = |inner: &str| sites(&format!("main;a;{inner} 3\nmain;b;{inner} 2\nmain;c;{inner} 1"));
    assert_eq!(called_thrice("log;std::vector<int>::push_back"), ["log via std::vector<int>::push_back 6"]);
    assert_eq!(sites("main;a;realloc_table;new_row 8\nmain;b;realloc_table;new_row 8"), ["new_row 16"]);
    assert_eq!(sites("main;grow_realloc 8"), ["grow_realloc 8"]);
}

#[test]
fn all_that_a_wrapper_or_an_allocator_calls_is_passed_over() {
    assert_eq!(sites("main;load;zmalloc;app+0x9 5"), ["load via zmalloc 5"]);
    assert_eq!(sites("main;load;db_malloc;take 5"), ["load via db_malloc 5"]);
    assert_eq!(sites("main;load;operator new;count_bytes 5"), ["load via count_bytes 5"]);
    assert_eq!(sites("main;a;palloc;next_block 8\nmain;b;palloc;big_block 9"), ["b via palloc 9", "a via palloc 8"]);
}

#[test]
fn a_wrapper_in_one_of_two_profiles_is_one_in_both() {
    let base = "main;a;grab 30\nmain;b;grab 20";
    assert_eq!(rows(Query::default(), &format!("{base}\nmain;c;grab 7"), &[base]), ["c via grab 7"]);
}

#[test]
fn functions_that_share_a_name_stay_apart_also_across_builds() {
    let build = |root: &str, size: u32| format!("main;init#/{root}/a/util.c 9\nmain;init#/{root}/b/util.c {size}");
    assert_eq!(sites(&build("new", 5)), ["init /new/a/util.c:0 9", "init /new/b/util.c:0 5"]);
    assert_eq!(rows(Query::default(), &build("new", 5), &[&build("old", 1)]), ["init (b/util.c) 4"]);
    assert_eq!(sites("main;init@/srv/a.so 2\nmain;init@/srv/b.so 1"), ["init (a.so) 2", "init (b.so) 1"]);
}

#[test]
fn callers_tell_sites_apart_unless_they_say_nothing() {
    let text = "main;get;run@/usr/lib/libloop.so;copy 8\nmain;put;0x1@jit;copy 8\nmain;put;0x2@jit;copy 8";
    assert_eq!(rows(Query { callers: 1, ..Query::default() }, text, &[]), ["copy ← put 16", "copy ← get 8"]);
}

#[test]
fn the_user_can_claim_code_and_disown_it() {
    let with =
        |filters| rows(Query { filters, ..Query::default() }, "main;load;util::read;inflate@/usr/lib/libz.so 5", &[]);
    assert_eq!(with(Filters { own: patterns("libz"), ..Filters::default() }), ["inflate 5"]);
    assert_eq!(with(Filters { not_own: patterns("^util::"), ..Filters::default() }), ["load via util::read 5"]);
    let filters = Filters { own: patterns("^xmalloc$"), ..Filters::default() };
    assert_eq!(rows(Query { filters, ..Query::default() }, "main;xmalloc 5", &[]), ["xmalloc 5"]);
}

#[test]
fn a_runtimes_own_blocks_are_apart_unless_they_are_many() {
    let text = format!(
        "main;puts@{LIBC};_IO_file_doallocate@{LIBC} 4096
         main;strdup@{LIBC} 100
         main;dlopen@{LIBC};_dl_init@/usr/lib/ld-linux.so.2;set_up@/srv/plugin.so 30
         main;rename;setenv@{LIBC} 9000000"
    );
    assert_eq!(sites(&text), ["rename via setenv 9000000", "[runtime's own] 4096", "main via strdup 100", "set_up 30"]);
}

#[test]
fn the_loader_of_an_old_glibc_is_known_by_its_name() {
    let text = "main;pthread_create@/lib64/libpthread-2.28.so;allocate_dtv@/lib64/ld-2.28.so 288";
    assert_eq!(sites(text), ["[runtime's own] 288"]);
}

#[test]
fn queries_that_share_their_stacks_name_the_same_sites_as_each_alone() {
    let profile = folded("main;a;get 10\nmain;b;get 200\nmain;c;get 3000\nmain;d;inflate@/usr/lib/libz.so.1 7");
    let cases = [
        (Filters::default(), vec!["c", "b", "a", "d"]),
        (Filters { focus: patterns("^a$"), ..Filters::default() }, vec!["a"]),
        (Filters { prune: patterns("^[bc]$"), ..Filters::default() }, vec!["main", "a", "d"]),
    ];
    for (filters, expected) in cases {
        let scope = Scope::new(&profile, &Selection::default(), &filters).unwrap();
        let query = Query { filters, ..Query::default() };
        let sites = |evaluation: Evaluation<'_>| evaluation.section(query.unit).sites;
        let (together, shared) = scope.evaluate_together(std::slice::from_ref(&query), |_, it| sites(it)).unwrap();
        let alone = sites(scope.evaluate(&query).unwrap());
        assert_eq!(Vec::from_iter(alone.iter().map(|site| &site.function)), expected);
        assert_eq!([&together[0], &sites(shared.evaluate(&query).unwrap())], [&alone; 2]);
    }
}
