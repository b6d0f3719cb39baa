//! The parts that all answers are made of.

use std::io::{self, Write};

use heft_query::{CallPath, SiteRow};
use serde_json::Value;

pub(super) use crate::sites::site_line;
use crate::sites::source;
use crate::{Style, json, names, units};

const WIDEST_PARAGRAPH: usize = 116;
/// The longest name of a function inside a sentence.
const SHORT_NAME: usize = 48;

/// Words wrapped to the terminal, after `indent` spaces.
pub(super) fn paragraph(text: &str, indent: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let room = style.width.unwrap_or(WIDEST_PARAGRAPH).min(WIDEST_PARAGRAPH).saturating_sub(indent);
    let mut line = String::new();
    for word in text.split(' ') {
        // A figure stays with its unit.
        let may_break = !line.is_empty() && !line.ends_with(|c: char| c.is_ascii_digit());
        if may_break && line.chars().count() + 1 + word.chars().count() > room {
            writeln!(output, "{:indent$}{}", "", std::mem::take(&mut line))?;
        }
        line.extend((!line.is_empty()).then_some(' ').into_iter().chain(word.chars()));
    }
    writeln!(output, "{:indent$}{line}", "")
}

pub(super) fn short_name(function: &str) -> String {
    names::elide(&names::shorten(&names::printable(function), SHORT_NAME), 2 * SHORT_NAME)
}

/// `function (file:line)`, for use in a sentence.
pub(super) fn mention(site: &SiteRow) -> String {
    match source(site) {
        source if source.is_empty() => short_name(&site.function),
        source => format!("{} ({source})", short_name(&site.function)),
    }
}

/// `from caller (file:line) ← its caller`. Only the nearest has its line, which is the one to look at next.
pub(super) fn callers(path: &CallPath) -> Option<String> {
    let (nearest, others) = path.callers.split_first()?;
    let others = others.iter().map(|caller| format!(" ← {}", short_name(&caller.function)));
    Some(format!("from {}{}", mention(nearest), others.collect::<String>()))
}

/// Says how many rows `top` has left out.
pub(super) fn write_rest(count: usize, top: usize, indent: usize, output: &mut impl Write) -> io::Result<()> {
    match count.saturating_sub(top) {
        0 => Ok(()),
        rest => writeln!(output, "{:indent$}… and {} more; --top 0 shows all", "", units::count(rest as i64)),
    }
}

/// A share that is never rounded to all or to nothing.
pub(super) fn share(percent: f64) -> String {
    match percent {
        _ if percent > 0.0 && percent < 0.1 => "under 0.1%".into(),
        _ if percent > 99.9 && percent < 100.0 => "over 99.9%".into(),
        _ if (percent > 0.0 && percent < 1.0) || (percent > 99.0 && percent < 100.0) => format!("{percent:.1}%"),
        _ => format!("{percent:.0}%"),
    }
}

/// A site's own fields, followed by those of the object `figures`.
pub(super) fn site_with(site: &SiteRow, figures: Value) -> Value {
    let mut fields = json::site_fields(site);
    if let (Value::Object(fields), Value::Object(figures)) = (&mut fields, figures) {
        fields.extend(figures);
    }
    fields
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn rounding_hides_nothing() {
        assert_eq!(
            [0.0, 0.01, 0.5, 8.2, 99.5, 99.99, 100.0].map(share).join("|"),
            "0%|under 0.1%|0.5%|8%|99.5%|over 99.9%|100%"
        );
        let times = [10, 100_000, 1_000_000, 7_540_000].map(Duration::from_micros);
        assert_eq!(times.map(units::rough_time), ["10 µs", "100 ms", "1 s", "7.5 s"]);
    }

    #[test]
    fn a_figure_is_not_parted_from_its_unit() {
        let mut output = Vec::new();
        paragraph("it holds 12 MiB in all", 2, Style { width: Some(14), colour: false }, &mut output).unwrap();
        assert_eq!(String::from_utf8(output).unwrap(), "  it holds 12 MiB\n  in all\n");
    }
}
