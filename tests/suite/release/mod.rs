//! Today's code keeps what earlier releases stored and offered. See tests/releases/README.md.

mod answers;
mod body;
mod data;
mod interface;
mod record;
mod saved;
mod upgrade;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

fn releases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases")
}

/// The folder of each pinned release.
fn releases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(releases_folder()).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut folders: Vec<_> = paths.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty(), "no release is pinned");
    folders.sort();
    folders
}

fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

fn read_json<T: DeserializeOwned>(file: &Path) -> T {
    serde_json::from_str(&read(file)).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}
