//! Moving in and out: import, export, backup and the YOURLS API.

mod backup;
mod choices;
mod export;
mod import;
mod limits;
mod mapping;
mod samples;
mod sources;
mod teams;
mod undo;
pub mod upload;
mod workbook;
mod yourls;

use crate::harness::{Deployment, Value};

/// Most samples lead `autumn` to the menu, with 1,234 clicks, and `Zq7Kp` to the map, with none.
const MENU: &str = "https://example.com/menu?days=4,5";
const MAP: &str = "https://example.org/map";
const TITLE: &str = "Café, \"late\"";

const DESCRIBED: [&str; 10] = [
    "title",
    "tags",
    "clicks",
    "bots",
    "expires_at",
    "max_clicks",
    "uses",
    "redirect_status",
    "forward_query",
    "disabled",
];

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

    /// The whole file was refused.
    #[track_caller]
    fn stops(self, cause: &str) -> Self {
        assert!(!self.succeeded && !self.report.contains("Read as"), "{}", self.report);
        self.says(cause)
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

    /// Each link as `key target`, followed by whatever sets it apart from a plain one.
    fn links(&self) -> Vec<String> {
        let describe = |link: Value| {
            let mut text = format!("{} {}", link["key"], link["url"]);
            for field in DESCRIBED.iter().filter(|field| !link[field].is_null() && link[field] != 0)
            {
                text += &format!(" {field}={}", link[field]);
            }
            if !link["deleted_at"].is_null() {
                text += " deleted";
            }
            text.replace(['"', '\\'], "")
        };
        self.exported("link").into_iter().map(describe).collect()
    }

    /// The lines of a complete export that have this `type`.
    fn exported(&self, kind: &str) -> Vec<Value> {
        lines_of(&self.run(&["export", "--format", "jsonl"]), kind)
    }
}

pub fn lines_of(export: &str, kind: &str) -> Vec<Value> {
    let lines = export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter(|line| line["type"] == kind).collect()
}
