//! Snowlink beside nginx or an older Snowlink, on loopback. The method is in docs/performance.md.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../../tests/suite/harness/mod.rs"]
#[allow(unused, reason = "the tests need more of it")]
mod harness;

#[path = "../../tests/crowds/scenes/mod.rs"]
mod scenes;

mod creates;
mod crowds;
mod data;
mod disk;
mod ids;
mod imports;
mod lists;
mod memory;
mod million;
mod nginx;
mod redirects;
mod rounds;
mod rules;
mod site;
mod stats;
mod subject;
mod teams;
mod upgrade;
mod webhooks;
mod work;
mod wrk;

use strum::{EnumString, VariantArray};

use crate::data::MILLION;
use crate::site::Servers;

const STORES: [&str; 2] = ["SQLite", "Postgres"];

#[derive(Clone, Copy, PartialEq, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
enum Part {
    Redirects,
    Million,
    Rules,
    Webhooks,
    Creates,
    Ids,
    Cache,
    Mixed,
    Crowds,
    Lists,
    /// It runs only if it is named.
    TenMillion,
    Stats,
    Teams,
    Imports,
    Upgrade,
    Disk,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut parts = Vec::<Part>::new();
    let mut stores = Vec::new();
    // Cargo adds `--bench`.
    for argument in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        match STORES.into_iter().find(|store| store.eq_ignore_ascii_case(&argument)) {
            Some(store) => stores.push(store),
            None => parts.push(argument.parse().unwrap_or_else(|_| panic!("no part {argument}"))),
        }
    }
    if parts.is_empty() {
        parts.extend(Part::VARIANTS.iter().filter(|&&part| part != Part::TenMillion));
    }
    if stores.is_empty() {
        stores.extend(STORES);
    }
    for part in parts {
        for &store in &stores {
            // They start anew, so that nothing is left for them to do of an earlier part.
            measure(part, &Servers::started(), store).await;
        }
    }
}

async fn measure(part: Part, servers: &Servers, store: &'static str) {
    match part {
        Part::Redirects => redirects::measure(servers, store).await,
        Part::Million => million::measure(servers, store).await,
        Part::Rules => rules::measure(servers, store).await,
        Part::Webhooks => webhooks::measure(servers, store).await,
        Part::Creates => creates::measure(servers, store).await,
        Part::Ids => ids::measure(servers, store).await,
        Part::Cache => memory::measure_cache(servers, store).await,
        Part::Mixed => memory::measure_mixed(servers, store).await,
        Part::Crowds => crowds::measure(servers, store).await,
        Part::Lists => lists::measure(servers, store, MILLION).await,
        Part::TenMillion => lists::measure(servers, store, 10 * MILLION).await,
        Part::Stats => stats::measure(servers, store).await,
        Part::Teams => teams::measure(servers, store).await,
        Part::Imports => imports::measure(servers, store).await,
        Part::Upgrade => upgrade::measure(servers, store).await,
        Part::Disk => disk::measure(servers, store).await,
    }
}
