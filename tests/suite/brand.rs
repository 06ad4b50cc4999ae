//! The site's name, logo, colour and contact address, on the pages that visitors see.

use crate::harness::{Client, Deployment, json, pictures, within};

on_both_stores!(visitors_see_the_brand_on_every_node_and_after_a_move);

const FIELDS: [(&str, &str); 3] =
    [("name", "Town <library>"), ("color", "#0F766E"), ("contact", "help@library.example")];

/// Checks the brand on a page, and returns the logo's file.
async fn logo_on(visitor: &Client, path: &str, heading: &str) -> Vec<u8> {
    let page = visitor.with("accept", "text/html").get(path).await;
    let page = page.says("Town &#60;library&#62;").says("href=\"mailto:help@library.example\"");
    assert_eq!(page.between("<h1>", "</h1>"), heading);
    assert!(!page.text.contains("Snowlink"));
    let sheet = format!("/-/assets/color-{}", page.between("/-/assets/color-", "\""));
    visitor.get(&sheet).await.is(200).says("--brand: #0f766e");
    visitor.get(page.between("<img src=\"", "\"")).await.is(200).bytes
}

async fn visitors_see_the_brand_on_every_node_and_after_a_move(deployment: Deployment) {
    let (here, there) = (deployment.start(&[]), deployment.start(&[]));
    let admin = here.token(&deployment.user("admin")).login("admin").await;
    admin
        .create(json!({"url": "example.com", "key": "past", "expires_at": "2020-01-01T00:00:00Z"}))
        .await;
    admin.create(json!({"url": "example.com", "key": "locked", "password": "secret"})).await;
    let export = || deployment.run(&["export", "--format", "jsonl"]);
    assert!(export().starts_with(r#"{"type":"snowlink","version":1,"#));

    admin.form("/-/site", &FIELDS).await.is(303);
    admin.upload_logo([pictures::logo(1000), b"<script>".into()].concat()).await.is(303);
    within(2, "the logo", async || there.get("/").await.text.contains("/-/assets/logo-")).await;
    logo_on(&there, "/nothing", "Nothing here").await;
    logo_on(&there, "/locked", "This link has a password").await;
    logo_on(&there, "/locked+", "This link keeps its target private").await;
    let logo = logo_on(&there, "/past", "This link has expired").await;
    assert_eq!(image::load_from_memory(&logo).unwrap().width(), 384);
    assert!(!logo.ends_with(b"<script>"));

    assert!(export().starts_with(r#"{"type":"snowlink","version":2,"#));
    admin.get("/api/v1/export?format=jsonl").await.says(r#""version":1,"#);
    let moved = Deployment::sqlite();
    assert!(moved.feed(&["import", "-"], export().as_bytes()).status.success());
    assert_eq!(logo_on(&moved.start(&[]), "/past", "This link has expired").await, logo);
}

#[tokio::test]
async fn a_bad_logo_colour_or_contact_is_refused_with_its_cause() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("admin");
    let admin = node.login("admin").await;
    admin.upload_logo(b"<svg onload='alert(1)'/>".into()).await.is(400).says("not a PNG");
    admin.upload_logo(pictures::logo(64)[..100].into()).await.is(400).says("damaged");
    admin.upload_logo(pictures::logo(2049)).await.is(400).says("2048 pixels wide and high at most");
    admin.upload_logo(vec![0; (1 << 20) + 1]).await.is(413).says("1 MiB at most");
    for (field, text, cause) in [
        ("color", "red; x: y", "is not a colour"),
        ("contact", "javascript:alert(1)", "Enter a mail address"),
        ("name", &"n".repeat(61), "60"),
    ] {
        admin.form("/-/site", &[(field, text)]).await.is(400).says(cause).says(text);
    }
    assert_eq!(deployment.count("brand WHERE coalesce(name, color, contact, logo) IS NULL"), 1);
}
