//! What a release offered its callers is still offered, and asks no more of them.

pub mod command_line;
mod openapi;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{read, read_json, releases};
use crate::harness::Deployment;

/// An interface as sets of short statements, so that two versions can be compared.
#[derive(Default, Serialize, Deserialize)]
pub struct Interface {
    /// All that a caller may rely on.
    offered: BTreeSet<String>,
    /// Each input that has to be given, with the entry of `offered` that it is part of.
    required: BTreeMap<String, String>,
}

impl Interface {
    fn offer(&mut self, statement: impl Into<String>) {
        self.offered.insert(statement.into());
    }

    fn require(&mut self, input: impl Into<String>, part_of: &str) {
        self.required.insert(input.into(), part_of.into());
    }

    #[track_caller]
    fn assert_kept_by(&self, today: &Self) {
        assert!(!self.offered.is_empty(), "the release offers nothing");
        let gone = self.offered.difference(&today.offered);
        let mut breaks: Vec<_> = gone.map(|statement| format!("gone: {statement}")).collect();
        for (input, part_of) in &today.required {
            // A new operation, object or command may require what it likes.
            if self.offered.contains(part_of) && !self.required.contains_key(input) {
                breaks.push(format!("now required: {input}"));
            }
        }
        assert!(breaks.is_empty(), "{}", breaks.join("\n"));
    }
}

#[tokio::test]
async fn every_released_route_is_served() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let routes = node.token(&deployment.user("admin")).routes().await;
    let today = Interface { offered: routes, ..Interface::default() };
    for release in releases() {
        let routes = read(&release.join("routes.txt")).lines().map(String::from).collect();
        Interface { offered: routes, ..Interface::default() }.assert_kept_by(&today);
    }
}

#[tokio::test]
async fn the_released_api_is_kept() {
    let deployment = Deployment::sqlite();
    let document = deployment.start(&[]).get("/api/v1/openapi.json").await.is(200).json();
    let today = openapi::describe(&document);
    for release in releases() {
        openapi::describe(&read_json(&release.join("openapi.json"))).assert_kept_by(&today);
    }
}

#[test]
fn the_released_command_line_is_kept() {
    let today = command_line::describe(&Deployment::sqlite());
    for release in releases() {
        read_json::<Interface>(&release.join("command-line.json")).assert_kept_by(&today);
    }
}
