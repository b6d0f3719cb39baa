//! CSV, for spreadsheets.

use std::io::{self, Write};

use heft_query::{Table, ToCurrent};

pub fn write(table: &impl ToCurrent<Table>, top: usize, output: &mut impl Write) -> io::Result<()> {
    let table = &*table.to_current();
    writeln!(output, "name,self,self_percent,running_percent,total,total_percent")?;
    let mut running = 0_i64;
    for row in table.rows().iter().take(top) {
        running = running.saturating_add(row.own);
        let [own, sum, total] = [row.own, running, row.total].map(|value| table.percent(value));
        writeln!(output, "{},{},{own:.2},{sum:.2},{},{total:.2}", cell(&table.name(row)), row.own, row.total)?;
    }
    Ok(())
}

/// An apostrophe keeps a spreadsheet from running a name as a formula.
pub fn cell(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let text = format!("{}{text}", if is_formula { "'" } else { "" });
    if text.contains([',', ';', '"', '\n', '\r', '\t']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_text() {
        assert_eq!(
            ["main", "f<a, \"b\">", "=1+1", "-x,y"].map(super::cell),
            ["main", "\"f<a, \"\"b\"\">\"", "'=1+1", "\"'-x,y\""]
        );
    }
}
