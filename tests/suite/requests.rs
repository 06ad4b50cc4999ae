//! What holds for every request, whatever its route.

use crate::harness::{Deployment, Reply, json};

on_both_stores!(a_500_and_its_cause_in_the_log_share_an_id);

async fn a_500_and_its_cause_in_the_log_share_an_id(deployment: Deployment) {
    deployment.run(&["shorten", "example.com", "--key", "spoilt"]);
    // No header can hold a line break.
    deployment.sql("UPDATE links SET url = 'https://example.com/\n'");
    let node = deployment.start(&["--log-level", "debug", "--redis-url", ""]);
    let browser = node.with("accept", "text/html");

    let problem = node.visit("spoilt").await.problem(500, "internal");
    let page = browser.visit("spoilt").await.is(500).says("<h1>Something broke</h1>");
    let ids = [&problem, &page].map(|reply| reply.between("under the ID ", "."));
    assert_ne!(ids[0], ids[1]);
    let log = node.log();
    for id in ids {
        assert!(log.lines().any(|line| line.contains(id) && line.contains("cause=")), "{log}");
    }
    let request_line = |line: &str| line.contains(ids[0]) && line.contains("status=500");
    assert!(log.lines().any(request_line), "{log}");
}

#[tokio::test]
async fn a_missing_login_is_reported_before_any_fault_of_the_input() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&["--anonymous", "false"]);
    let link = json!({"url": "example.com", "expires_at": "soon"});
    node.post("/shorten", link).await.problem(401, "unauthorized");
    node.get("/api/v1/links?limit=many").await.problem(401, "unauthorized");
    node.post("/api/v1/links/bulk?stray=1", json!([])).await.problem(401, "unauthorized");
    for reply in [node.get("/-/links/none").await, node.form("/-/users", &[("action", "?")]).await]
    {
        assert!(reply.is(303).header("location").starts_with("/-/login?next="));
    }
}

#[tokio::test]
async fn every_form_of_a_logged_in_user_needs_its_token() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    admin.create(json!({"url": "example.com"})).await;
    let routes = admin.routes().await;
    let forms = routes.iter().filter_map(|route| route.strip_prefix("POST "));
    let forms: Vec<_> = forms.filter(|path| *path == "/" || path.starts_with("/-/")).collect();
    assert!(forms.contains(&"/-/import"), "{forms:?}");

    // The first two start a session, and so have no token yet. A report makes no use of one.
    let for_guests = ["/-/login", "/-/setup", "/-/report"];
    for path in forms.into_iter().filter(|path| !for_guests.contains(path)) {
        let request = admin.request("POST", &path.replace("{id}", "1"));
        let forged = Reply::to(request.form(&[("action", "delete"), ("csrf", "guess")])).await;
        forged.problem(403, "forbidden");
    }
}

#[tokio::test]
async fn what_is_not_used_of_a_header_or_a_query_need_not_be_ascii() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let content_type = "application/json; x=é".as_bytes();
    let request = node.request("POST", "/shorten").header("content-type", content_type);
    Reply::to(request.body(r#"{"url": "example.com", "key": "k"}"#)).await.is(201);
    node.get("/-/qr?key=k&utm_source=caf%E9").await.is(200);
}
