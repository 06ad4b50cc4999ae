//! The scenes of `tests/crowds` at full size: what a bystander goes through, and the node's memory.

use crate::scenes::stage::{PROMISED_KIB, Size, Stage};
use crate::scenes::{self, with_all_scenes};
use crate::site::Servers;

pub async fn measure(servers: &Servers, store: &'static str) {
    println!("\n| Crowd, {store} | Bystander's requests | Errors | p99, ms | Peak MB |");
    println!("|---|--:|--:|--:|--:|");
    let mut broken = Vec::new();
    macro_rules! play {
        ($($module:ident::$scene:ident: $title:literal,)*) => {$(
            let mut stage = Stage::new(servers.deployment(store), Size::Full).await;
            Box::pin(scenes::$module::$scene(&mut stage)).await;
            broken.extend(report($title, stage));
        )*};
    }
    with_all_scenes!(play);
    assert!(broken.is_empty(), "{broken:#?}");
}

/// Prints a row, and returns the promises that were broken.
fn report(title: &str, stage: Stage) -> Vec<String> {
    let Stage { node, mut served, .. } = stage;
    served.millis.sort_by(f64::total_cmp);
    let requests = served.millis.len();
    let p99 = served.millis[(requests * 99).div_ceil(100) - 1];
    let megabytes = node.peak_kib() * 1024 / 1_000_000;
    println!("| {title} | {requests} | {} | {p99:.0} | {megabytes} |", served.errors.len());
    if node.peak_kib() >= PROMISED_KIB {
        served.errors.push(format!("{megabytes} MB"));
    }
    served.errors.iter().map(|error| format!("{title}: {error}")).collect()
}
