//! Profiles in pprof's format, as other profilers than heft and Go write them.

use std::fs;

use heft_pprof::{FrameFilters, Function, Line, Location, Message, Profile, Sample, ValueType};

use crate::support::Folder;

fn intern(profile: &mut Profile, text: &str) -> i64 {
    profile.strings.push(text.into());
    profile.strings.len() as i64 - 1
}

/// `types` are `NAME/UNIT`. A stack has `;` between its frames, and `+` before an inlined function.
fn profile(types: &str, samples: &[(&str, &[i64])]) -> Profile {
    let mut profile = Profile { strings: vec![Vec::new()], ..Profile::default() };
    for (name, unit) in types.split(' ').filter_map(|kind| kind.split_once('/')) {
        let kind = ValueType { name: intern(&mut profile, name), unit: intern(&mut profile, unit) };
        profile.sample_types.push(kind);
    }
    for &(stack, values) in samples {
        let mut location_ids = Vec::new();
        for frame in stack.rsplit(';') {
            let mut lines = Vec::new();
            for name in frame.rsplit('+') {
                let (id, name) = (profile.functions.len() as u64 + 1, intern(&mut profile, name));
                profile.functions.push(Function { id, name, ..Function::default() });
                lines.push(Line { function_id: id, line: 0 });
            }
            let id = profile.locations.len() as u64 + 1;
            profile.locations.push(Location { id, lines, ..Location::default() });
            location_ids.push(id);
        }
        profile.samples.push(Sample { location_ids, values: values.into() });
    }
    profile
}

fn holding(bytes: Vec<u8>) -> Folder {
    let folder = Folder::new();
    fs::write(folder.path("run.heft"), bytes).unwrap();
    folder
}

#[test]
fn the_frames_that_a_profile_asks_to_drop_are_dropped() {
    let filtered = |drop_frames: &str| {
        let stacks: [(&str, &[i64]); 5] = [
            ("main;load;pool_get(int);refill", &[1, 1]),
            ("main;parse+pool_get;refill", &[1, 20]),
            ("main;pool_stats", &[1, 300]),
            ("main;spool_get", &[1, 4000]),
            ("pool_thread;work;pool_get", &[1, 50000]),
        ];
        let mut profile = profile("inuse_objects/count inuse_space/bytes", &stacks);
        let filters = FrameFilters {
            drop_frames: intern(&mut profile, drop_frames),
            keep_frames: intern(&mut profile, "pool_stats"),
        };
        holding([profile.encode_to_vec(), filters.encode_to_vec()].concat()).report("--format folded")
    };
    let report = filtered("pool_.*").stdout;
    let mut stacks = Vec::from_iter(report.lines());
    stacks.sort_unstable();
    let expected =
        ["main;load 1", "main;parse 20", "main;pool_stats 300", "main;spool_get 4000", "pool_thread;work 50000"];
    assert_eq!(stacks, expected);
    assert!(filtered("pool_(").says("drop_frames").stdout.contains("main;parse;pool_get;refill 20\n"));
}

#[test]
fn allocation_profiles_of_java_and_dotnet_are_read() {
    let dotnet = "|lm:Shop |ns:Shop.Orders |ct:Cart |cg: |fn:Add |fg: |sg:(int count)";
    let java = "shop/Cart.add";
    let both_buffers = "alloc_in_new_tlab_objects/count alloc_in_new_tlab_bytes/bytes alloc_outside_tlab_objects/count alloc_outside_tlab_bytes/bytes";
    let cases: [(&str, &[i64], &str, &str); 4] = [
        ("cpu/nanoseconds alloc-samples/count alloc-size/bytes", &[9, 3, 700], dotnet, "Shop.Orders.Cart.Add"),
        (both_buffers, &[2, 500, 1, 200], java, java),
        ("alloc_sample_objects/count alloc_sample_bytes/bytes", &[3, 700], java, java),
        ("allocations/count allocations/bytes", &[3, 700], java, java),
    ];
    for (types, values, written, name) in cases {
        let folder = holding(profile(types, &[(&format!("main;{written}"), values)]).encode_to_vec());
        let figures = ["--blocks", ""].map(|unit| folder.table(&format!("--metric allocated {unit}")).own(name));
        assert_eq!(figures, [3, 700], "{types}");
        let summary = folder.report("");
        assert!(summary.stdout.contains(name), "{}", summary.stdout);
        assert!((summary.stdout + &summary.stderr).contains("does not say at what rate"), "{types}");
        folder.run("heft report run.heft --metric live").fails(2, "no such sample type");
    }
}
