//! Calls from the pages of other sites.

use crate::harness::browser::Browser;
use crate::harness::destination::Destination;
use crate::harness::{Client, Deployment, Reply, json};

const APP: &str = "https://app.example";

async fn preflight(node: &Client, origin: &str, path: &str) -> Reply {
    let asking = node.with("origin", origin).with("access-control-request-method", "POST");
    asking
        .with("access-control-request-headers", "authorization,idempotency-key")
        .send("OPTIONS", path)
        .await
}

#[tokio::test]
async fn only_the_named_origins_are_let_in_and_only_to_the_api() {
    let deployment = Deployment::sqlite();
    let closed = deployment.start(&[]);
    let named =
        deployment.start(&["--cors-origins", "https://other.example, HTTPS://APP.example/"]);
    let open = deployment.start(&["--cors-origins", &format!("{APP},*")]);
    closed.create(json!({"url": "example.com", "key": "k"})).await;
    let allowed = |reply: Reply| {
        assert_eq!(reply.header("access-control-allow-credentials"), "");
        reply.header("access-control-allow-origin").to_owned()
    };
    for (node, origin, expected) in [
        (&closed, APP, ""),
        (&named, APP, APP),
        (&named, "https://evil.example", ""),
        (&open, APP, "*"),
    ] {
        for path in ["/shorten", "/api/v1/links/batch"] {
            assert_eq!(allowed(preflight(node, origin, path).await), expected, "{origin} {path}");
        }
        let page = node.with("origin", origin);
        assert_eq!(allowed(page.get("/api/v1/links").await.is(401)), expected);
        assert_eq!(allowed(page.shorten("no link").await.is(400)), expected);
        for path in ["/", "/k", "/-/login", "/-/metrics", "/yourls-api.php"] {
            assert_eq!(
                allowed(page.get(path).await) + &allowed(preflight(node, origin, path).await),
                "",
                "{path}"
            );
        }
    }
    assert!(deployment.refuse(&["--cors-origins", "app.example"]).contains("an origin like"));
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn chromium_calls_the_api_from_another_origin_with_a_token_and_never_with_a_login() {
    const CALL: &str = "
        const [url, options, done] = arguments;
        fetch(url, options).then(
            async (answer) => done([answer.status, answer.headers.get('idempotent-replayed'), await answer.text()]),
            () => done('blocked'));";
    let [allowed, other] = [(); 2].map(|()| Destination::start());
    let deployment = Deployment::sqlite();
    let token = deployment.user("app");
    let node = deployment.start(&["--cors-origins", &allowed.url]);
    let browser = Browser::start().await;
    browser.log_in(&node.url, "app").await;
    let call = async |path: &str, options| {
        let arguments = vec![json!(format!("{}{path}", node.url)), options];
        browser.page.execute_async(CALL, arguments).await.unwrap()
    };
    let headers = json!({"authorization": format!("Bearer {token}"), "content-type": "application/json", "idempotency-key": "1"});
    let create = json!({"method": "POST", "headers": headers, "body": r#"{"url": "example.com", "key": "k"}"#});
    let short_url = format!("{}/k\n", node.url);

    browser.open(&allowed.url).await;
    assert_eq!(call("/shorten?format=text", create.clone()).await, json!([201, null, short_url]));
    assert_eq!(call("/shorten?format=text", create.clone()).await, json!([201, "true", short_url]));
    assert_eq!(
        call("/api/v1/links/k", json!({"method": "DELETE", "headers": headers})).await[0],
        204
    );
    assert_eq!(call("/api/v1/links", json!({})).await[0], 401);
    for path in ["/api/v1/links", "/-/links"] {
        assert_eq!(call(path, json!({"credentials": "include"})).await, "blocked");
    }
    browser.open(&other.url).await;
    assert_eq!(call("/shorten", create).await, "blocked");
}
