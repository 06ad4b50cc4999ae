//! Files past a stated limit are refused by a process that may take only a little memory.

use std::process::Command;

use super::MAP;
use super::workbook::{SHARED, row, workbook, workbook_with};
use crate::harness::{Deployment, todays_binary};

/// Less than any of these files would take if it were held whole.
const MEMORY_BYTES: usize = 80 << 20;

#[track_caller]
fn refused_in_little_memory(file: impl AsRef<[u8]>, cause: &str) {
    let deployment = Deployment::sqlite();
    std::fs::write(deployment.path("file"), file).unwrap();
    let output = Command::new("prlimit")
        .arg(format!("--data={MEMORY_BYTES}"))
        .arg(todays_binary())
        .args(["import", "file", "--dry-run"])
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .current_dir(deployment.folder.path())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && report.contains(cause), "{report:.500}");
}

#[test]
fn a_workbook_that_unpacks_to_too_much() {
    let endless = workbook(&[("Links", row(&["url"]))], &"a".repeat(90 << 20));
    assert!(endless.len() < 1 << 20);
    refused_in_little_memory(endless, "unpacks to over 64 MiB");

    let long_url = format!("{MAP}?{}", "a".repeat(30_000));
    let shared = workbook(&[("Links", row(&["url"]) + &row(&[SHARED]).repeat(10_000))], &long_url);
    refused_in_little_memory(shared, "unpacks to over 64 MiB");

    let sheets = [("Links", row(&["url"]))];
    let announced = workbook_with(&sheets, r#"<sst uniqueCount="99999999999999"></sst>"#, &[]);
    refused_in_little_memory(announced, "unpacks to over 64 MiB");
    let copied = workbook_with(&sheets, "<sst/>", &[(&long_url, &vec!["A2"; 10_000])]);
    refused_in_little_memory(copied, "unpacks to over 64 MiB");

    let far_corner = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#;
    let wide = workbook(&[("Links", row(&["url"]) + &row(&[SHARED]) + far_corner)], MAP);
    refused_in_little_memory(wide, "over 200 columns");
}

#[test]
fn text_that_never_ends() {
    let endless = "a".repeat(90 << 20);
    refused_in_little_memory(
        format!("url,title\n{MAP},{endless}"),
        "line 2: This row is over 256 KiB",
    );
    refused_in_little_memory(
        format!("[\"{MAP}\",\n\"{endless}\"]"),
        "Line 2 cannot be read: an item is over",
    );
    let lines = "title\n".repeat(15 << 20);
    refused_in_little_memory(format!("url,title\n{MAP},\"{lines}"), "quote opens in line 2");
}

#[test]
fn too_many_columns() {
    let items: Vec<_> = (0..300).map(|n| format!("{{\"url\":\"{MAP}\",\"field{n}\":1}}")).collect();
    refused_in_little_memory(items.join("\n"), "over 200 columns");
    refused_in_little_memory(format!("url{}\n{MAP}", ",a".repeat(100_000)), "over 200 columns");
}

#[tokio::test]
async fn an_upload_has_lower_limits() {
    let deployment = Deployment::sqlite();
    deployment.user("mover");
    let node = deployment.start(&[]);
    let user = node.login("mover").await;
    let file = workbook(&[("Links", row(&["url"]))], &"a".repeat(17 << 20));
    user.upload(file, "preview").await.is(400).says("unpacks to over 16 MiB");
}
