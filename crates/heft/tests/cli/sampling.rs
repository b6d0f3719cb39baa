//! Sampled estimates.

use crate::support::{Folder, has};

const PERIOD: f64 = 65536.0;
const SEEDS: usize = 40;

/// The true sum of some blocks, and the variance of one estimate of it. Each pair is a count and a size.
fn truth(blocks: &[(f64, f64)]) -> (f64, f64) {
    let variance = |&(count, size): &(f64, f64)| count * size * size / (size / PERIOD).exp_m1();
    (blocks.iter().map(|(count, size)| count * size).sum(), blocks.iter().map(variance).sum())
}

#[track_caller]
fn assert_centred(name: &str, estimates: &[i64], blocks: &[(f64, f64)]) {
    let (truth, variance) = truth(blocks);
    let mean = estimates.iter().sum::<i64>() as f64 / estimates.len() as f64;
    let error = (variance / estimates.len() as f64).sqrt();
    assert!((mean - truth).abs() <= 4.0 * error + 1.0, "{name}: {mean} for {truth}, with a standard error of {error}");
}

#[test]
fn estimates_centre_on_the_truth() {
    let folder = Folder::with("sizes.c");
    let runs: Vec<_> = (0..SEEDS)
        .map(|seed| {
            folder.record(&format!("-q --sample=64K --seed {seed} ./sizes"));
            ["--metric allocated", "--metric allocated --blocks", "--metric live"].map(|options| folder.table(options))
        })
        .collect();
    let estimates = |table: usize, name: &str| runs.iter().map(|run| run[table].own(name)).collect::<Vec<_>>();
    let tiny = [(1_048_576.0, 64.0)];
    assert_centred("tiny", &estimates(0, "tiny"), &tiny);
    assert_centred("tiny blocks", &estimates(1, "tiny").iter().map(|count| count * 64).collect::<Vec<_>>(), &tiny);
    assert_centred("near", &estimates(0, "near"), &[(1024.0, 65536.0)]);
    assert_centred("huge", &estimates(0, "huge"), &[(16.0, 4_194_304.0)]);
    assert_centred("mixed", &estimates(0, "mixed"), &[(524_032.0, 64.0), (256.0, 131_136.0)]);
    assert_centred("resized", &estimates(2, "resized"), &[(1024.0, 16384.0)]);
    assert!(estimates(0, "tiny").windows(2).filter(|pair| pair[0] != pair[1]).count() > SEEDS / 2, "seeds differ");
    assert!(
        runs.iter().all(|run| run[2].sum() == run[2].own("resized") && run[2].0["sampled"] == true),
        "frees cancel"
    );
}

#[test]
fn a_calloc_and_a_realloc_that_call_malloc_are_counted_once() {
    let folder = Folder::new();
    let allocator = "void *__libc_malloc(long), *malloc(long), free(void *);
        void *malloc(long size) { return __libc_malloc(size); }
        void *calloc(long count, long size) { return __builtin_memset(malloc(count * size), 0, count * size); }
        void *realloc(void *old, long size) { free(old); return malloc(size); }";
    let program = "void *calloc(long, long), *realloc(void *, long), free(void *), *kept;
        void zeroed() { kept = calloc(8, 8); }
        void resized() { kept = realloc(kept, 128); }
        int main() { for (int i = 0; i < 1 << 21; i++) zeroed(), resized(), free(kept); }";
    let build = "gcc -w -fno-builtin -x c -";
    folder.run(&format!("echo '{allocator}' | {build} -shared -fPIC -o libsimple.so")).succeeds();
    folder.run(&format!("echo '{program}' | {build} -o app -L. -lsimple -Wl,-rpath,$PWD")).succeeds();
    folder.record("--only heap --sample=64K --seed 1 ./app");
    for (name, size) in [("zeroed", 64.0), ("resized", 128.0)] {
        assert_centred(name, &[folder.table("--metric allocated").total(name)], &[(2_097_152.0, size)]);
        assert_eq!(folder.table("--metric live").total_or_zero(name), 0);
    }
}

#[test]
fn an_allocators_own_operator_new_is_counted_once() {
    if !has("g++ libjemalloc.so") {
        return;
    }
    let folder = Folder::new();
    let source = "void *volatile kept; struct alignas(64) Wide { char bytes[64]; };
        void plain() { delete[] (char *)(kept = new char[64]); }
        void aligned() { delete (Wide *)(kept = new Wide); }
        int main() { for (int i = 0; i < 1 << 22; i++) plain(), aligned(); }";
    folder.run(&format!("echo '{source}' | g++ -std=c++17 -x c++ - -o app -ljemalloc")).succeeds();
    folder.record("--sample=64K --seed 1 ./app");
    for name in ["plain", "aligned"] {
        assert_centred(name, &[folder.table("--metric allocated").own(name)], &[(4_194_304.0, 64.0)]);
        assert_eq!(folder.table("--metric live").own_or_zero(name), 0);
    }
}

#[test]
fn reports_say_that_they_are_estimates_and_when_they_rest_on_little() {
    let folder = Folder::with("sizes.c");
    folder.record("--sample ./sizes").says("sampled every 512.0 KiB");
    assert!(folder.report("--metric live").says("few samples").stdout.contains("estimated"));
    assert!(!folder.report("--metric allocated --format csv").says("estimates").stderr.contains("few samples"));
}
