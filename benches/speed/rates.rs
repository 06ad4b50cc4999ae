//! Requests a second, as a share of nginx's redirects in the same rounds.

use std::path::Path;
use std::time::Instant;

use nix::sys::signal::Signal;

use crate::harness::{Client, sleep};
use crate::work::{IDS_A_CALL, Work, assert_matches_sent};
use crate::wrk::{self, Nginx, Run};
use crate::{Site, data, median};

pub const LINKS: u32 = 10_000;
const ROUNDS: usize = 3;
const SECONDS: u32 = 5;
const WARM_UP_SECONDS: u32 = 1;

pub struct Case {
    pub name: String,
    pub site: Site,
    pub args: &'static [&'static str],
    pub work: Work,
}

struct Measured {
    run: Run,
    ready_millis: f64,
    idle_mb: f64,
    loaded_mb: f64,
}

pub async fn measure(cases: &[Case]) {
    let folder = tempfile::tempdir().unwrap();
    let (nginx, keys) = (Nginx::start(folder.path(), LINKS), data::keys_file(folder.path(), LINKS));
    Client::new(&nginx.url).visit(&data::key(7)).await.leads_to(&data::url(7));
    let mut baseline = Vec::new();
    let mut results: Vec<Vec<Measured>> = cases.iter().map(|_| Vec::new()).collect();
    for round in 1..=ROUNDS {
        let run = wrk::run(&nginx.url, SECONDS, &["keys", keys.to_str().unwrap()]);
        assert_eq!(run.refused, 0.0);
        eprintln!("round {round}, nginx: {:.0} a second", run.per_second);
        baseline.push(run);
        for (case, results) in cases.iter().zip(&mut results) {
            let measured = one_round(case, folder.path()).await;
            eprintln!("round {round}, {}: {:.0} a second", case.name, measured.run.per_second);
            results.push(measured);
        }
    }

    let rate = median(baseline.iter().map(|run| run.per_second).collect());
    let p99 = median(baseline.iter().map(|run| run.p99_millis).collect());
    println!("\n| Work | A second | Share of nginx | p99, ms | Ready, ms | MB idle | MB after |");
    println!(
        "|---|--:|--:|--:|--:|--:|--:|\n| nginx, redirects | {rate:.0} | 1 | {p99:.2} | | | |"
    );
    for (case, results) in cases.iter().zip(&results) {
        let of = |figure: fn(&Measured) -> f64| median(results.iter().map(figure).collect());
        let each = if matches!(case.work, Work::Ids(_)) { IDS_A_CALL.into() } else { 1.0 };
        let own = of(|m| m.run.per_second) * each;
        println!(
            "| {} | {own:.0} | {:.3} | {:.2} | {:.0} | {:.0} | {:.0} |",
            case.name,
            own / rate,
            of(|m| m.run.p99_millis),
            of(|m| m.ready_millis),
            of(|m| m.idle_mb),
            of(|m| m.loaded_mb),
        );
    }
}

/// Starts a server, loads it, checks its answers and counts, and stops it.
async fn one_round(case: &Case, folder: &Path) -> Measured {
    let Site { deployment, token, .. } = &case.site;
    let script = case.work.script(folder, token);

    let start = Instant::now();
    let mut node = deployment.start(case.args);
    let ready = node.get("/-/ready").await.is(200);
    let ready_millis = start.elapsed().as_secs_f64() * 1e3;
    assert_eq!(ready.json()["status"], "ok");
    let megabytes = || node.resident_kib() as f64 * 1024.0 / 1e6;
    let idle_mb = megabytes();
    let admin = node.token(token);
    // Reports take memory of their own, so another process is asked for them.
    let stored = async || case.work.stored(&deployment.start(&[]).token(token)).await;
    let before = stored().await;

    let warm_up = case.work.run(&node.url, WARM_UP_SECONDS, &script);
    // The script makes its unique values from the clock's second.
    sleep(1000).await;
    let run = case.work.run(&node.url, SECONDS, &script);
    let loaded_mb = megabytes();

    let runs = [warm_up, run];
    let answered = case.work.answered(&admin).await;
    assert_matches_sent(answered, &runs, &format!("{}, answered", case.name));
    assert!(node.end(Signal::SIGTERM).success());
    if let Some((before, after)) = before.zip(stored().await) {
        assert_matches_sent(after - before, &runs, &format!("{}, stored", case.name));
    }
    Measured { run, ready_millis, idle_mb, loaded_mb }
}
