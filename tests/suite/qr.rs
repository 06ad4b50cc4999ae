//! QR codes in every style, read back by zbar.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::Rgb;

use crate::harness::browser::Browser;
use crate::harness::{Deployment, json, pictures};

#[tokio::test]
#[ignore = "needs Chromium and zbar: tests/run"]
async fn every_style_of_both_formats_reads_as_the_short_url() {
    let (browser, deployment) = (Browser::start().await, Deployment::sqlite());
    let node = deployment.start(&["--base-url", "https://s.example"]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    admin.upload_logo(pictures::logo(500)).await.is(303);
    for key in ["k", "春のセール", &"long-".repeat(20)] {
        admin.create(json!({"url": "example.com", "key": key})).await;
        let short_url = admin.link(key).await["short_url"].clone();
        for style in [
            "",
            "color=0f766e&background=fff7ed",
            "color=%23777&size=300",
            "logo=true",
            "logo=true&color=7c2d12&background=fde68a&size=500",
        ] {
            let path = format!("/api/v1/links/{key}/qr?{style}");
            let png = admin.get(&format!("{path}&format=png")).await.is(200).bytes;
            assert_eq!(pictures::scan(&png), short_url, "{path}");

            let svg = BASE64_STANDARD.encode(admin.get(&path).await.is(200).bytes);
            browser.open(&format!("data:image/svg+xml;base64,{svg}")).await;
            let drawn = browser.page.screenshot().await.unwrap();
            assert_eq!(pictures::scan(&drawn), short_url, "{path} as SVG");
        }
    }
}

#[tokio::test]
async fn a_file_has_the_keys_name_and_the_size_and_colours_that_were_asked_for() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    admin.create(json!({"url": "example.com", "key": "a/b"})).await;
    let path = "/-/qr?key=a/b&format=png&color=003366&background=ffeedd&size=301";
    let file = node.get(path).await.is(200);
    assert_eq!(file.header("content-disposition"), "attachment; filename=\"a-b.png\"");
    let picture = image::load_from_memory(&file.bytes).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (301, 301));
    assert_eq!((picture[(0, 0)], picture[(40, 40)]), (Rgb([255, 238, 221]), Rgb([0, 51, 102])));

    admin.patch("a%2Fb", json!({"url": "example.com/other"})).await.is(200);
    assert_eq!(node.get(path).await.bytes, file.bytes, "it depends on the key alone");

    for (style, field) in [
        ("color=red", "color"),
        ("color=eee", "color"),
        ("color=fff&background=000", "color"),
        ("background=%22/%3E", "background"),
        ("size=63", "size"),
        ("size=2049", "size"),
        ("logo=true", "logo"),
    ] {
        let refusal =
            node.get(&format!("/-/qr?key=a/b&{style}")).await.problem(400, "invalid_field");
        assert_eq!(refusal.json()["field"], field, "{style}");
    }

    admin.upload_logo(pictures::logo(64)).await.is(303);
    let file = node.get(&format!("{path}&logo=true")).await.is(200);
    let picture = image::load_from_memory(&file.bytes).unwrap().into_rgb8();
    assert_eq!(picture[(150, 150)], Rgb([20, 40, 30]));
}

#[tokio::test]
async fn the_page_warns_of_a_code_that_no_phone_can_follow() {
    let deployment = Deployment::sqlite();
    let token = deployment.user("user");
    for (args, warns) in [(&[][..], true), (&["--base-url", "http://s.example.com"], false)] {
        let node = deployment.start(args);
        node.token(&token).create(json!({"url": "example.com", "title": "Poster"})).await;
        let page = node.login("user").await.get("/-/links/1/qr").await.is(200);
        assert_eq!(page.text.contains("works only on this computer"), warns);
    }
}
