//! Crowds, each beside a bystander who must still be served, on a node with a cap on its memory.
//!
//! They take the whole machine, so they are a program of their own and run one at a time. The
//! benchmark runs the same scenes.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../suite/harness/mod.rs"]
#[allow(unused, reason = "the other tests need more of it")]
#[macro_use]
mod harness;
mod scenes;

use tokio::sync::Mutex;

use self::harness::Deployment;
use self::scenes::stage::{PROMISED_KIB, Size, Stage};

static MACHINE: Mutex<()> = Mutex::const_new(());

async fn check(deployment: Deployment, scene: impl AsyncFnOnce(&mut Stage)) {
    let _machine = MACHINE.lock().await;
    let mut stage = Stage::new(deployment, Size::Test).await;
    scene(&mut stage).await;
    assert_eq!(stage.served.errors, Vec::<String>::new());
    assert!(!stage.served.millis.is_empty());
    assert!(stage.node.peak_kib() < PROMISED_KIB, "{} KiB", stage.node.peak_kib());
    // A node this busy may find Redis too slow, and go without it for a moment.
    assert!(!stage.node.log().contains("outage began service=\"database"));
}

macro_rules! tests {
    ($($module:ident::$scene:ident: $_title:literal,)*) => {$(
        async fn $scene(deployment: Deployment) {
            check(deployment, scenes::$module::$scene).await;
        }
        on_both_stores!($scene);
    )*};
}

mod crowds {
    use super::*;

    scenes::with_all_scenes!(tests);
}
