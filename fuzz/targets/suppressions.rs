//! LeakSanitizer's suppression files, and the names of types, which both come apart at their brackets.
#![no_main]

#[path = "../../crates/heft/src/check/leak_patterns.rs"]
mod leak_patterns;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for line in text.lines() {
        heft_model::type_names::short_type_name(line);
        let name = line.strip_prefix("leak:").unwrap_or_default().trim_start();
        if let Ok(suppression) = leak_patterns::parse_line(line) {
            assert!(name.contains(['^', '$']) || suppression.pattern.is_match(name));
        }
    }
});
