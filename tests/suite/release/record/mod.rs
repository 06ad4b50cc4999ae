//! Pins a release: runs its binary, and writes the folder that the other tests here read.

mod contents;
mod questions;

use std::path::Path;
use std::process::Command;

use serde::Serialize;

use self::contents::KEYLESS_FILE;
use super::answers::{Exchange, full_export};
use super::interface::command_line;
use super::saved::{Import, Issued, Sandbox, Saved, Source};
use super::{body, read, releases_folder};
use crate::harness::process::output_of;
use crate::harness::{Deployment, old_binary};

#[tokio::test]
#[ignore = "on demand: tests/releases/README.md"]
async fn pin_the_release() {
    let name = std::env::var("RECORD_RELEASE").expect("RECORD_RELEASE has to name the release");
    let binary = old_binary().expect("OLD_SNOWLINK has to name the release's binary");
    let sqlite = || Deployment { binary: binary.clone(), ..Deployment::sqlite() };
    let postgres = || Deployment { binary: binary.clone(), ..Deployment::postgres() };

    let release = releases_folder().join(name);
    std::fs::create_dir(&release).expect("a pinned release is never recorded over");
    save_interface(&release, sqlite()).await;

    let issued = save_database(&release, Source::SqliteFile, sqlite()).await;
    save_answers(Saved::load(&release, Source::SqliteFile, sqlite())).await;

    save_database(&release, Source::PostgresDump, postgres()).await;
    save_answers(Saved::load(&release, Source::PostgresDump, postgres())).await;

    save_export(&release, issued);
    save_answers(Saved::load(&release, Source::Export, sqlite())).await;
}

async fn save_interface(release: &Path, empty: Deployment) {
    write_json(&release.join("command-line.json"), &command_line::describe(&empty));

    let sandbox = Sandbox::new(empty);
    let node = sandbox.deployment.start(&[]);
    let admin = node.token(&sandbox.deployment.user("admin"));
    write_lines(&release.join("routes.txt"), admin.routes().await);
    let document = node.get("/api/v1/openapi.json").await.is(200).json();
    write_json(&release.join("openapi.json"), &document);
}

async fn save_database(release: &Path, source: Source, empty: Deployment) -> Issued {
    let mut sandbox = Sandbox::new(empty);
    let deployment = &mut sandbox.deployment;
    let issued = contents::fill(deployment).await;

    let folder = source.folder(release);
    std::fs::create_dir(&folder).unwrap();
    write_json(&folder.join("issued.json"), &issued);
    std::fs::copy(deployment.path(KEYLESS_FILE), folder.join(KEYLESS_FILE)).unwrap();
    match deployment.sqlite_file() {
        Some(file) => {
            assert!(!file.with_extension("db-wal").exists(), "the database is not one file");
            std::fs::write(source.file(release), std::fs::read(file).unwrap()).unwrap();
        }
        None => dump_postgres(&deployment.database_url, &source.file(release)),
    }
    issued
}

fn dump_postgres(url: &str, file: &Path) {
    /// Newer versions of pg_dump write these, and PostgreSQL 15 or an older psql refuses them.
    const NOT_PORTABLE: [&str; 3] = ["\\restrict", "\\unrestrict", "SET transaction_timeout"];
    let options = ["--no-owner", "--no-privileges", "--rows-per-insert=1000", url];
    let dump = output_of(Command::new("pg_dump").args(options));
    let is_portable = |line: &&str| !NOT_PORTABLE.iter().any(|start| line.starts_with(start));
    let statements = dump.lines().filter(|line| !line.is_empty() && !line.starts_with("--"));
    write_lines(file, statements.filter(is_portable).map(String::from));
}

/// Takes the export of the SQLite database as a source of its own.
fn save_export(release: &Path, of_sqlite: Issued) {
    let export = read(&Source::SqliteFile.folder(release).join("export.jsonl"));
    let lines = body::json_lines(&export);
    let links = lines.as_array().unwrap().iter().filter(|line| line["type"] == "link").count();
    let import = Import { file: "source.jsonl".into(), links, key_table: String::new() };

    let folder = Source::Export.folder(release);
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(Source::Export.file(release), export).unwrap();
    write_json(&folder.join("issued.json"), &Issued { session_cookie: None, import, ..of_sqlite });
}

/// Asks the release about its saved data, in the order in which the test will ask.
async fn save_answers(saved: Saved) {
    write_lines(&saved.folder.join("export.jsonl"), [full_export(&saved)]);

    let node = saved.serve().await;
    let mut lines = Vec::new();
    for request in questions::all(&saved.issued.client(&node, "admin")).await {
        let answer = request.send(&node, &saved.issued).await;
        lines.push(serde_json::to_string(&Exchange { request, answer }).unwrap());
    }
    write_lines(&saved.folder.join("answers.jsonl"), lines);
}

fn write_json(file: &Path, value: &impl Serialize) {
    write_lines(file, [serde_json::to_string_pretty(value).unwrap()]);
}

fn write_lines(file: &Path, lines: impl IntoIterator<Item = String>) {
    let text: String = lines.into_iter().map(|line| line + "\n").collect();
    std::fs::write(file, text).unwrap();
}
