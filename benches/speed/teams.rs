//! The same million links as a user's and as a team's, and handing them from one to the other.

use std::time::Instant;

use jiff::{Timestamp, ToSpan};

use crate::data::{self, MILLION};
use crate::harness::{Client, Node, Value};
use crate::rounds::median;
use crate::site::{Servers, Site};

const TRIES: usize = 21;

/// A database in which one owner has all links, and the user `member` reads them.
struct Subject {
    site: Site,
    _node: Node,
    member: Client,
    /// The query parameter that picks those links.
    whose: &'static str,
}

impl Subject {
    async fn start(site: Site, whose: &'static str) -> Self {
        let token = site.deployment.user("member");
        site.deployment.team("crew", &[("member", "viewer")]);
        data::import_links(&site, MILLION);
        data::import_clicks(&site, MILLION);
        let node = site.settled();
        let member = node.token(&token).login("member").await;
        Self { site, _node: node, member, whose }
    }

    async fn millis(&self, path: &str, expected: &str) -> f64 {
        let start = Instant::now();
        self.member.get(&format!("{path}&{}", self.whose)).await.is(200).says(expected);
        start.elapsed().as_secs_f64() * 1e3
    }

    async fn all_clicks(&self, whose: &str) -> Value {
        let path = format!("/api/v1/stats?from=2020-01-01&interval=month&{whose}");
        self.member.get(&path).await.is(200).json()["clicks"].take()
    }
}

pub async fn measure(servers: &Servers, store: &'static str) {
    let site = |owner| Site { owner, ..servers.site(store) };
    let user = Subject::start(site(["--owner", "member"]), "").await;
    let team = Subject::start(site(["--team", "crew"]), "team=crew").await;

    println!("\n| {store} | A user's | A team's | Team / user |\n|---|--:|--:|--:|");
    let overview =
        |days: i64| format!("/api/v1/stats?from={}", Timestamp::now() - (days * 24).hours());
    for (name, path, expected) in [
        ("List, first page", "/api/v1/links?sort=newest", "\"short_url\""),
        ("List by clicks", "/api/v1/links?sort=clicks", "\"short_url\""),
        ("Search, a word in 14% of links", "/api/v1/links?q=winter", "\"short_url\""),
        ("Page with its count", "/-/links?sort=newest", "More than 10,000 links"),
        ("Overview, 30 days", &overview(30), "\"referrers\":[{"),
        ("Overview, a year", &overview(365), "\"referrers\":[{"),
    ] {
        let mut of_user = Vec::new();
        let mut of_team = Vec::new();
        for _ in 0..TRIES {
            of_user.push(user.millis(path, expected).await);
            of_team.push(team.millis(path, expected).await);
        }
        let [of_user, of_team] = [of_user, of_team].map(median);
        println!("| {name} | {of_user:.1} ms | {of_team:.1} ms | {:.2} |", of_team / of_user);
    }
    drop(team);

    let clicks = user.all_clicks("").await;
    let start = Instant::now();
    user.site.deployment.run(&["user", "hand-over", "member", "--team", "crew"]);
    println!("| Handing all over to the team | | {:.0} s | |", start.elapsed().as_secs_f64());
    assert_eq!(user.all_clicks("team=crew").await, clicks);
    assert_eq!(user.all_clicks("").await, 0);
}
