//! Bad input gets its cause and stores nothing; odd but good input is kept exactly.

use crate::harness::{Deployment, Reply, at_once, json};

on_both_stores!(targets_are_kept_exactly_or_refused_with_a_reason, bad_fields_are_refused_by_name);

async fn targets_are_kept_exactly_or_refused_with_a_reason(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    let longest = format!("https://shop.example/{}", "x".repeat(32_768 - 21));
    let (own, too_long) = (format!("{}/abc", node.url), format!("{longest}x"));
    for (url, cause) in [
        (" ", "Enter the URL"),
        ("snow", "not a URL"),
        ("two words.here", "not a URL"),
        ("http://", "empty host"),
        ("https://shop.example:99999/", "port"),
        ("mailto:", "has to follow"),
        ("sales@shop.example", "mailto:"),
        ("JavaScript:void(0)", "not allowed"),
        ("data:image/png;base64,AAAA", "not allowed"),
        ("file:///etc/hosts", "not allowed"),
        ("ftp://shop.example/", "not allowed"),
        ("https://shop.example@elsewhere.example/", "user name"),
        ("https://shop.example/1\r\nhttps://shop.example/2", "line break"),
        ("https://shop.example/\0", "control"),
        (&own, "short link of this server"),
        (&too_long, "32768 bytes"),
    ] {
        node.shorten(url).await.problem(400, "invalid_url").says(cause);
        node.form("/", &[("url", url)]).await.is(400).says(cause).says("aria-invalid");
    }
    assert_eq!(admin.keys("").await.len(), 0);

    let unchanged = [
        "https://shop.example/x%20y/",
        "https://shop.example/?q=1%2f2%2B3&r=a+b%20c&bare#part",
        "https://shop.example/empty?",
        "https://shop.example/Snow_(weather)",
        "tel:5550199",
        "sms:+15550199?body=hi",
        "mailto:sales@shop.example?subject=Order",
        &longest,
    ];
    let tidied = [
        ("https://münchen.example/ö", "https://xn--mnchen-3ya.example/%C3%B6"),
        ("https://shop.example/price list.pdf", "https://shop.example/price%20list.pdf"),
        ("\u{a0}\t<https://shop.example/quoted>\r\n", "https://shop.example/quoted"),
        ("HTTP://Shop.EXAMPLE/Cart", "http://shop.example/Cart"),
        ("shop.example/bare", "https://shop.example/bare"),
        ("shop.example:444", "https://shop.example:444/"),
    ];
    for (url, location) in unchanged.map(|url| (url, url)).into_iter().chain(tidied) {
        node.visit(&node.shorten(url).await.is(201).key()).await.leads_to(location);
    }
}

async fn bad_fields_are_refused_by_name(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    node.create(json!({"url": "https://example.com/", "key": "Büro"})).await;
    let many = |count: usize| (0..count).map(|n| format!("n{n}")).collect::<Vec<_>>();
    for (field, value, status, code, cause) in [
        ("colour", json!("red"), 400, "invalid_field", "unknown field `colour`"),
        ("url", json!(7), 400, "invalid_field", "url: wrong type"),
        ("url", json!(null), 400, "invalid_url", "Enter the URL"),
        ("key", json!("Büro"), 409, "key_taken", "Büro"),
        ("key", json!("bÜRO"), 409, "key_taken", "only by case"),
        ("key", json!("api/v2"), 400, "key_reserved", "reserved"),
        ("key", json!("a b"), 400, "invalid_key", "a space"),
        ("aliases", json!(["free", "Büro"]), 409, "key_taken", "\"aliases\""),
        ("aliases", json!(many(51)), 400, "invalid_field", "50 aliases"),
        ("tags", json!(many(33)), 400, "invalid_field", "32 tags"),
        ("tags", json!("a"), 400, "invalid_field", "expected a list"),
        ("title", json!("a\0b"), 400, "invalid_field", "control character"),
        ("domain", json!("other.example"), 400, "invalid_field", "not a domain"),
        ("redirect_status", json!(303), 400, "invalid_field", "301, 302, 307 or 308"),
        ("expires_at", json!("2030-01-01 10:00"), 400, "invalid_field", "with its zone"),
        ("max_clicks", json!(0), 400, "invalid_field", "from 1"),
        ("password", json!(""), 400, "invalid_field", "empty"),
    ] {
        let mut fields = json!({"url": "https://example.com/"});
        fields[field] = value;
        let refusal = node.post("/shorten", fields).await.problem(status, code).says(cause);
        assert_eq!(refusal.json()["field"], field);
    }
    for route in ["/shorten", "/api/v1/ids", "/api/v1/links/batch", "/api/v1/links/bulk"] {
        let sent = admin.post(&format!("{route}?key=k"), json!({"url": "example.com"})).await;
        sent.problem(400, "invalid_field").says("“key” is in the query string");
    }
    assert_eq!(admin.keys("").await, ["Büro"]);
    node.visit("free").await.is(404);
}

#[tokio::test]
async fn a_body_that_cannot_be_read_gets_its_cause() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let post = async |path, content_type, body: &[u8]| {
        Reply::to(node.with("content-type", content_type).request("POST", path).body(body.to_vec()))
            .await
    };
    let json = async |body: &[u8]| post("/shorten", "application/json; charset=utf-8", body).await;
    json(b"{\"url\": ").await.problem(400, "malformed_request").says("not valid JSON");
    json(b"[\"https://example.com/\"]").await.problem(400, "malformed_request").says("object");
    json(b"{\"url\": \"a.example\"} x").await.problem(400, "malformed_request").says("more text");
    json(b"{\"url\": \"\xff\"}").await.problem(400, "malformed_request");
    post("/shorten", "text/plain", b"{}").await.problem(415, "unsupported_media_type");
    let form = "application/x-www-form-urlencoded";
    post("/", form, b"url=https://example.com/%FF").await.is(400).says("UTF-8");

    let head = "POST /shorten HTTP/1.1\r\nhost: test\r\ncontent-type: application/json\r\n";
    let announced = node.raw(format!("{head}content-length: 99999999\r\n\r\n").as_bytes()).await;
    assert!(announced.starts_with("HTTP/1.1 413") && announced.contains("256 KiB"), "{announced}");
    let chunk = " ".repeat(0x40001);
    let chunked = node
        .raw(format!("{head}transfer-encoding: chunked\r\n\r\n40001\r\n{chunk}").as_bytes())
        .await;
    assert!(chunked.starts_with("HTTP/1.1 413"), "{chunked}");
    let stalled = node.raw(format!("{head}content-length: 50\r\n\r\n{{\"url\"").as_bytes()).await;
    assert!(
        stalled.starts_with("HTTP/1.1 408") && stalled.contains("request_timeout"),
        "{stalled}"
    );
}

#[tokio::test]
async fn an_anonymous_flood_is_limited_whatever_it_claims_to_be() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&["--anonymous-rate", "5"]);
    let replies = at_once(20, 20, async |n| {
        node.with("x-forwarded-for", &format!("192.0.2.{n}"))
            .shorten(&format!("example.com/{n}"))
            .await
    });
    let (made, refused): (Vec<_>, Vec<_>) =
        replies.await.into_iter().partition(|reply| reply.status == 201);
    assert_eq!(made.len(), 5);
    for reply in refused {
        assert!(
            reply.problem(429, "rate_limited").header("retry-after").parse::<u8>().unwrap() <= 13
        );
    }
    node.form("/", &[("url", "example.com/kept")]).await.is(429).says("example.com/kept");
    node.token(&deployment.user("user")).shorten("example.com/user").await.is(201);
}

#[tokio::test]
async fn forwarding_headers_count_only_from_trusted_proxies() {
    let deployment = Deployment::sqlite();
    let forwarded = |node: &crate::harness::Node, chain: &str| {
        node.with("x-forwarded-for", chain)
            .with("x-forwarded-host", "s.example")
            .with("x-forwarded-proto", "https")
    };
    let direct = deployment.start(&[]);
    forwarded(&direct, "192.0.2.1").shorten("example.com/").await.says(&direct.url);

    let node =
        deployment.start(&["--anonymous-rate", "1", "--trusted-proxies", "127.0.0.0/8,10.0.0.1"]);
    for (chain, status) in [
        ("192.0.2.1", 200),
        ("192.0.2.2", 200),
        ("198.51.100.9, 192.0.2.1, 10.0.0.1", 429),
        ("2001:db8:0:1::1", 200),
        ("2001:db8:0:1:ffff::2", 429),
        ("2001:db8:0:2::1", 200),
    ] {
        let reply = forwarded(&node, chain).shorten("example.com/").await.is(status);
        assert!(status == 429 || reply.text.contains("\"https://s.example/"));
    }
}
