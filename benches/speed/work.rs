//! The kinds of load, and the checks that a server really did the work.

use std::path::Path;

use crate::data;
use crate::harness::Client;
use crate::wrk::{self, CONNECTIONS, Run};

/// The links that redirects are drawn from, unless a part says otherwise.
pub const FEW_LINKS: u32 = 10_000;
pub const IDS_A_CALL: u32 = 100;

#[derive(Clone, Copy)]
pub enum Work {
    /// Keys drawn from so many links.
    Visit(u32),
    /// The same with all that rules can ask of a visitor.
    Browse {
        links: u32,
        decider: Decider,
    },
    Unknown,
    Create,
    Ids(&'static str),
}

/// What picks the target for the benchmark's visitor.
#[derive(Clone, Copy, PartialEq)]
pub enum Decider {
    /// The links are plain.
    Nothing,
    /// The links have five rules and a split, and no rule takes the visitor.
    Split,
    /// The same links, but the last rule does.
    FifthRule,
}

impl Work {
    /// The arguments of load.lua. A file of keys is written to `folder`.
    pub fn script(self, folder: &Path, token: &str) -> Vec<String> {
        let post = |path, body| ["post", path, token, body].map(String::from).into();
        match self {
            Self::Visit(links) => {
                vec!["keys".into(), data::keys_file(folder, links).display().to_string()]
            }
            Self::Browse { links, .. } => {
                vec!["browse".into(), data::keys_file(folder, links).display().to_string()]
            }
            Self::Unknown => vec!["unknown".into()],
            Self::Create => post("/shorten", r#"{"url": "https://example.com/articles/@"}"#),
            Self::Ids(scheme) => {
                post("/api/v1/ids", &format!(r#"{{"scheme": "{scheme}", "count": {IDS_A_CALL}}}"#))
            }
        }
    }

    /// Runs wrk, and checks its count of errors.
    pub fn run(self, url: &str, seconds: u32, script: &[String]) -> Run {
        let script: Vec<_> = script.iter().map(String::as_str).collect();
        let run = wrk::run(url, seconds, &script);
        let to_refuse = if matches!(self, Self::Unknown) { run.requests } else { 0.0 };
        assert_eq!(run.refused, to_refuse, "answers of 400 or more to {}", script[0]);
        run
    }

    /// The server's own count of right answers.
    pub async fn answered(self, admin: &Client) -> f64 {
        let labels = match self {
            Self::Visit(_) | Self::Browse { .. } => r#"method="GET",route="/{key}",status="3xx""#,
            Self::Unknown => r#"method="GET",route="/{key}",status="4xx""#,
            Self::Create => r#"method="POST",route="/shorten",status="2xx""#,
            Self::Ids(_) => r#"method="POST",route="/api/v1/ids",status="2xx""#,
        };
        admin.metric(&format!("requests_total{{{labels}}}")).await
    }

    /// How many clicks or links the database holds, where the work adds one with each request.
    pub async fn stored(self, admin: &Client) -> Option<f64> {
        let total = match self {
            Self::Visit(_) | Self::Browse { .. } => "total_clicks",
            Self::Create => "total_links",
            Self::Unknown | Self::Ids(_) => return None,
        };
        let totals = admin.get("/yourls-api.php?action=db-stats&format=json").await.is(200).json();
        Some(totals["db-stats"][total].to_string().trim_matches('"').parse().unwrap())
    }
}

/// Checks a count of the server's against the requests of `runs`. wrk abandons up to one request a
/// connection at the end of each run.
#[track_caller]
pub fn assert_matches_sent(count: f64, runs: &[Run], what: &str) {
    let sent: f64 = runs.iter().map(|run| run.requests).sum();
    let abandoned = f64::from(CONNECTIONS) * runs.len() as f64;
    assert!((sent..=sent + abandoned).contains(&count), "{what}: {count} for {sent} requests");
}
