//! Slips in a new target are refused with their cause. Real URLs and stored targets are kept.

use crate::harness::{Deployment, json};

on_both_stores!(
    a_slip_is_refused_wherever_a_target_is_given,
    real_urls_that_resemble_slips_are_kept,
    a_stored_slip_can_be_kept_gone_back_to_and_restored,
);

async fn a_slip_is_refused_wherever_a_target_is_given(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    let key = user.shorten("https://example.com/").await.key();
    for (url, cause) in [
        ("https://https://a.example/x", "starts twice"),
        ("https://a.example/x https://b.example/y", "two URLs"),
        ("www.example,com", "comma"),
        ("12:30", "a time"),
        ("ftp://a.example/", "--extra-schemes"),
    ] {
        user.shorten(url).await.problem(400, "invalid_url").says(cause);
        user.patch(&key, json!({"url": url})).await.problem(400, "invalid_url").says(cause);
        node.form("/", &[("url", url)]).await.is(400).says(cause);
        assert!(deployment.refuse(&["shorten", url]).contains(cause));
        let import = deployment.feed(&["import", "-"], format!("key,url\nk,\"{url}\"").as_bytes());
        assert!(String::from_utf8_lossy(&import.stderr).contains(cause), "{import:?}");
    }
    assert_eq!(deployment.count("links"), 1);
    node.visit(&key).await.leads_to("https://example.com/");
}

async fn real_urls_that_resemble_slips_are_kept(deployment: Deployment) {
    let node = deployment.start(&[]);
    let unchanged = [
        "https://web.archive.org/web/2020/https://a.example/x",
        "https://a.example/?url=https://b.example/",
        "https://a.example/maps/@52.5,13.4,15z",
        "https://my_host.a.example/",
        "mailto:a@a.example,b@a.example",
        "tel:12:30",
        "sms:+15550199,+15550198",
    ];
    let tidied = [
        ("https://a.example/a b?c=d e", "https://a.example/a%20b?c=d%20e"),
        (
            "https://a.example/?text=See https://b.example",
            "https://a.example/?text=See%20https://b.example",
        ),
        ("localhost:3000", "https://localhost:3000/"),
        ("192.168.1.5:8080", "https://192.168.1.5:8080/"),
    ];
    for (url, location) in unchanged.map(|url| (url, url)).into_iter().chain(tidied) {
        node.visit(&node.shorten(url).await.is(201).key()).await.leads_to(location);
    }
}

async fn a_stored_slip_can_be_kept_gone_back_to_and_restored(deployment: Deployment) {
    const SLIP: &str = "https://www.example,com/";
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user")).login("user").await;
    let key = user.create(json!({"url": "example.com", "key": "old"})).await;
    deployment.sql(&format!("UPDATE links SET url = '{SLIP}'"));

    for url in [SLIP, "www.example,com"] {
        user.patch(&key, json!({"url": url, "title": url})).await.is(200);
    }
    user.patch(&key, json!({"url": "example.com/mended"})).await.is(200);
    let page = format!("/-/links/{}", deployment.sql("SELECT id FROM links"));
    user.form(&page, &[("action", "revert"), ("url", SLIP)]).await.is(303);
    node.visit(&key).await.leads_to(SLIP);

    for format in ["jsonl", "csv"] {
        let export = deployment.run(&["export", "--format", format]);
        let copy = Deployment::sqlite();
        assert!(copy.feed(&["import", "-"], export.as_bytes()).status.success());
        copy.start(&[]).visit(&key).await.leads_to(SLIP);
        user.upload(export, "preview").await.says("1 already here, 0 refused");
    }
}
