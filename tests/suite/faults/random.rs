//! Three nodes take creates, edits, rules, moves, bans, deletes, visits and changes to a team, while
//! faults strike at random.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::join_all;

use super::history::{BANNED, DELETED, History, Outcome};
use super::traffic::{Member, TEAM, Team, Traffic};
use super::world::{World, rng, setting};
use crate::harness::{Client, sleep, within};

const CLIENTS: u64 = 6;
const MEMBERS: u64 = 8;

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn the_promises_hold_under_random_faults() {
    let seed = setting("FAULT_SEED");
    let mut world = World::new();
    let team = make_team(&world).await;
    let began = Instant::now();
    let clients = Arc::clone(&world.clients);
    let traffic = Traffic { began, clients, calls: RefCell::default(), keys: RefCell::default() };
    let injector = std::thread::spawn(move || (world.inject_faults(rng(CLIENTS), began), world));
    let is_over = || injector.is_finished();
    tokio::join!(
        join_all((0..CLIENTS).map(|client| traffic.use_links(rng(client), is_over))),
        traffic.use_team(&team, rng(CLIENTS + 1), is_over),
    );
    let (faults, world) = injector.join().unwrap();

    // Once all is quiet, every node has to show every acknowledged write.
    sleep(3000).await;
    let keys = traffic.keys.take();
    for key in &keys {
        join_all((0..3).map(|node| traffic.visit(node, key.clone()))).await;
    }
    for member in &team.members {
        join_all((0..3).map(|node| traffic.read_as(node, member))).await;
    }
    sleep(2500).await;
    let admin = world.nodes[0].token(&world.token);
    let outcomes = outcomes(&admin, keys).await;

    let history = History { calls: traffic.calls.take(), faults };
    let answered = |status| history.calls.iter().filter(|call| call.status == Some(status)).count();
    let statuses = [200, 201, 301, 303, 404, 410, 503].map(|status| (status, answered(status)));
    println!("{} calls, by status {statuses:?}", history.calls.len());
    let broken = history.violations(&outcomes);
    let first = broken[..broken.len().min(10)].join("\n");
    assert!(broken.is_empty(), "seed {seed}: {} broken promises, such as\n{first}", broken.len());
    assert!(statuses.iter().all(|(_, count)| *count > 0), "seed {seed} never met some status");
    assert_clicks_followed_moves(&admin, &outcomes).await;
}

async fn make_team(World { deployment, nodes, .. }: &World) -> Team {
    deployment.team(TEAM, &[]);
    let member = |number| {
        let name = format!("member{number}");
        let client = nodes[0].token(&deployment.user(&name));
        deployment.run(&["team", "member", TEAM, &name, "--role", "viewer"]);
        Member {
            id: deployment.sql(&format!("SELECT id FROM users WHERE name = '{name}'")),
            client,
        }
    };
    let members = (0..MEMBERS).map(member).collect();
    let page = format!("/-/teams/{}", deployment.sql("SELECT id FROM teams"));
    Team { page, admin: nodes[0].login("admin").await, members }
}

async fn outcomes(admin: &Client, keys: Vec<String>) -> HashMap<String, Outcome> {
    let mut versions = HashMap::<_, Vec<_>>::new();
    for event in admin.events("", &mut String::new()).await {
        let changes = &event["data"]["changes"];
        let version = match event["type"].as_str().unwrap() {
            "link.created" => 0,
            "link.deleted" => DELETED,
            _ if changes["ban"].is_object() => BANNED,
            _ => changes["title"]["new"].as_str().unwrap().parse().unwrap(),
        };
        versions
            .entry(event["data"]["key"].as_str().unwrap().to_owned())
            .or_default()
            .push(version);
    }
    let mut outcomes = HashMap::new();
    for key in keys {
        let path = format!("/api/v1/links/{key}");
        if admin.get(&path).await.status == 410 {
            admin.send("POST", &format!("{path}/restore")).await.is(200);
        }
        let link = admin.link(&key).await;
        let outcome = Outcome {
            clicks: link["clicks"].as_u64().unwrap().try_into().unwrap(),
            is_teams: link["team"] == TEAM,
            feed_versions: versions.remove(&key).unwrap_or_default(),
        };
        outcomes.insert(key, outcome);
    }
    outcomes
}

/// A move that a fault broke off is finished in the background.
async fn assert_clicks_followed_moves(admin: &Client, outcomes: &HashMap<String, Outcome>) {
    for (whose, is_teams) in [(format!("team={TEAM}"), true), ("owner=admin".into(), false)] {
        let links = outcomes.values().filter(|link| link.is_teams == is_teams);
        let clicks: usize = links.map(|link| link.clicks).sum();
        assert!(clicks > 0);
        let overview = format!("/api/v1/stats?{whose}");
        let adds_up = async || admin.get(&overview).await.is(200).json()["clicks"] == clicks;
        within(10, &format!("{overview} has its links' {clicks} clicks"), adds_up).await;
    }
}
