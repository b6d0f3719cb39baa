//! The rows of the tests' tables of awkward programs.

use std::collections::HashMap;
use std::fs;

use anyhow::{Result, ensure};

use crate::shell::workspace;
use crate::vm::results::{Results, total};

pub struct Case {
    directory: &'static str,
    cells: HashMap<String, String>,
}

impl Case {
    /// `directories` are those of the tests' programs that have a `cases.tsv`.
    pub fn read_all(directories: &[&'static str]) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for &directory in directories {
            let path = workspace().join("crates/heft/tests/programs").join(directory).join("cases.tsv");
            let table = fs::read_to_string(path)?;
            let mut rows = table.lines().map(|line| line.split('\t').map(String::from));
            let columns: Vec<_> = rows.next().into_iter().flatten().collect();
            cases.extend(rows.map(|row| Self { directory, cells: columns.iter().cloned().zip(row).collect() }));
        }
        Ok(cases)
    }

    pub fn get(&self, column: &str) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Some cases damage their libraries, so each has its own copy of the programs.
    pub fn build_line(&self) -> String {
        let (copy, directory, build) = (format!("root/cases/{}", self.get("name")), self.directory, self.get("build"));
        format!("mkdir {copy} && cp -rs \"$programs\"/* {copy} && cd {copy}/{directory} && {build}\n")
    }

    pub fn run_line(&self) -> String {
        let [name, variable, options, arguments] = ["name", "variable", "options", "arguments"].map(|it| self.get(it));
        // A process waits at its exit for all that is in the buffer, and an emulated recorder is slow.
        let buffer = if name == "many_threads" || options.contains("--buffer") { "" } else { "--buffer 256K" };
        let record =
            format!("user='env {variable}' record {name} -q --only heap {buffer} {options} ./{name} {arguments}");
        format!("(cd /cases/{name}/{} && {record})\n", self.directory)
    }

    pub fn check(&self, results: &Results<'_>) -> Result<()> {
        let (name, status) = (self.get("name"), format!("status {}\n", self.get("exit_status")));
        let log = results.log(name)?;
        ensure!(log.ends_with(&status) && !log.contains("heft:"), "expected no remark and {status}{log}");
        let table = results.json("report", name, &format!("--metric {}", self.get("metric")))?;
        let (function, bytes) = (self.get("function"), self.get("bytes"));
        ensure!(total(&table, function).to_string() == bytes, "{function} should have {bytes} bytes: {table}");
        let may_be_cut = matches!(name, "nothing_to_unwind_by" | "wild_frame_pointer");
        ensure!(may_be_cut || total(&table, "[truncated]") == 0, "a stack is cut short: {table}");
        Ok(())
    }
}
