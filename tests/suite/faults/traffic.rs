//! The clients of the random fault test, who note every call that they make.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use reqwest::RequestBuilder;

use super::history::{Action, BANNED, Call, DELETED, edited_url};
use crate::harness::{Client, Reply, json, sleep};

pub const TEAM: &str = "crew";
/// A visit goes to one of so many newest links: those being edited, or also those whose last edit
/// has to have reached every node by now.
const RECENT: [usize; 2] = [16, 64];

/// The users of `TEAM`, and the session of an admin who can remove them.
pub struct Team {
    pub page: String,
    pub admin: Client,
    pub members: Vec<Member>,
}

pub struct Member {
    pub id: String,
    pub client: Client,
}

pub struct Traffic {
    pub began: Instant,
    /// An admin at each node.
    pub clients: Arc<Mutex<[Client; 3]>>,
    pub calls: RefCell<Vec<Call>>,
    pub keys: RefCell<Vec<String>>,
}

impl Traffic {
    fn at(&self, node: usize) -> Client {
        self.clients.lock().unwrap()[node].clone()
    }

    async fn send(
        &self,
        node: usize,
        request: RequestBuilder,
        action: impl FnOnce(Option<&Reply>) -> Action,
    ) -> Action {
        let start = self.began.elapsed().as_secs_f64();
        let reply = Reply::try_to(request).await.ok();
        let span = start..self.began.elapsed().as_secs_f64();
        let action = action(reply.as_ref());
        let status = reply.map(|reply| reply.status);
        self.calls.borrow_mut().push(Call { node, span, status, action: action.clone() });
        action
    }

    async fn create(&self, node: usize, url: String, for_team: bool) -> Option<String> {
        let body = json!({"url": url, "team": for_team.then_some(TEAM)});
        let request = self.at(node).request("POST", "/shorten").json(&body);
        let key = |reply: Option<&Reply>| reply.filter(|reply| reply.status < 300).map(Reply::key);
        let sent =
            self.send(node, request, |reply| Action::Create { url, for_team, key: key(reply) });
        let Action::Create { key: Some(key), .. } = sent.await else { return None };
        let mut keys = self.keys.borrow_mut();
        if !keys.contains(&key) {
            keys.push(key.clone());
        }
        Some(key)
    }

    /// Sends visitors to the target with this `version`, by one of the ways that there are. The
    /// title tells the version in the feed.
    async fn edit(&self, node: usize, key: String, version: u32, rng: &mut StdRng) {
        let url = edited_url(&key, version);
        let (mut change, for_team) = match rng.random_range(0..4) {
            0 => (json!({"rules": [{"when": {"query": {"from": "test"}}, "url": url}]}), None),
            1 => (json!({"url": url, "rules": null, "team": TEAM}), Some(true)),
            2 => (json!({"url": url, "rules": null, "owner": "admin"}), Some(false)),
            _ => (json!({"url": url, "rules": null}), None),
        };
        change["title"] = version.to_string().into();
        let request = self.at(node).request("PATCH", &format!("/api/v1/links/{key}")).json(&change);
        self.send(node, request, |_| Action::Edit { key, version, for_team }).await;
    }

    async fn delete(&self, node: usize, key: String) {
        let request = self.at(node).request("DELETE", &format!("/api/v1/links/{key}"));
        self.send(node, request, |_| Action::Edit { key, version: DELETED, for_team: None }).await;
    }

    async fn ban(&self, node: usize, key: String) {
        let ban = json!({"keys": [key], "action": "ban", "reason": "Spam"});
        let request = self.at(node).request("POST", "/api/v1/links/bulk").json(&ban);
        self.send(node, request, |_| Action::Edit { key, version: BANNED, for_team: None }).await;
    }

    pub async fn visit(&self, node: usize, key: String) {
        let version = |reply: &Reply| match reply.status {
            301 => reply.header("location").rsplit('/').next().map(|last| last.parse().unwrap()),
            410 if reply.json()["code"] == "banned" => Some(BANNED),
            410 => Some(DELETED),
            _ => None,
        };
        let request = self.at(node).request("GET", &format!("/{key}?from=test"));
        let action = |reply: Option<&Reply>| {
            let redirect = reply.filter(|reply| reply.status == 301);
            let location = redirect.map(|reply| reply.header("location").into());
            Action::Visit { key, saw: reply.and_then(version), location }
        };
        self.send(node, request, action).await;
    }

    /// Makes a link, edits it for a while, and visits everyone's.
    pub async fn use_links(&self, mut rng: StdRng, is_over: impl Fn() -> bool) {
        let mut own: Option<(String, u32)> = None;
        while !is_over() {
            let node = rng.random_range(0..3);
            match (rng.random_range(0..100), own.take()) {
                (_, None) => {
                    let url = format!("https://example.com/{}/0", rng.random::<u64>());
                    own = self.create(node, url, rng.random()).await.map(|key| (key, 0));
                }
                (0, Some((key, _))) => self.delete(node, key).await,
                (1, Some((key, _))) => self.ban(node, key).await,
                (2, Some(_)) => {}
                (3..15, Some((key, version))) => {
                    self.edit(node, key.clone(), version + 1, &mut rng).await;
                    own = Some((key, version + 1));
                }
                (15..25, kept) => {
                    own = kept;
                    // All clients want the same URL for a moment.
                    let moment = self.began.elapsed().as_millis() / 300;
                    self.create(node, format!("https://example.com/shared/{moment}/0"), false)
                        .await;
                }
                (_, kept) => {
                    own = kept;
                    let keys = self.keys.borrow().clone();
                    let count = *RECENT.choose(&mut rng).unwrap();
                    let recent = &keys[keys.len().saturating_sub(count)..];
                    self.visit(node, recent.choose(&mut rng).unwrap().clone()).await;
                }
            }
            sleep(15).await;
        }
    }

    /// Members read the team's links, and one after another is removed.
    pub async fn use_team(&self, team: &Team, mut rng: StdRng, is_over: impl Fn() -> bool) {
        let mut staying = team.members.iter();
        while !is_over() {
            let node = rng.random_range(0..3);
            if rng.random_ratio(1, 60)
                && let Some(leaver) = staying.next()
            {
                self.remove(node, team, leaver).await;
                self.read_as(node, leaver).await;
            } else {
                self.read_as(node, team.members.choose(&mut rng).unwrap()).await;
            }
            sleep(15).await;
        }
    }

    async fn remove(&self, node: usize, Team { page, admin, .. }: &Team, member: &Member) {
        let form = [("action", "remove"), ("id", &member.id), ("csrf", admin.csrf())];
        let request = admin.at(&self.at(node)).request("POST", page).form(&form);
        self.send(node, request, |_| Action::Remove { member: member.id.clone() }).await;
    }

    pub async fn read_as(&self, node: usize, member: &Member) {
        let path = format!("/api/v1/links?team={TEAM}&limit=1");
        let request = member.client.at(&self.at(node)).request("GET", &path);
        self.send(node, request, |_| Action::Read { member: member.id.clone() }).await;
    }
}
