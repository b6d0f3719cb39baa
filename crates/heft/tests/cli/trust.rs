//! A recorder that is root does nothing for a program that the program's user could not, and other users get nothing.

use std::mem::offset_of;

use heft_wire::Header;

use crate::support::{AS_NOBODY, Folder, is_root};

#[test]
fn root_opens_no_file_and_looks_into_no_process_on_a_programs_word() {
    if !is_root() {
        return;
    }
    let folder = Folder::new();
    let (buffers, count) = (size_of::<Header>(), offset_of!(Header, lanes_used));
    folder.run(&format!("gcc -w -DLANES_AT={buffers} -DLANES_USED={count} -o forger $PROGRAMS/forger.c")).succeeds();
    let build = "gcc -x c - -shared -nostdlib -Wl,-Ttext=0x4000,--build-id=0x12345678 -o built.so";
    folder.run(&format!("echo 'int secret_name(void) {{ return 1; }}' | {build} && chmod 777 .")).succeeds();
    let bystander = folder.start("sleep 987654");
    let forger = format!("./forger {} \"$PWD/secret.so\"", bystander.pid());
    let record = "heft record -q --only heap --buffer 1M -o run.heft";
    for command in [format!("SUDO_UID=65534 {record} {forger}"), format!("{record} {AS_NOBODY} {forger}")] {
        for (mode, is_readable) in [("644", true), ("600", false)] {
            // It goes before the reports, which would look for it with root's rights.
            folder.run(&format!("install -m {mode} built.so secret.so && {command} && rm secret.so")).succeeds();
            let table = folder.table("--metric allocated");
            assert_eq!(table.own_or_zero("secret_name"), if is_readable { 2 * 777 } else { 0 }, "{mode}: {command}");
            assert_eq!(
                table.own_or_zero("secret.so+0x4000"),
                if is_readable { 0 } else { 2 * 777 },
                "{mode}: {command}"
            );
            let (processes, label) =
                (folder.table("--metric allocated --by process"), format!("({})", bystander.pid()));
            assert!(!processes.names().iter().any(|name| name.contains(&label)), "{command}");
        }
    }
}

#[test]
fn a_debug_file_that_is_closed_to_the_user_stays_closed() {
    if !is_root() {
        return;
    }
    let folder = Folder::with("service.c");
    let split = "objcopy --only-keep-debug service names && objcopy --strip-all --add-gnu-debuglink=names service";
    folder.run(&format!("{split} && chmod 777 .")).succeeds();
    for (mode, bytes) in [("644", 12345), ("600", 0)] {
        folder.run(&format!("chmod {mode} names; SUDO_UID=65534 heft record -o run.heft ./service")).succeeds();
        // A report looks for the names that are missing, with its own user's rights.
        folder.run("mv names hidden").succeeds();
        assert_eq!(folder.table("--metric live").own_or_zero("keep_state"), bytes);
        folder.run("mv hidden names").succeeds();
    }
}

#[test]
fn other_users_reach_neither_the_memory_nor_the_socket_nor_the_library() {
    if !is_root() {
        return;
    }
    let folder = Folder::with("service.c");
    folder.run("cp \"$(command -v heft)\" . && chmod 777 . && mkdir -m 777 cache").succeeds();
    for user in [AS_NOBODY, "env"] {
        let record = "XDG_CACHE_HOME=\"$PWD/cache\" ./heft record -q --only heap ./service";
        let mut heft = folder.start(&format!("{user} env {record}"));
        let pid = heft.line();
        let environment = std::fs::read_to_string(format!("/proc/{pid}/environ")).unwrap();
        let variable = |name: &str| environment.split('\0').find_map(|entry| entry.strip_prefix(name)).unwrap();
        let (library, address) = (variable("LD_PRELOAD="), variable("HEFT_RECORDER="));
        let [name, token, memory] = address.split(',').collect::<Vec<_>>()[..] else { panic!("{address}") };
        let another = AS_NOBODY.replace("65534", "65533");
        let as_another = |command: String| folder.run(&format!("{another} sh -c '{command}'"));

        as_another(format!("cat /proc/{pid}/environ")).says("Permission denied");
        as_another(format!("head -c1 {memory}")).says("Permission denied");
        as_another(format!("echo >> {library}")).says("Permission denied");
        as_another(format!("ls \"$(dirname {library})\"")).says("Permission denied");
        // Whoever lacks the token is not let in, and whoever has it is a process of the recording.
        folder.run(&format!("install -m 755 {library} libheft.so")).succeeds();
        for (token, mappings) in [("0".repeat(token.len()), "0\n"), (token.into(), "1\n")] {
            let variables = format!("LD_PRELOAD=./libheft.so HEFT_RECORDER={name},{token},{memory}");
            assert_eq!(as_another(format!("{variables} grep -c memfd:heft /proc/self/maps")).stdout, mappings);
        }
        heft.feed("");
        assert_eq!(heft.status(), Some(0));
    }
}
