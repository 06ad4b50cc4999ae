//! Visits that are not a person's plain GET: prefetches, and the methods that 307 and 308 keep.

use crate::harness::{Deployment, Reply, json, within};

const TARGET: &str = "https://example.com/hook";

on_both_stores!(
    a_prefetch_is_declined_and_is_no_error,
    a_307_or_308_passes_any_method_on,
    our_own_form_is_never_passed_on,
);

async fn a_prefetch_is_declined_and_is_no_error(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    let key = admin.create(json!({"url": TARGET})).await;
    // The second time the link is in memory.
    for purpose in ["prefetch", "prefetch;anonymous-client-ip"] {
        let declined = node.with("sec-purpose", purpose).visit(&key).await.is(503);
        assert_eq!(
            (declined.header("cache-control"), declined.header("location")),
            ("no-store", "")
        );
        node.visit(&key).await.leads_to(TARGET);
    }
    let errors = r#"requests_total{method="GET",route="/{key}",status="5xx"}"#;
    assert_eq!(admin.metric(errors).await, 0.0);
    within(10, "two clicks", async || admin.link(&key).await["clicks"] == 2).await;
}

async fn a_307_or_308_passes_any_method_on(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    for status in [307, 308] {
        let link = json!({"url": TARGET, "redirect_status": status, "forward_query": true});
        let path = format!("/{}?a=1", user.create(link).await);
        let requests = [
            node.request("POST", &path),
            node.request("POST", &path).json(&json!({"password": "theirs"})),
            node.request("POST", &path).form(&[("user", "me"), ("password", "theirs")]),
            node.request("POST", &path).form(&[("long", "x".repeat(100_000))]),
            node.request("PUT", &path).body(vec![0; 1 << 20]),
            node.request("PATCH", &path),
            node.request("DELETE", &path),
        ];
        for request in requests {
            let reply = Reply::to(request).await.is(status);
            assert_eq!(reply.header("location"), "https://example.com/hook?a=1");
        }
    }

    for other in [json!({}), json!({"redirect_status": 307, "max_clicks": 5})] {
        let key = user.create(json!({"url": TARGET, "title": "t"})).await;
        user.patch(&key, other).await.is(200);
        node.send("PUT", &format!("/{key}")).await.problem(405, "method_not_allowed");
        node.post(&format!("/{key}"), json!({})).await.is(415);
        node.send("POST", &format!("/{key}")).await.is(303);
    }
    user.create(json!({"url": TARGET, "key": "off", "redirect_status": 307, "disabled": true}))
        .await;
    node.send("PUT", "/off").await.problem(410, "disabled");
}

async fn our_own_form_is_never_passed_on(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(json!({"url": TARGET, "key": "k", "redirect_status": 307, "password": "pw"})).await;
    node.send("PUT", "/k").await.is(405);
    user.patch("k", json!({"password": null})).await.is(200);

    let password_form = node.request("POST", "/k").form(&[("password", "pw")]);
    let button = node.with("sec-fetch-site", "same-origin").request("POST", "/k");
    for form in [password_form, button.form(&[("", ""); 0])] {
        assert_eq!(Reply::to(form).await.is(303).header("location"), TARGET);
    }
}
