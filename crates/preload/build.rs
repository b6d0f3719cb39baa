//! Builds this same package three times more, as the kinds of `libheft.so`, so that the first build can carry them as bytes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Set for an inner build, to `injected`, `attached` or `standalone`. It switches the exported symbols on.
const MARKER: &str = "HEFT_BUILD_SHARED_OBJECT";

/// The library is optimised whatever the outer profile: it runs on the program's stack, however small.
const PROFILE: [&str; 7] = [
    "opt-level=3",
    "panic='abort'",
    "lto='fat'",
    "codegen-units=1",
    "debug=false",
    "strip='debuginfo'",
    "incremental=false",
];

fn main() {
    println!("cargo::rustc-check-cfg=cfg(shared_object, injected, attached, standalone, loads_under_musl)");
    println!("cargo::rerun-if-env-changed={MARKER}");
    println!("cargo::rerun-if-changed=src");
    if let Ok(kind) = env::var(MARKER) {
        println!("cargo::rustc-cfg=shared_object\ncargo::rustc-cfg={kind}");
        if kind == "injected" {
            // Every descendant of the command inherits it, whichever C library it uses.
            println!("cargo::rustc-cfg=loads_under_musl");
        }
    } else {
        // Under the same name, the injected library would stand in for the one that a program is linked to.
        build_shared_object("injected", "libheft-record.so");
        if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|cpu| cpu == "x86_64") {
            build_shared_object("attached", "libheft-record.so");
        }
        build_shared_object("standalone", "libheft.so");
    }
}

fn build_shared_object(kind: &str, soname: &str) {
    let variable = |name: &str| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    let (target, directory) = (variable("TARGET"), PathBuf::from(variable("OUT_DIR")).join("inner"));
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--release", "--target", &target]);
    if Path::new("Cargo.toml.orig").exists() {
        cargo.arg("--manifest-path").arg(copy_package(&directory.join("source")).expect("the package can be copied"));
    }
    for setting in PROFILE {
        cargo.arg(format!("--config=profile.release.{setting}"));
    }
    cargo.args([
        "--",
        "-Cforce-unwind-tables=yes",
        &format!("-Clink-arg=-Wl,-z,defs,-z,now,-z,nodelete,-soname,{soname}"),
    ]);
    if kind == "attached" {
        // Its code is mapped straight from the file. Only root can read that file's unwind tables back, so the stacks
        // of faults need frame pointers.
        cargo.args(["-Clink-arg=-Wl,-z,separate-code", "-Cforce-frame-pointers=yes"]);
    }
    cargo.env(MARKER, kind).env("CARGO_TARGET_DIR", &directory).env("CARGO_BUILD_BUILD_DIR", &directory);
    // Lints and instrumentation belong to the outer build.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env("CARGO_ENCODED_RUSTFLAGS", "");
    let output = cargo.output().expect("cargo runs");
    assert!(output.status.success(), "building libheft.so failed:\n{}", String::from_utf8_lossy(&output.stderr));

    let built = directory.join(target).join("release/libheft_preload");
    let kept = directory.join(kind).with_extension("so");
    fs::copy(built.with_extension("so"), &kept).expect("cargo built the library");
    println!("cargo::rustc-env=HEFT_{}_LIBRARY={}", kind.to_uppercase(), kept.display());
    // Cargo's list of the sources that went in, those of sibling crates too.
    let sources = fs::read_to_string(built.with_extension("d")).expect("cargo lists the sources");
    for source in sources.replace("\\ ", "\0").split_whitespace().filter(|word| word.ends_with(".rs")) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
}

/// A packaged crate is built from a copy, which uses the siblings that are unpacked beside it. Those may be in no
/// registry that the inner cargo knows of, as while `cargo package` verifies them. Returns the copy's manifest.
fn copy_package(copy: &Path) -> io::Result<PathBuf> {
    let (original, mut manifest) = (env::current_dir()?, fs::read_to_string("Cargo.toml")?);
    manifest += "\n[workspace]\n[patch.crates-io]\n";
    fs::create_dir_all(copy)?;
    let link = |target: PathBuf, name: &str| {
        _ = fs::remove_file(copy.join(name));
        std::os::unix::fs::symlink(target, copy.join(name))
    };
    for name in ["heft-python", "heft-unwind", "heft-wire"] {
        let sibling = original.with_file_name(format!("{name}-{}", env!("CARGO_PKG_VERSION")));
        if sibling.exists() {
            manifest += &format!("{name} = {{ path = {sibling:?} }}\n");
        }
    }
    for name in ["build.rs", "include", "src"] {
        link(original.join(name), name)?;
    }
    fs::write(copy.join("Cargo.lock"), fs::read("Cargo.lock")?)?;
    fs::write(copy.join("Cargo.toml"), manifest)?;
    Ok(copy.join("Cargo.toml"))
}
