// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_report::Style as _;
fn Style_literal() -> heft_report::Style { let width: std::option::Option<usize> = any(); let colour: bool = any(); heft_report::Style { width, colour } }
fn Style_pattern(it: &heft_report::Style) { match it { heft_report::Style { width, colour } => { let _: Exactly<std::option::Option<usize>> = type_of(width); let _: Exactly<bool> = type_of(colour); } } }
fn Style_traits_0(it: heft_report::Style) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default { it }

use heft_report::callgrind::write as _;
fn callgrind_write(_0: &heft_profile::query::Table, _1: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::callgrind::write(_0, _1) }

use heft_report::callgrind::write_costs as _;
fn callgrind_write_costs(_0: &[heft_profile::query::Cost<'_>], _1: &str, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::callgrind::write_costs(_0, _1, _2) }

use heft_report::checklist::Item as _;
fn checklist_Item_literal() -> heft_report::checklist::Item { let name: &'static str = any(); let purpose: &'static str = any(); let lack: std::option::Option<std::string::String> = any(); heft_report::checklist::Item { name, purpose, lack } }
fn checklist_Item_pattern(it: &heft_report::checklist::Item) { match it { heft_report::checklist::Item { name, purpose, lack } => { let _: Exactly<&'static str> = type_of(name); let _: Exactly<&'static str> = type_of(purpose); let _: Exactly<std::option::Option<std::string::String>> = type_of(lack); } } }
fn checklist_Item_traits_0(it: heft_report::checklist::Item) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_report::checklist::write as _;
fn checklist_write(_0: &[heft_report::checklist::Item], _1: heft_report::Style, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::checklist::write(_0, _1, _2) }

use heft_report::csv::write as _;
fn csv_write(_0: &heft_profile::query::Table, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::csv::write(_0, _1, _2) }

use heft_report::csv::cell as _;
fn csv_cell(_0: &str) -> std::string::String { heft_report::csv::cell(_0) }

use heft_report::drawing::Drawing as _;
fn drawing_Drawing_new(_0: &heft_profile::query::Graph, _1: std::vec::Vec<std::string::String>, _2: i64, _3: bool, _4: impl std::ops::Fn(i64) -> std::string::String) -> heft_report::drawing::Drawing { <heft_report::drawing::Drawing>::new(_0, _1, _2, _3, _4) }
fn drawing_Drawing_of_table(_0: &heft_profile::query::Table, _1: usize) -> heft_report::drawing::Drawing { <heft_report::drawing::Drawing>::of_table(_0, _1) }
fn drawing_Drawing_traits_0(it: heft_report::drawing::Drawing) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_report::events::write_text as _;
fn events_write_text(_0: &heft_profile::query::SelectedFaults<'_>, _1: usize, _2: heft_report::Style, _3: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::events::write_text(_0, _1, _2, _3) }

use heft_report::events::write_json as _;
fn events_write_json(_0: &heft_profile::query::SelectedFaults<'_>, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::events::write_json(_0, _1, _2) }

use heft_report::events::write_csv as _;
fn events_write_csv(_0: &heft_profile::query::SelectedFaults<'_>, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::events::write_csv(_0, _1, _2) }

use heft_report::flamegraph::write as _;
fn flamegraph_write(_0: &heft_profile::query::Table, _1: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::flamegraph::write(_0, _1) }

use heft_report::folded::write as _;
fn folded_write(_0: &heft_profile::query::Table, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::folded::write(_0, _1, _2) }

use heft_report::graphviz::escape as _;
fn graphviz_escape(_0: &str) -> std::string::String { heft_report::graphviz::escape(_0) }

use heft_report::graphviz::source as _;
fn graphviz_source(_0: &heft_report::drawing::Drawing) -> std::string::String { heft_report::graphviz::source(_0) }

use heft_report::graphviz::render as _;
fn graphviz_render(_0: &str, _1: &str, _2: impl std::ops::FnOnce() -> heft_report::drawing::Drawing) -> std::io::Result<std::vec::Vec<u8>> { heft_report::graphviz::render(_0, _1, _2) }

use heft_report::graphviz::try_dot as _;
fn graphviz_try_dot() -> std::io::Result<()> { heft_report::graphviz::try_dot() }

use heft_report::html::write as _;
fn html_write(_0: &heft_profile::query::export::Overview, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::html::write(_0, _1, _2) }

use heft_report::json::write_source as _;
fn json_write_source(_0: &heft_profile::query::Table, _1: &[heft_report::source::Excerpt<'_>], _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::json::write_source(_0, _1, _2) }

use heft_report::json::write_table as _;
fn json_write_table(_0: &heft_profile::query::Table, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::json::write_table(_0, _1, _2) }

use heft_report::json::write_summary as _;
fn json_write_summary(_0: &heft_profile::query::Summary, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::json::write_summary(_0, _1, _2) }

use heft_report::names::printable as _;
fn names_printable(_0: &str) -> std::borrow::Cow<'_, str> { heft_report::names::printable(_0) }

use heft_report::names::shell_word as _;
fn names_shell_word(_0: &str) -> std::borrow::Cow<'_, str> { heft_report::names::shell_word(_0) }

use heft_report::names::shell_line as _;
fn names_shell_line(_0: &[std::string::String]) -> std::string::String { heft_report::names::shell_line(_0) }

use heft_report::pprof::write as _;
fn pprof_write(_0: &heft_profile::query::export::Samples, _1: heft_profile::query::Metric, _2: heft_profile::query::Unit, _3: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::pprof::write(_0, _1, _2, _3) }

use heft_report::source::Excerpt as _;
fn source_Excerpt_literal<'a>() -> heft_report::source::Excerpt<'a> { let function: &'a str = any(); let file: std::option::Option<&'a str> = any(); let path: std::option::Option<std::string::String> = any(); let own: i64 = any(); let total: i64 = any(); let problem: std::option::Option<std::string::String> = any(); let lines: std::vec::Vec<_> = any(); heft_report::source::Excerpt { function, file, path, own, total, problem, lines } }
fn source_Excerpt_pattern<'a>(it: &heft_report::source::Excerpt<'a>) { match it { heft_report::source::Excerpt { function, file, path, own, total, problem, lines } => { let _: Exactly<&'a str> = type_of(function); let _: Exactly<std::option::Option<&'a str>> = type_of(file); let _: Exactly<std::option::Option<std::string::String>> = type_of(path); let _: Exactly<i64> = type_of(own); let _: Exactly<i64> = type_of(total); let _: Exactly<std::option::Option<std::string::String>> = type_of(problem); let _: Exactly<std::vec::Vec<_>> = type_of(lines); } } }
fn source_Excerpt_of<'a>(_0: &'a heft_profile::query::Listing, _1: impl std::ops::Fn(&std::path::Path) -> std::vec::Vec<std::path::PathBuf>, _2: std::time::Duration) -> heft_report::source::Excerpt<'a> { <heft_report::source::Excerpt<'a>>::of(_0, _1, _2) }
fn source_Excerpt_traits_0<'a>(it: heft_report::source::Excerpt<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + serde::Serialize { it }

use heft_report::source::write_text as _;
fn source_write_text(_0: &heft_profile::query::Table, _1: &[heft_report::source::Excerpt<'_>], _2: usize, _3: heft_report::Style, _4: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::source::write_text(_0, _1, _2, _3, _4) }

use heft_report::statistics::write_text as _;
fn statistics_write_text(_0: &heft_profile::query::Statistics, _1: usize, _2: heft_report::Style, _3: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::statistics::write_text(_0, _1, _2, _3) }

use heft_report::statistics::write_json as _;
fn statistics_write_json(_0: &heft_profile::Profile, _1: &heft_profile::query::Statistics, _2: &heft_profile::query::Quality, _3: usize, _4: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::statistics::write_json(_0, _1, _2, _3, _4) }

use heft_report::statistics::write_csv as _;
fn statistics_write_csv(_0: &heft_profile::query::Statistics, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::statistics::write_csv(_0, _1, _2) }

use heft_report::summary::write as _;
fn summary_write(_0: &heft_profile::query::Summary, _1: usize, _2: heft_report::Style, _3: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::summary::write(_0, _1, _2, _3) }

use heft_report::text::write as _;
fn text_write(_0: &heft_profile::query::Table, _1: usize, _2: heft_report::Style, _3: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::text::write(_0, _1, _2, _3) }

use heft_report::trace::write as _;
fn trace_write(_0: &heft_profile::query::export::Trace<'_>, _1: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::trace::write(_0, _1) }

use heft_report::units::bytes as _;
fn units_bytes(_0: i64) -> std::string::String { heft_report::units::bytes(_0) }

use heft_report::units::count as _;
fn units_count(_0: i64) -> std::string::String { heft_report::units::count(_0) }

use heft_report::units::counted as _;
fn units_counted(_0: i64, _1: &str, _2: &str) -> std::string::String { heft_report::units::counted(_0, _1, _2) }

use heft_report::units::value as _;
fn units_value(_0: i64, _1: heft_profile::query::Unit) -> std::string::String { heft_report::units::value(_0, _1) }

use heft_report::units::nanoseconds as _;
fn units_nanoseconds(_0: i64) -> std::string::String { heft_report::units::nanoseconds(_0) }

use heft_report::units::time as _;
fn units_time(_0: std::time::Duration) -> std::string::String { heft_report::units::time(_0) }

use heft_report::units::parse_bytes as _;
fn units_parse_bytes(_0: &str) -> std::result::Result<u64, std::string::String> { heft_report::units::parse_bytes(_0) }

use heft_report::units::parse_time as _;
fn units_parse_time(_0: &str) -> std::result::Result<std::time::Duration, std::string::String> { heft_report::units::parse_time(_0) }

use heft_report::evidence::check::write_text as _;
fn evidence_check_write_text(_0: &heft_profile::query::evidence::Check, _1: usize, _2: heft_report::Style, _3: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::evidence::check::write_text(_0, _1, _2, _3) }

use heft_report::evidence::check::write_json as _;
fn evidence_check_write_json(_0: &heft_profile::query::evidence::Check, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::evidence::check::write_json(_0, _1, _2) }

use heft_report::evidence::churn::write_text as _;
fn evidence_churn_write_text(_0: &heft_profile::query::evidence::Churn, _1: usize, _2: heft_report::Style, _3: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::evidence::churn::write_text(_0, _1, _2, _3) }

use heft_report::evidence::churn::write_json as _;
fn evidence_churn_write_json(_0: &heft_profile::query::evidence::Churn, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::evidence::churn::write_json(_0, _1, _2) }

use heft_report::evidence::growth::write_text as _;
fn evidence_growth_write_text(_0: &heft_profile::query::evidence::Growth, _1: usize, _2: heft_report::Style, _3: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::evidence::growth::write_text(_0, _1, _2, _3) }

use heft_report::evidence::growth::write_json as _;
fn evidence_growth_write_json(_0: &heft_profile::query::evidence::Growth, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::evidence::growth::write_json(_0, _1, _2) }

use heft_report::evidence::rss::write_text as _;
fn evidence_rss_write_text(_0: &heft_profile::query::evidence::Ledger, _1: usize, _2: heft_report::Style, _3: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::evidence::rss::write_text(_0, _1, _2, _3) }

use heft_report::evidence::rss::write_json as _;
fn evidence_rss_write_json(_0: &heft_profile::query::evidence::Ledger, _1: usize, _2: &mut impl std::io::Write) -> std::io::Result<()> { heft_report::evidence::rss::write_json(_0, _1, _2) }
