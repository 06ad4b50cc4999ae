//! A clock of a test's own, through libfaketime. It is a file in one of the test's folders.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use super::process::output_of;

static LIBRARY: LazyLock<String> = LazyLock::new(|| {
    output_of(Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]))
});

/// `time` is like `+0`, `-10m` or `@2026-03-21 02:00:00`. Running processes follow at once.
pub fn set(folder: &Path, time: &str) {
    let draft = folder.join("clock.new");
    std::fs::write(&draft, time).unwrap();
    std::fs::rename(draft, folder.join("clock")).unwrap();
}

/// The variables that make a process take its time from the clock in `folder`.
pub fn variables(folder: &Path) -> Vec<(String, String)> {
    let file = folder.join("clock");
    let variables = [
        ("LD_PRELOAD", LIBRARY.as_str()),
        ("FAKETIME_TIMESTAMP_FILE", file.to_str().unwrap()),
        ("FAKETIME_NO_CACHE", "1"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
        ("TZ", "UTC"),
    ];
    variables.map(|(name, value)| (name.into(), value.into())).into()
}

/// libfaketime leaves these behind when its process is killed, and `faketime` fails if it ever
/// gets the same process number.
pub fn clean_up_after(pid: u32) {
    for name in ["faketime_shm", "sem.faketime_sem"] {
        let _ = std::fs::remove_file(format!("/dev/shm/{name}_{pid}"));
    }
}
