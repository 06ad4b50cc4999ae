//! A page says what happened, and leads into no trap.

use crate::harness::{Client, Deployment, Node, PASSWORD, json};

async fn start() -> (Client, Node, Deployment) {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    (admin, node, deployment)
}

#[tokio::test]
async fn a_link_that_does_not_redirect_is_never_called_working() {
    let (admin, _node, _deployment) = start().await;
    admin.create(json!({"url": "example.com", "key": "off", "disabled": true})).await;
    admin.outcome("/-/links/1", &[("action", "delete")]).await;
    assert_eq!(
        admin.outcome("/-/links/1", &[("action", "restore")]).await,
        "The link is restored. It does not redirect now, because it is disabled."
    );
    let past = [("url", "example.com"), ("expires_at", "2020-01-01T00:00")];
    admin.form("/", &past).await.says("Your short link is made, but it has expired");
}

#[tokio::test]
async fn a_bulk_edit_counts_what_it_changed_and_names_what_it_refused() {
    let (admin, _node, _deployment) = start().await;
    admin.create(json!({"url": "example.com", "key": "tagged", "tags": ["t"]})).await;
    admin.create(json!({"url": "example.com", "key": "bare"})).await;
    let untag = [("action", "untag"), ("tags", "T"), ("id", "1"), ("id", "2")];
    assert_eq!(
        admin.outcome("/-/links", &untag).await,
        "Removed the tag from 1 link. 1 link did not have that tag."
    );
    assert_eq!(
        admin.outcome("/-/links", &untag).await,
        "Nothing was changed. 2 links did not have that tag."
    );
    admin.send("DELETE", "/api/v1/links/bare").await.is(204);
    admin.form("/-/links", &untag).await.is(410).says("The link “bare” was refused");
}

#[tokio::test]
async fn a_forms_errors_name_no_field_of_the_api() {
    let (admin, _node, _deployment) = start().await;
    for (field, text) in [
        ("max_clicks", "0"),
        ("max_clicks", "many"),
        ("expires_at", "2019-01-01T00:00"),
        ("expires_at", "-009999-01-01T00:00"),
        ("redirect_status", "200"),
    ] {
        let fields = [("url", "example.com"), ("starts_at", "2020-01-01T00:00"), (field, text)];
        let page = admin.form("/", &fields).await.is(400);
        let error = page.between(&format!("id=\"{field}-note\" role=\"alert\">"), "<");
        assert!(!error.contains('_'), "{error}");
    }
}

#[tokio::test]
async fn a_time_that_the_clocks_skip_is_refused() {
    let (admin, _node, _deployment) = start().await;
    let fields =
        |time| [("url", "example.com"), ("key", "k"), ("tz", "Europe/Berlin"), ("starts_at", time)];
    admin.form("/", &fields("2027-03-28T02:30")).await.is(400).says("the clocks go forward");
    admin.form("/", &fields("2027-03-28T03:30")).await.is(200);
    assert_eq!(admin.link("k").await["starts_at"], "2027-03-28T01:30:00Z");
}

#[tokio::test]
async fn a_block_says_what_it_covers() {
    let (admin, node, _deployment) = start().await;
    admin.create(json!({"url": "https://www.host.example/good", "key": "k"})).await;
    let add = |host| [("action", "add"), ("host", host), ("ask", "1")];
    admin.form("/-/blocks", &add("10.0.0.0/8")).await.is(400).says("is a range of addresses");
    let question = admin.form("/-/blocks", &add("https://host.example/bad")).await;
    question.says("Block all of host.example?").says("This one stops 1 link.");
    node.visit("k").await.is(301);

    for host in ["a.spam.example", "spam.example"] {
        assert!(admin.outcome("/-/blocks", &add(host)).await.contains("is blocked"));
    }
    assert_eq!(
        admin.outcome("/-/blocks", &[("action", "remove"), ("host", "a.spam.example")]).await,
        "a.spam.example is not on the list now, but stays blocked as a part of spam.example."
    );
}

#[tokio::test]
async fn a_domain_leads_to_no_blocked_host_and_in_no_circle_and_can_get_its_port() {
    let (admin, node, _deployment) = start().await;
    let add = |host, root| [("action", "add"), ("host", host), ("keys", "own"), ("root_url", root)];
    admin.form("/-/domains", &add("a.example", "https://a.example/")).await.is(400).says("loop");
    admin.outcome("/-/domains", &add("a.example", "https://b.example/")).await;
    admin.form("/-/domains", &add("b.example", "https://a.example/?x")).await.is(400).says("loop");

    let visitor = node.with("host", "a.example");
    assert_eq!(visitor.get("/").await.header("location"), "https://b.example/");
    admin.outcome("/-/blocks", &[("action", "add"), ("host", "b.example")]).await;
    visitor.get("/").await.is(200);

    admin.create(json!({"url": "example.com", "key": "k", "domain": "a.example"})).await;
    let save = |host| [("action", "save"), ("id", "1"), ("host", host)];
    admin.form("/-/domains", &save("c.example")).await.is(400).says("Only the port can change");
    admin.outcome("/-/domains", &save("a.example:8443")).await;
    assert_eq!(admin.link("k?domain=a.example").await["short_url"], "http://a.example:8443/k");
}

#[tokio::test]
async fn accounts_take_any_script_and_ask_before_they_lock_you_out() {
    let (admin, node, deployment) = start().await;
    let add = |name, repeated| {
        [("action", "add"), ("name", name), ("password", PASSWORD), ("repeated", repeated)]
    };
    admin
        .form("/-/users", &add("slip", "correct house"))
        .await
        .is(400)
        .says("two passwords differ");
    for name in ["लक्ष्मी", "น้ำผึ้ง"] {
        admin.outcome("/-/users", &add(name, PASSWORD)).await;
        node.login(name).await;
    }
    deployment.user("admin2");
    let disable = |id| [("action", "disable"), ("id", id), ("ask", "1")];
    admin.form("/-/users", &disable("1")).await.is(200).says("Disable your own account?");
    assert!(admin.outcome("/-/users", &disable("2")).await.starts_with("लक्ष्मी is disabled."));
    assert_eq!(deployment.count("users WHERE disabled"), 1);
}

#[tokio::test]
async fn an_owner_opens_a_one_time_link_without_using_it_and_a_preview_keeps_the_query() {
    let (admin, node, _deployment) = start().await;
    admin.create(json!({"url": "example.com/once", "key": "once", "max_clicks": 1})).await;
    for page in ["/-/links/1", "/-/links?made=once"] {
        let page = admin.get(page).await.is(200);
        assert!(!page.text.contains(&format!("href=\"{}/once\"", node.url)));
    }
    admin.get("/-/links/1").await.says("href=\"https://example.com/once\"");

    admin.create(json!({"url": "example.com", "key": "k", "forward_query": true})).await;
    node.get("/k+?ref=a%2Fb").await.says(&format!("href=\"{}/k?ref=a%2Fb\"", node.url));
}

#[tokio::test]
async fn an_older_page_purges_no_link_that_has_been_restored() {
    let (admin, node, _deployment) = start().await;
    admin.create(json!({"url": "example.com", "key": "poster"})).await;
    let purge = [("action", "purge"), ("id", "1")];
    admin.form("/-/links?state=deleted", &purge).await.is(409).says("“poster” is not deleted now");
    assert!(admin.outcome("/-/links/1", &purge).await.starts_with("Nothing was purged"));
    node.visit("poster").await.is(301);
}

#[tokio::test]
async fn nobody_is_told_that_another_users_link_is_theirs() {
    let (admin, node, deployment) = start().await;
    admin.create(json!({"url": "example.com", "key": "k"})).await;
    admin.get("/?made=k").await.says("Your short link");
    deployment.user("other");
    for stranger in [&*node, &node.login("other").await] {
        assert!(!stranger.get("/?made=k").await.is(200).text.contains("Your short link"));
    }
}
