//! Moving in and out: import, export, backup and the YOURLS API.

mod backup;
mod export;
mod import;
mod sources;
pub mod upload;
mod yourls;

use crate::harness::{Deployment, Value};

/// Every sample leads `autumn` to the menu, with 1,234 clicks, and `Zq7Kp` to the map, with none.
const MENU: &str = "https://example.com/menu?days=4,5";
const MAP: &str = "https://example.org/map";
const TITLE: &str = "Café, \"late\"";

fn sample_path(name: &str) -> String {
    format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(sample_path(name)).unwrap()
}

/// What `snowlink import` printed.
struct Imported {
    succeeded: bool,
    table: String,
    report: String,
}

impl Imported {
    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.report.contains(text), "no {text:?} in {}", self.report);
        self
    }

    /// Links imported, already there and refused. Any refusal has to fail the command.
    #[track_caller]
    fn counts(self, created: usize, present: usize, refused: usize) -> Self {
        assert_eq!(self.succeeded, refused == 0, "{}", self.report);
        let links = format!(": {created} link");
        self.says(&links).says(&format!(", {present} already here, {refused} refused."))
    }
}

impl Deployment {
    fn import(&self, file: impl AsRef<[u8]>, options: &[&str]) -> Imported {
        let output = self.feed(&[&["import", "-"], options].concat(), file.as_ref());
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let succeeded = output.status.success();
        Imported { succeeded, table: text(output.stdout), report: text(output.stderr) }
    }

    /// The lines of a complete export that have this `type`.
    fn exported(&self, kind: &str) -> Vec<Value> {
        lines_of(&self.run(&["export", "--format", "jsonl"]), kind)
    }
}

fn lines_of(export: &str, kind: &str) -> Vec<Value> {
    let lines = export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter(|line| line["type"] == kind).collect()
}
