//! Reading the answer of `heft explain rss`.

use serde_json::Value;

use crate::support::Folder;

pub const MIB: f64 = (1 << 20) as f64;

/// The answer of `heft explain rss`, once its entries are seen to add up.
pub struct Ledger(pub Value);

impl Ledger {
    #[track_caller]
    pub fn of(folder: &Folder, options: &str) -> Self {
        let finished = folder.run(&format!("heft explain rss run.heft --format json {options}")).succeeds();
        let ledger = Self(serde_json::from_str(&finished.stdout).unwrap());
        let entries = ledger.0["ledger"].as_array().unwrap().iter();
        assert_eq!(ledger.0["rss"], entries.map(|entry| entry["bytes"].as_u64().unwrap()).sum::<u64>());
        let entries = ledger.0["ledger"].as_array().unwrap().iter();
        assert_eq!(ledger.0["pss"], entries.map(|entry| entry["pss"].as_u64().unwrap()).sum::<u64>());
        ledger
    }

    /// A figure of the whole, less heft's own part of it.
    pub fn own(&self, whole: &str, part: &str) -> f64 {
        self.0[whole].as_f64().unwrap_or(f64::NAN) - self.entry("heft")[part].as_f64().unwrap_or(0.0)
    }

    pub fn has_caveat(&self, id: &str) -> bool {
        self.0["caveats"].as_array().unwrap().iter().any(|caveat| caveat["id"] == id)
    }

    pub fn entry(&self, name: &str) -> &Value {
        let mut entries = self.0["ledger"].as_array().into_iter().flatten();
        entries.find(|entry| entry["name"] == name).unwrap_or(&Value::Null)
    }

    /// The part of an entry that a function allocated, itself or through one that it called.
    pub fn site(&self, entry: &str, function: &str) -> &Value {
        let mut sites = self.entry(entry)["sites"].as_array().into_iter().flatten();
        sites.find(|site| site["name"] == function || site["callers"][0]["name"] == function).unwrap_or(&Value::Null)
    }

    #[track_caller]
    pub fn assert_about(&self, figure: &Value, mebibytes: f64) {
        let found = figure.as_f64().unwrap_or(0.0) / MIB;
        assert!((found - mebibytes).abs() <= 0.05 + mebibytes / 50.0, "{found} MiB and not {mebibytes}: {}", self.0);
    }

    #[track_caller]
    pub fn assert_explained(&self) {
        assert!(self.entry("unexplained")["percent"].as_f64().unwrap() < 2.0, "{}", self.0);
    }
}
