//! Who may use each route. The server's metrics name every route that it has, so one that is
//! missing from a table here fails that table's test.

mod teams;
mod tokens;
mod users;

use std::collections::BTreeSet;

use crate::harness::{Client, Reply};

/// A 303 to the login page, told apart from one that follows a success.
const LOGIN: u16 = 1;

/// Method, route, input, and a status for each caller. The input is a body: JSON if it starts with
/// a brace, else a form. For GET it is a query. The route may have a query too.
type Row<const CALLERS: usize> = (&'static str, &'static str, &'static str, [u16; CALLERS]);

/// As `Client::routes` names them.
fn routes_in<const CALLERS: usize>(table: &[Row<CALLERS>]) -> BTreeSet<String> {
    let name = |(method, route, ..): &Row<CALLERS>| {
        format!("{method} {}", route.split('?').next().unwrap())
    };
    table.iter().filter(|(method, ..)| *method != "OTHER").map(name).collect()
}

/// `{key}` stands for the link `mine`, and `{id}` for the first row of its kind.
async fn check<const CALLERS: usize>(table: &[Row<CALLERS>], callers: [&Client; CALLERS]) {
    let mut faults = Vec::new();
    for &(method, route, input, expected) in table {
        let mut statuses = Vec::new();
        for client in callers {
            statuses.push(status(client, method, route, input).await);
        }
        if statuses != expected {
            faults.push(format!("{method} {route} {input}: {statuses:?}, not {expected:?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

async fn status(client: &Client, method: &str, route: &str, input: &str) -> u16 {
    let path = route
        .replace("/teams/{id}", &format!("/teams/{TEAM_ID}"))
        .replace("{key}", "mine")
        .replace("{id}", "1")
        .replace("{name}", "snowlink-0.css");
    let request = match method {
        "GET" => client.request(method, &format!("{path}?{input}")),
        _ if input.starts_with('{') => client
            .with("content-type", "application/json")
            .request(method, &path)
            .body(input.to_owned()),
        _ => {
            let client = client.with("content-type", "application/x-www-form-urlencoded");
            client.request(method, &path).body(format!("{input}&csrf={}", client.csrf()))
        }
    };
    let reply = Reply::to(request).await;
    if reply.header("location").starts_with("/-/login?next=") { LOGIN } else { reply.status }
}

/// Users and teams share their numbers, and each test makes its team after one user.
const TEAM_ID: u8 = 2;
