//! The server's CPU time for a redirect with a click webhook, beside that without one.

use crate::harness::receiver::Receiver;
use crate::harness::{sleep, within};
use crate::rounds::{Schedule, Server, alternate, micros, row};
use crate::site::Servers;
use crate::subject::Subject;
use crate::work::{FEW_LINKS, Work};

const SCHEDULE: Schedule = Schedule { rounds: 21, seconds: 4 };

pub async fn measure(servers: &Servers, store: &'static str) {
    let work = Work::Visit(FEW_LINKS);
    let start = async |label| {
        let mut site = servers.site(store);
        site.deployment.env.push(("SNOWLINK_WEBHOOK_NETWORKS".into(), "127.0.0.1".into()));
        Subject::start(format!("{store}, {label}"), site, work, &[]).await
    };
    let subjects = [start("webhook").await, start("none").await];
    let hooked = &subjects[0];
    let receiver = Receiver::started();
    receiver.subscribe(&hooked.admin, &["link.clicked"]).await;
    let clicks_before = work.stored(&hooked.admin).await.unwrap();
    // From here on more links have clicks than the digests can take, so they run at full pace.
    hooked.round(1).await;
    let rounds = alternate(&subjects.each_ref().map(Server::Snowlink), SCHEDULE).await;
    println!("\n| CPU time a redirect, µs | With a click webhook | Without | Ratio |");
    println!("|---|--:|--:|--:|\n{}", row(store, &rounds[0], rounds.get(1), micros));

    let (deliveries, each) = drain(hooked).await;
    let events = receiver.events();
    let told: f64 = events.iter().map(|event| event["data"]["clicks"].as_f64().unwrap()).sum();
    assert_eq!(told, work.stored(&hooked.admin).await.unwrap() - clicks_before);
    let events = events.len();
    println!("\n{told} clicks in {events} events. The last {deliveries} took {each:.0} µs each.");
}

/// Waits for the events that are still owed. Returns their number, and the CPU time for each.
async fn drain(hooked: &Subject) -> (f64, f64) {
    let deployment = &hooked.site.deployment;
    let delivered =
        async || hooked.admin.metric(r#"webhook_tries_total{outcome="delivered"}"#).await;
    let delivered_before = delivered().await;
    let cpu_before = hooked.cpu_seconds();
    within(300, "every click is in an event", async || {
        sleep(1000).await;
        deployment.count("unreported_clicks") == 0
    })
    .await;
    sleep(3000).await;
    let deliveries = delivered().await - delivered_before;
    (deliveries, (hooked.cpu_seconds() - cpu_before) * 1e6 / deliveries)
}
