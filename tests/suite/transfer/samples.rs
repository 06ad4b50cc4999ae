//! Files that are easy to misread, each with the links that it holds.

use super::{Imported, sample_path};
use crate::harness::Deployment;

const AUTUMN: &str = "autumn https://example.com/menu?days=4,5 title=Café, late";
const STAFF: &str = "staff https://example.org/staff";
const SPAM: &str = "spam https://example.org/spam";
const MAP: &str = "map https://example.org/map";
const EXPIRY: &str = "expires_at=2100-01-01T00:00:00Z";

#[track_caller]
fn gives(name: &str, refused: usize, links: &[&str]) -> Imported {
    let deployment = Deployment::sqlite();
    let imported = deployment.import(std::fs::read(sample_path(name)).unwrap(), &[]);
    assert_eq!(deployment.links(), links, "{}", imported.report);
    imported.counts(links.len(), 0, refused)
}

#[test]
fn an_ordinary_sheet_is_not_taken_for_a_shorteners_export() {
    let links =
        ["menu https://example.com/menu title=Menu", "shop/tea https://example.com/tea title=Tea"];
    gives("short-long.csv", 0, &links).says("a table of links");
    let links = ["menu https://example.com/menu", "menu-mail https://example.com/menu?m"];
    gives("campaign.csv", 0, &links).says("a table of links").says("left out: “Source”, “Medium”.");
}

#[test]
fn bitlys_engagements_are_clicks() {
    let links = [
        "menu https://example.com/menu title=Menu clicks=41",
        "4kQz9Lm https://example.com/hours title=Hours clicks=7",
    ];
    gives("bitly-current.csv", 0, &links).says("a Bitly export");
}

#[test]
fn polrs_disabled_and_secret_links_come_in_turned_off() {
    let links = [
        "menu https://example.com/menu clicks=12",
        "spam https://example.com/banned clicks=3 disabled=true",
        "plans https://example.com/private clicks=1 disabled=true",
    ];
    let imported = gives("polr.csv", 0, &links).says("a Polr table").says("turned off: “plans”");
    assert!(!imported.report.contains("ab12"), "the secret is shown");
}

#[test]
fn a_field_of_any_item_is_listed_and_no_item_is_taken_for_a_wrapper() {
    gives("uneven-fields.json", 0, &["a https://example.com/a", "b https://example.com/b"])
        .says("left out: “comment”, “redirectWithQuery”.");
    let links = ["menu https://example.com/menu", "hours https://example.com/hours"];
    gives("wrapper-lookalike.jsonl", 0, &links).says("left out: “items”.");
}

#[test]
fn a_legacy_encoding_is_recognised_and_named() {
    let link = "меню https://example.com/menu title=Меню ресторана";
    gives("windows-1251.csv", 0, &[link]).says("read as windows-1251");
}

#[test]
fn phpmyadmins_json_and_a_map_of_keys_are_read() {
    let hours = "hours https://example.com/hours";
    let imported =
        gives("phpmyadmin.json", 0, &["menu https://example.com/menu title=Menu clicks=12", hours]);
    assert!(!imported.says("a YOURLS table").report.contains("--time-zone"));
    gives("key-map.json", 0, &["menu https://example.com/menu", hours]).says("a map of keys");
}

#[test]
fn netlifys_plain_rules_come_in_and_its_wildcard_does_not() {
    let links = [
        "menu https://example.com/menu forward_query=true",
        "hours https://example.com/hours redirect_status=302 forward_query=true",
    ];
    gives("_redirects", 1, &links).says("line 5: “/*” has a wildcard");
}

#[test]
fn an_sql_dump_is_refused_with_the_way_to_a_csv() {
    let dump = super::sample("yourls-dump.sql");
    Deployment::sqlite().import(dump, &[]).stops("an SQL dump").says("as CSV");
}

#[test]
fn sink() {
    let links: [&str; _] = [
        &format!("{AUTUMN} tags=[food] forward_query=true"),
        &format!("{MAP} {EXPIRY}"),
        &format!("{STAFF} disabled=true"),
        &format!("{SPAM} disabled=true"),
    ];
    gives("sink.json", 0, &links).says("a Sink export").says("as “apple” shows");
}

#[test]
fn snapp() {
    let links: [&str; _] = [
        &format!("{AUTUMN} clicks=1234"),
        &format!("{MAP} clicks=30 {EXPIRY} max_clicks=10 uses=9"),
        &format!("{STAFF} disabled=true"),
        &format!("{SPAM} disabled=true"),
    ];
    gives("snapp.csv", 0, &links).says("a Snapp export");
}

#[test]
fn golink() {
    gives("golink.jsonl", 1, &["autumn https://example.com/menu?days=4,5 forward_query=true"])
        .says("a golink export")
        .says("is a template");
}

#[test]
fn rebrandly() {
    let links: [&str; _] = [
        &format!("{AUTUMN} tags=[food] clicks=1234 forward_query=true"),
        "gone https://example.org/gone clicks=7 deleted",
    ];
    gives("rebrandly.json", 0, &links).says("a Rebrandly export").says("on old.example.net");
}

#[test]
fn short_io() {
    let links: [&str; _] = [
        &format!("{AUTUMN} tags=[food] redirect_status=302 forward_query=true"),
        &format!("{MAP} {EXPIRY} max_clicks=10"),
        &format!("{STAFF} forward_query=true disabled=true"),
    ];
    gives("short-io.json", 0, &links).says("a Short.io export").says("as “iphoneURL” shows");
}

#[test]
fn dubs_api() {
    let links: [&str; _] = [
        &format!("{AUTUMN} tags=[food] clicks=1234 forward_query=true"),
        &format!("{MAP} {EXPIRY} forward_query=true"),
        &format!("{STAFF} forward_query=true disabled=true"),
        &format!("{SPAM} forward_query=true disabled=true"),
    ];
    let report = gives("dub.json", 0, &links).says("a Dub export").says("country_urls").report;
    assert!(!report.contains("no passwords") && !report.contains("open sesame"), "{report}");
}

#[test]
fn shlinks_api() {
    let links: [&str; _] = [
        &format!("{AUTUMN} tags=[food] clicks=1234 bots=66 forward_query=true"),
        &format!("{MAP} clicks=4 bots=6 {EXPIRY} max_clicks=10 uses=10"),
    ];
    gives("shlink.json", 0, &links)
        .says("“hasRedirectRules” shows, and that is not imported: “map”.")
        .says("The source has 3 links, and this file 2");
}

#[test]
fn kutts_list_for_admins() {
    let link = "autumn https://example.com/menu?days=4,5 clicks=1234";
    gives("kutt-admin.json", 0, &[link]).says("a Kutt export").says("on old.example.net");
}
