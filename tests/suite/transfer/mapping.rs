//! Seeing how a file is read and correcting it, and what an import must not pass over in silence.

use std::io::Write;
use std::process::Stdio;

use super::upload::go_on;
use super::{MAP, lines_of, sample};
use crate::harness::{Deployment, json};

on_both_stores!(
    a_row_that_matches_a_deleted_link_says_so,
    rows_without_a_key_add_up_and_are_known_after_an_edit,
    a_part_of_an_export_keeps_deleted_links_and_aliases,
);

/// The lines of `report`, with one space between their words.
fn squeezed(report: &str) -> Vec<String> {
    report.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_dry_run_shows_the_mapping_and_options_change_it() {
    let deployment = Deployment::sqlite();
    let file = format!("Kurz,Ziel,Status,Ende,Notes\nmap,{MAP},paused,2100-01-01,Old\n");
    let options =
        ["--column", "key=kurz", "--column", "expires_at=Ende", "--ignore-column", "Notes"];
    let report = deployment.import(&file, &[&options[..], &["--dry-run"]].concat()).report;
    for line in [
        "Kurz key map",
        "Notes (left out) Old",
        "Line Short URL Target Clicks Expires Cap State",
        &format!("2 127.0.0.1:8080/map {MAP} 0 2100-01-01T00:00:00Z - disabled"),
    ] {
        let shown = squeezed(&report).iter().any(|own| own.replace("http://", "") == line);
        assert!(shown, "no {line:?} in {report}");
    }
    deployment.import(&file, &["--dry-run"]).says("If one holds the keys").says("(a new key)");
    deployment.import(&file, &["--column", "key=Slug"]).stops("no column “Slug”").says("Kurz");
    deployment.import(&file, &["--column", "slug=Kurz"]).stops("“slug” is not a field");
    deployment.import(&file, &["--column=url=Kurz", "--column=url=Ziel"]).stops("takes one column");
    deployment.import(&file, &options).counts(1, 0, 0);
    assert_eq!(
        deployment.links(),
        [format!("map {MAP} expires_at=2100-01-01T00:00:00Z disabled=true")]
    );
}

#[test]
fn a_source_can_be_named_or_turned_off() {
    let deployment = Deployment::sqlite();
    let plugin = sample("yourls-plugin.csv");
    deployment.import(&plugin, &["--source", "table", "--dry-run"]).says("left out: “source”");
    deployment.import(&plugin, &["--source", "tinyurl"]).stops("The sources are");
    deployment
        .import(format!("source,target\n/a/,{MAP}"), &["--source", "yourls-plugin"])
        .counts(1, 0, 0);
    deployment.import(format!("b,{MAP}"), &[]).stops("no header").says("--column 'url=column 2'");
    let by_number = ["--column", "key=column 1", "--column", "url=column 2"];
    deployment.import(format!("b,{MAP}"), &by_number).counts(1, 0, 0);
    assert_eq!(deployment.links(), [format!("a {MAP}"), format!("b {MAP}")]);
}

#[tokio::test]
async fn columns_that_disagree_stop_the_import_until_one_is_chosen() {
    let deployment = Deployment::sqlite();
    deployment.user("mover");
    let file = format!("Key,Short URL,URL\na,s.test/a,{MAP}\nb,s.test/<i>,{MAP}\n");
    deployment.import(&file, &[]).stops("“Key” and “Short URL” both").says("--column key=Key");

    let node = deployment.start(&[]);
    let user = node.login("mover").await;
    let asked = user.upload(file, "import").await.is(400).says("both give the key");
    assert!(deployment.links().is_empty() && !asked.text.contains("<i>"));
    let choice = ("column2", "=Short URL");
    let preview =
        go_on(&user, &asked, &[choice]).await.is(200).says("value=\"=Short URL\" selected");
    go_on(&user, &preview, &[choice, ("action", "import")]).await.says("2 links imported");
    assert_eq!(deployment.links(), [format!("a {MAP}"), format!("b {MAP}")]);
}

#[test]
fn doubtful_cells_are_refused_or_flagged() {
    let rows =
        format!("c#,{MAP},\nwhat?,{MAP},\n1.23E+11,{MAP},\nnew,{MAP},Draft\nx,3.5,\n#N/A,{MAP},\n");
    Deployment::sqlite()
        .import(format!("Links of 2025\nkey,url,status\n{rows}Total,,\nf,ftp://a.test/,"), &[])
        .counts(4, 0, 3)
        .says("part of a key: “c#”, “what?”.")
        .says("has rounded: “1.23E+11”.")
        .says("come in open: “new”.")
        .says("line 7: “3.5” looks like a number")
        .says("line 8: “#N/A” under “key” is a spreadsheet's error")
        .says("--extra-schemes")
        .says("Line 1: What stands above the header was left out.")
        .says("Line 9: A row of totals was left out.");
}

#[test]
fn what_may_have_been_meant_otherwise_is_pointed_out() {
    for (header, row, remark) in [
        ("key,aliases,url", "a,c#", "a key with #, ? or \\"),
        ("key,url", "N/A", "may stand for “no key”"),
        ("key,short url,url", "tea,s.test/shop/tea", "a path before their key"),
        ("key,active,url", "a,", "an empty cell in the column"),
        ("Link,Landing page", "https://s.test/a", "“Landing page” holds URLs too"),
        ("Short link,Destination URL", "s.test/a", "choose the source “dub”"),
    ] {
        let file = format!("{header}\n{row},{MAP}");
        Deployment::sqlite().import(file, &["--dry-run"]).counts(1, 0, 0).says(remark);
    }
    let list = format!("{MAP}/@52.5,13.4\n{MAP}/@27.7,85.3");
    let deployment = Deployment::sqlite();
    deployment.import(&list, &[]).stops("choose the source “list”");
    deployment.import(&list, &["--source", "list"]).counts(2, 0, 0);
    assert!(deployment.links()[0].ends_with("/@52.5,13.4"));
    let two = format!(r#"[{{"url":["{MAP}","{MAP}"]}}]"#);
    deployment.import(two, &[]).counts(0, 0, 1).says("two URLs");
}

#[tokio::test]
async fn a_change_that_was_not_previewed_is_not_imported() {
    let deployment = Deployment::sqlite();
    deployment.user("mover");
    let node = deployment.start(&[]);
    let user = node.login("mover").await;
    let mut page = user.upload(format!("key,Other,url\na,b,{MAP}"), "preview").await;
    for (answer, links) in [("Nothing is imported yet", 0), ("1 link imported", 1)] {
        let previewed = page.between("name=\"previewed\" value=\"", "\"");
        let fields = [("previewed", previewed), ("column2", "key=Other"), ("action", "import")];
        page = go_on(&user, &page, &fields).await.says(answer);
        assert_eq!(deployment.links(), vec![format!("b {MAP}"); links]);
    }
}

async fn a_row_that_matches_a_deleted_link_says_so(deployment: Deployment) {
    let node = deployment.start(&[]);
    let api = node.token(&deployment.user("mover"));
    let file =
        format!("key,url,aliases\ndeleted,{MAP},\npurged,{MAP},\nkept,{MAP},alias\n,{MAP},\n");
    let table = deployment.import(&file, &["--owner", "mover"]).counts(4, 0, 0).table;
    let generated = table.trim_end().rsplit('/').next().unwrap();
    for path in ["deleted", "purged?purge=true", generated] {
        api.send("DELETE", &format!("/api/v1/links/{path}")).await.is(204);
    }
    api.patch("kept", json!({"aliases": []})).await.is(200);
    deployment
        .import(&file, &["--owner", "mover"])
        .counts(0, 0, 4)
        .says("“deleted” is here as a deleted link")
        .says("“purged” belongs to a link that was deleted and purged")
        .says("“alias” is here as a removed alias")
        .says(&format!("here as the deleted link “{generated}”"));
}

async fn rows_without_a_key_add_up_and_are_known_after_an_edit(deployment: Deployment) {
    let node = deployment.start(&[]);
    let api = node.token(&deployment.user("mover"));
    // The rows of one link lie batches apart, and the first has no clicks.
    let filler: String = (0..1500).map(|n| format!("https://example.com/{n},1\n")).collect();
    let file = format!("url,clicks\n{MAP},\n{filler}{MAP},5\nexample.org/map,7\n");
    let import = || deployment.import(&file, &["--owner", "mover"]);
    let table = import().counts(1501, 2, 0).says("clicks added up").table;
    let key = |row| table.lines().nth(row).unwrap().rsplit('/').next().unwrap();
    assert_eq!(api.link(key(1)).await["clicks"], 12);

    api.patch(key(1), json!({"tags": ["x"]})).await.is(200);
    assert_eq!(import().counts(0, 1503, 0).table, table);
    api.patch(key(2), json!({"url": "example.net"})).await.is(200);
    import().counts(0, 1503, 0).says(&format!("another target since: “{}”", key(2)));
    assert_eq!(api.link(key(1)).await["clicks"], 12);
    // Shortening the URL still never gives a link that was edited.
    assert_ne!(api.shorten(MAP).await.is(201).key(), key(1));

    let by_hand = api.shorten("https://example.com/by-hand").await.key();
    for tag in ["first", "second"] {
        deployment.import("https://example.com/by-hand", &["--owner", "mover"]).counts(0, 1, 0);
        api.patch(&by_hand, json!({"tags": [tag]})).await.is(200);
    }
}

async fn a_part_of_an_export_keeps_deleted_links_and_aliases(deployment: Deployment) {
    let old = Deployment::sqlite();
    old.import(sample("bitly.csv"), &[]).counts(3, 0, 0);
    let export = old.run(&["export", "--format", "jsonl"]);
    let part: Vec<_> = export.lines().filter(|line| line.contains("\"type\":\"link\"")).collect();
    // As `split -b` leaves it, with the end of the line before.
    let file = format!("icks\":0}}\n{}", part.join("\n"));
    deployment.import(file, &[]).counts(3, 0, 1).says("read as a part");
    assert_eq!(deployment.exported("link"), lines_of(&export, "link"));
}

fn export_with_an_admin() -> String {
    let old = Deployment::sqlite();
    old.user("admin-elsewhere");
    old.import(format!("key,url\nmap,{MAP}"), &["--owner", "admin-elsewhere"]).counts(1, 0, 0);
    old.run(&["export", "--format", "jsonl"])
}

#[test]
fn each_new_admin_is_named_and_can_be_left_out() {
    let deployment = Deployment::sqlite();
    deployment.user("mover");
    let file = export_with_an_admin();
    let only = deployment.import(&file, &["--owner", "mover", "--links-only"]).counts(1, 0, 0);
    assert!(!only.report.contains("adds the admin") && deployment.exported("user").len() == 1);
    assert_eq!(deployment.exported("link")[0]["owner"], "mover");
    Deployment::sqlite()
        .import(&file, &[])
        .says("adds the admin “admin-elsewhere”")
        .says("--links-only");
}

#[test]
fn a_terminal_is_asked_before_an_admin_is_added() {
    let deployment = Deployment::sqlite();
    std::fs::write(deployment.path("all.jsonl"), export_with_an_admin()).unwrap();
    for (answer, users) in [("\n", 0), ("y\n", 1)] {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let mut keyboard = std::fs::File::from(terminal.master);
        keyboard.write_all(answer.as_bytes()).unwrap();
        let mut command = deployment.command(&["import", "all.jsonl"]);
        let output = command.stdin(Stdio::from(terminal.slave)).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("Add them? [y/N]"), "{output:?}");
        assert_eq!((deployment.exported("user").len(), deployment.links().len()), (users, users));
    }
}
