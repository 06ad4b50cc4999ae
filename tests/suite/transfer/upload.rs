//! The dashboard's import and export pages.

use reqwest::multipart::Form;

use super::{MAP, MENU, lines_of, sample, sample_path};
use crate::harness::browser::Browser;
use crate::harness::{Client, Deployment, Reply, json};

on_both_stores!(
    a_preview_writes_nothing_and_any_node_takes_the_confirmation,
    an_upload_brings_only_links_and_only_an_admins_keeps_their_owners,
    an_open_question_is_asked_without_a_second_upload,
    a_user_cannot_import_the_other_spellings_of_anothers_key,
);

/// Sends the form on `page` again, as one of its buttons would.
pub async fn go_on(client: &Client, page: &Reply, fields: &[(&'static str, &str)]) -> Reply {
    let carried = page.between("name=\"carried\" value=\"", "\"").to_owned();
    let form = Form::new().text("csrf", client.csrf().to_owned()).text("carried", carried);
    let form =
        fields.iter().fold(form, |form, (name, value)| form.text(*name, (*value).to_owned()));
    Reply::to(client.request("POST", "/-/import?carried=1").multipart(form)).await
}

async fn a_preview_writes_nothing_and_any_node_takes_the_confirmation(deployment: Deployment) {
    let token = deployment.user("mover");
    let (first, second) = (deployment.start(&[]), deployment.start(&[]));
    let mut user = first.login("mover").await;
    let file = format!("key,url,title\nmap,{MAP},<script>x</script>\n,\"{MENU}\",\nbad,<i>,\n");
    let preview = user.upload(file, "preview").await.is(200).says("Import 2 links").says("Line 4");
    assert!(["<script>x", "<b>links", "<i>"].iter().all(|markup| !preview.text.contains(markup)));
    assert!(deployment.exported("link").is_empty());

    user.url.clone_from(&second.url);
    let done =
        go_on(&user, &preview, &[("action", "import")]).await.is(200).says("2 links imported");
    let table = go_on(&user, &done, &[("action", "table")]).await.is(200);
    let key = table.between(&format!("{}/", second.url), "\n");
    done.says(key);
    first.visit(key).await.leads_to(MENU);
    assert_eq!(first.token(&token).link("map").await["title"], "<script>x</script>");
    go_on(&user, &preview, &[("action", "import")]).await.says("0 links imported, 2 already here");

    user.get("/-/export").await.is(200).says("/-/export?format=jsonl");
    user.get("/-/export?format=csv").await.is(200).says("\nmap,");
    assert_eq!(lines_of(&user.get("/-/export?format=jsonl").await.text, "link").len(), 2);
}

async fn an_upload_brings_only_links_and_only_an_admins_keeps_their_owners(deployment: Deployment) {
    let old = Deployment::sqlite();
    let old_token = old.user("admin-elsewhere");
    let fields = json!({"url": MAP, "key": "locked", "password": "open sesame"});
    old.start(&[]).token(&old_token).create(fields).await;
    let more = r#"{"type":"block","host":"example.com"}
        {"type":"domain","host":"go.test","shares_keys":false}
        {"type":"link","key":"gift","url":"https://example.com/","owner":"other"}"#;
    let file = format!("{}\n{more}", old.run(&["export", "--format", "jsonl"]));

    deployment.user("admin");
    deployment.user("other");
    let secret = deployment.exported("server");
    let node = deployment.start(&[]);
    let admin = node.login("admin").await;
    let preview =
        admin.upload(file, "preview").await.is(200).says("only the command line imports those");
    go_on(&admin, &preview, &[("action", "import")]).await.is(200).says("2 links imported");

    assert_eq!((deployment.exported("server"), deployment.exported("user").len()), (secret, 2));
    assert!(deployment.exported("domain").is_empty() && deployment.exported("block").is_empty());
    node.visit("locked").await.problem(410, "disabled");
    let other = node.login("other").await;
    other.upload(format!("key,url\nlocked,{MAP}"), "preview").await.says("taken by another link");
    let for_admin = r#"{"type":"link","key":"back","url":"https://example.com/","owner":"admin"}"#;
    other.upload(for_admin, "import").await.says("become your own");
    let owners: Vec<_> =
        deployment.exported("link").iter().map(|link| link["owner"].clone()).collect();
    assert_eq!(owners, ["admin", "other", "other"]);
}

async fn a_user_cannot_import_the_other_spellings_of_anothers_key(deployment: Deployment) {
    let node = deployment.start(&[]);
    node.token(&deployment.user("first")).create(json!({"url": MENU, "key": "Promo"})).await;
    node.token(&deployment.user("second")).create(json!({"url": MENU, "key": "Own"})).await;
    let second = node.login("second").await;
    let keys = ["promo", "Promo.", "PROMO)", "Promo/", "Promo+", "promo+", "own", "promos"];
    let file = format!("key,url\n{}", keys.map(|key| format!("{key},{MAP}\n")).concat());
    let preview = second.upload(file, "preview").await.is(200).says("case or punctuation");
    assert_eq!(preview.text.matches(">Refused<").count(), 6);
    let done = go_on(&second, &preview, &[("action", "import")]).await;
    done.says("2 links imported, 0 already here, 6 refused");
    node.visit("promo").await.leads_to(MENU);
    node.visit("own").await.leads_to(MAP);
}

async fn an_open_question_is_asked_without_a_second_upload(deployment: Deployment) {
    deployment.user("mover");
    let node = deployment.start(&[]);
    let user = node.login("mover").await;
    let file = format!("short link,url,date\na.test/x,{MAP},03/04/2025\nb.test/y,{MAP},\n");
    let asked = user.upload(file, "preview").await.is(400).says("is ambiguous");
    let order = ("date_order", "mdy");
    go_on(&user, &asked, &[order]).await.is(400).says("a.test, b.test");
    go_on(&user, &asked, &[order, ("domains", "a.test=new")])
        .await
        .is(400)
        .says("An admin can add");
    let placed = ("domains", "a.test=default, b.test=default");
    go_on(&user, &asked, &[order, placed]).await.is(200).says("4 Mar 2025").says("Import 2 links");
    user.upload("PK\x03\x04", "preview")
        .await
        .is(400)
        .says("save it as xlsx or CSV")
        .says("type=\"file\"");
}

#[tokio::test]
async fn an_upload_needs_a_login_our_form_and_a_size_within_the_limit() {
    let deployment = Deployment::sqlite();
    deployment.user("mover");
    let node = deployment.start(&[]);
    let user = node.login("mover").await;
    node.upload(sample("dub.csv"), "preview").await.is(303);
    user.with("origin", "https://other.test").upload(sample("dub.csv"), "preview").await.is(403);
    user.get("/-/import").await.is(200).says("up to 8 MiB");

    let padded = |bytes: usize| format!("{MAP}\n{}", format!("{:1023}\n", "").repeat(bytes / 1024));
    let largest = user.upload(padded((8 << 20) - 1024), "preview").await.is(200);
    go_on(&user, &largest, &[("action", "import")]).await.is(200).says("1 link imported");
    user.upload(padded(8 << 20), "preview").await.is(413).says("8 MiB at most");

    // The refusal does not wait for a body, which here never comes.
    let request = user.request("GET", "/").build().unwrap();
    let cookie = request.headers()["cookie"].to_str().unwrap();
    let head = format!(
        "POST /-/import HTTP/1.1\r\nhost: test\r\ncookie: {cookie}\r\ncontent-length: 9000000\r\n\
         content-type: multipart/form-data; boundary=x\r\n\r\n"
    );
    let answer = node.raw(head.as_bytes()).await;
    assert!(answer.starts_with("HTTP/1.1 413") && answer.contains("snowlink import"), "{answer}");
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn a_person_maps_imports_and_undoes_a_file_in_a_browser_without_scripts() {
    let deployment = Deployment::sqlite();
    deployment.user("mover");
    let (node, browser) = (deployment.start(&[]), Browser::start().await);
    browser.devtools("Emulation.setScriptExecutionDisabled", json!({"value": true})).await;
    browser.log_in(&node.url, "mover").await;
    browser.press("Import from elsewhere").await;
    browser.find("#file").await.send_keys(&sample_path("bitly.csv")).await.unwrap();
    browser.press("Preview").await;
    assert!(browser.text("#sample").await.contains("Also 3vRt8Wn"));
    browser.find("#column2").await.select_by_label("Leave out").await.unwrap();
    browser.press("Preview with these columns").await;
    assert!(!browser.text("#sample").await.contains("autumn"));
    browser.find("#column4").await.select_by_label("Leave out").await.unwrap();
    browser.press("Import 3 links").await;
    assert!(browser.text("main").await.contains("Nothing is imported yet"));
    assert_eq!(deployment.count("links"), 0);
    browser.press("Import 3 links").await;
    assert!(browser.text("#summary").await.contains("a Bitly export: 3 links imported"));
    node.visit("3vRt8Wn").await.leads_to(MENU);
    node.visit("autumn").await.is(404);
    browser.press("Undo…").await;
    browser.press("Undo the import").await;
    assert!(browser.text("main").await.contains("3 links were removed"));
    node.visit("3vRt8Wn").await.is(410);
    assert_eq!(browser.complaints().await, [""; 0]);
}
