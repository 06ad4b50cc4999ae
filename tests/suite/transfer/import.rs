//! `snowlink import`: bad rows, second runs, crashes, dry runs and domains.

use std::collections::HashSet;
use std::process::Stdio;

use super::{MAP, MENU, sample};
use crate::harness::{Deployment, json, within};

on_both_stores!(
    bad_rows_are_reported_and_the_others_go_in,
    rows_without_a_key_get_one_and_keep_it,
    a_dry_run_reports_the_same_and_writes_nothing,
    taken_keys_after_a_long_run_of_new_ones_are_still_told_apart,
    a_run_after_a_kill_ends_with_each_link_once,
    several_unknown_hosts_have_to_be_placed,
    keys_that_could_not_be_chosen_here_still_work,
    a_generated_key_steps_around_the_files_own,
);

const MIXED: &str = "key,url,clicks,created
good,https://example.com/1,5,2024-01-31
taken,https://example.com/2,,
bad-url,javascript:alert(1),,
api/x,https://example.com/3,,
many,https://example.com/4,lots,
when,https://example.com/5,,someday
good,https://example.com/6,,
good,https://example.com/1,,
,https://example.com/7,,
,https://example.com/7,,
";

async fn bad_rows_are_reported_and_the_others_go_in(deployment: Deployment) {
    let node = deployment.start(&[]);
    node.create(json!({"url": MAP, "key": "taken"})).await;
    deployment
        .import(MIXED, &[])
        .counts(2, 2, 6)
        .says("line 3: The key “taken” is taken")
        .says("line 4: Links of the kind “javascript:”")
        .says("line 5: “api/x” is reserved")
        .says("line 6: “lots” under “clicks”")
        .says("line 7: “someday” under “created”")
        .says("line 8: The key “good” is taken");
    node.visit("good").await.leads_to("https://example.com/1");
    node.visit("taken").await.leads_to(MAP);
    node.visit("many").await.is(404);

    deployment.import(MIXED.replace("lots", "9"), &[]).counts(1, 4, 5);
    assert_eq!(deployment.exported("link").len(), 4);
}

async fn rows_without_a_key_get_one_and_keep_it(deployment: Deployment) {
    let node = deployment.start(&[]);
    let known = node.shorten(MAP).await.key();
    let base = ["--base-url", node.url.as_str()];
    let list = format!("{MENU}\n{MAP}\n\nexample.com/new\n{MENU}\n");
    let table = deployment.import(&list, &base).counts(2, 2, 0).says("a list of URLs").table;
    let rows = csv::Reader::from_reader(table.as_bytes()).into_deserialize();
    let rows: Vec<(String, String)> = rows.map(Result::unwrap).collect();
    assert_eq!((rows.len(), &rows[0]), (4, &rows[3]));
    assert_eq!(rows[1].1, format!("{}/{known}", node.url));
    for (url, short_url) in &rows {
        node.get(short_url.strip_prefix(&node.url).unwrap()).await.leads_to(url);
    }
    assert_eq!(deployment.import(&list, &base).counts(0, 4, 0).table, table);

    let titled = format!("title,url\nOne,{MAP}\nTwo,{MAP}\n");
    let table = deployment.import(&titled, &base).counts(2, 0, 0).table;
    assert_eq!(deployment.import(&titled, &base).counts(0, 2, 0).table, table);
    assert_eq!(node.shorten(MAP).await.is(200).key(), known);
}

async fn a_dry_run_reports_the_same_and_writes_nothing(deployment: Deployment) {
    deployment.run(&["shorten", MAP, "--key", "taken"]);
    // The repeats lie batches apart from the rows that they repeat.
    let filler: String = (0..3000).map(|n| format!("k{n},https://example.com/{n},,\n")).collect();
    let file = format!("{MIXED}{filler}{MIXED}");
    let everything = || ["link", "counters", "domain"].map(|kind| deployment.exported(kind));
    let before = everything();

    let dry = deployment.import(&file, &["--dry-run"]).counts(3002, 6, 12);
    assert_eq!(everything(), before);
    let real = deployment.import(&file, &[]);
    let sample = dry.report.find("Line  Short URL").unwrap()..dry.report.find("Read as").unwrap();
    let sample = &dry.report[sample];
    assert!(sample.contains("  refused\n"), "{sample}");
    let as_if_real = dry.report.replace(sample, "").replace("to import,", "imported,");
    let last_line = "To undo this import: snowlink imports undo 1";
    assert_eq!(
        as_if_real.replace("This was a dry run: nothing was written.", last_line),
        real.report
    );
}

#[test]
fn no_database_is_made_by_a_dry_run_or_for_a_missing_file() {
    let deployment = Deployment::sqlite();
    deployment.import(sample("dub.csv"), &["--dry-run"]).counts(2, 0, 0);
    assert!(deployment.refuse(&["import", "absent.csv"]).contains("cannot read absent.csv"));
    assert!(!deployment.path("snowlink.db").exists());
    assert!(
        !deployment.import(sample("dub.csv"), &["--owner", "x"]).says("no user named").succeeded
    );
}

async fn a_run_after_a_kill_ends_with_each_link_once(deployment: Deployment) {
    const ROWS: usize = 20_000;
    let key = |n: usize| if n % 4 == 3 { String::new() } else { format!("k{n}") };
    let rows: String =
        (0..ROWS).map(|n| format!("{},https://example.com/{n},2\n", key(n))).collect();
    let file = format!("key,url,clicks\n{rows}");
    std::fs::write(deployment.path("big.csv"), &file).unwrap();
    let token = deployment.user("admin");
    let node = deployment.start(&[]);
    let api = node.token(&token);

    let mut command = deployment.command(&["import", "big.csv"]);
    let mut first = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    within(60, "the first batch", async || api.get("/api/v1/links/k0").await.status == 200).await;
    // The server goes on serving and making links meanwhile.
    node.visit("k1").await.leads_to("https://example.com/1");
    node.shorten(MAP).await.is(201);
    first.kill().unwrap();
    first.wait().unwrap();
    let done = deployment.exported("link").len() - 1;
    assert!(done < ROWS, "the import was over before the kill");

    let record = deployment.run(&["imports", "list"]);
    assert!(record.contains(&format!("unfinished\t{done} imported\tbig.csv")), "{record}");
    let table = deployment.import(&file, &[]).counts(ROWS - done, done, 0).table;
    assert_eq!(table.lines().count(), ROWS / 4 + 1);
    let links = deployment.exported("link");
    let urls: HashSet<_> = links.iter().map(|link| &link["url"]).collect();
    assert_eq!((links.len(), urls.len()), (ROWS + 1, ROWS + 1));
}

async fn several_unknown_hosts_have_to_be_placed(deployment: Deployment) {
    let file = format!("short url,long url\nhttps://a.test/x,\"{MENU}\"\nB.test/x,{MAP}\n");
    let refused =
        deployment.import(&file, &[]).says("a.test, b.test").says("--domain a.test=default");
    assert!(!refused.succeeded && deployment.exported("link").is_empty());
    deployment.import(&file, &["--domain", "a.test=c.test"]).says("c.test is not a domain");
    deployment.import(&file, &["--domain", "typo.test=default"]).says("No link in this file");

    let placed = ["--domain", "a.test=default", "--domain", "b.test=new"];
    deployment.import(&file, &[&placed[..], &["--dry-run"]].concat()).counts(2, 0, 0);
    assert!(deployment.exported("domain").is_empty());
    deployment.import(&file, &placed).counts(2, 0, 0).says("on b.test go to the domain b.test");
    // With b.test registered, only one host is unknown.
    deployment.import(&file, &[]).counts(0, 2, 0);
    deployment.import(format!("key,url\ny,{MAP}"), &["--domain", "default=b.test"]).counts(1, 0, 0);

    let node = deployment.start(&[]);
    node.visit("x").await.leads_to(MENU);
    node.visit("y").await.is(404);
    for key in ["x", "y"] {
        node.with("host", "b.test").visit(key).await.leads_to(MAP);
    }
}

async fn keys_that_could_not_be_chosen_here_still_work(deployment: Deployment) {
    let keys = ["a", "A", "c++", "q&a", "v1.", "docs/intro", "caf%C3%A9", "007", "NULL"];
    let rows = keys.iter().zip(0..).map(|(key, n)| format!("{key},https://example.com/{n}\n"));
    let file = format!("shortCode,longUrl\n{}", rows.collect::<String>());
    deployment.import(file, &[]).counts(keys.len(), 0, 0);
    let node = deployment.start(&[]);
    for (key, n) in keys.iter().zip(0..) {
        node.visit(key).await.leads_to(&format!("https://example.com/{n}"));
    }
}

async fn a_generated_key_steps_around_the_files_own(deployment: Deployment) {
    let rows: String = (1..=9).map(|n| format!(",https://example.com/{n}\n{n},{MAP}\n")).collect();
    let counting = ["--id-scheme", "segment", "--key-order", "plain"];
    deployment.import(format!("key,url\n{rows}"), &counting).counts(18, 0, 0);
    let links = deployment.exported("link");
    let short = links
        .iter()
        .filter(|link| link["key"].as_str().unwrap().parse::<u8>().is_ok_and(|n| n < 10));
    assert_eq!(short.filter(|link| link["url"] == MAP).count(), 9);
}

async fn taken_keys_after_a_long_run_of_new_ones_are_still_told_apart(deployment: Deployment) {
    deployment.import(format!("key,url\nsame,{MAP}\nother,{MAP}\n"), &[]).counts(2, 0, 0);
    let filler: String = (0..3000).map(|n| format!("k{n},https://example.com/{n}\n")).collect();
    let file = format!("key,url\n{filler}same,{MAP}\nother,https://example.com/\nlast,{MAP}\n");
    deployment.import(&file, &[]).counts(3001, 1, 1).says("line 3003: The key “other” is taken");
    assert_eq!(deployment.exported("link").len(), 3003);
}

#[test]
fn a_tag_that_differs_only_by_case_comes_in_with_a_warning() {
    let deployment = Deployment::sqlite();
    let first = deployment.import("key,url,tags\na,example.com,spring\nb,example.com,spring", &[]);
    assert!(!first.report.contains("only by case"), "{}", first.report);
    let rows =
        "key,url,tags\nc,example.com,Spring\nd,example.com,new\ne,example.com,\"NEW,Spring\"";
    for options in [&["--dry-run"][..], &[]] {
        deployment.import(rows, options).says("from another only by case: “Spring”, “NEW”. ");
    }
}
