//! Whom a login lets in, and as which user.

use super::{Attempt, Provider, cookies_of, login, name_of, staff, try_login};
use crate::harness::{Client, Deployment, at_once, json, within};

#[tokio::test]
#[ignore = "needs Node, Postgres and Redis: tests/run"]
async fn an_account_is_known_by_its_subject_and_never_by_a_name() {
    for mut deployment in [Deployment::sqlite(), Deployment::postgres()] {
        let mut provider = Provider::started("");
        let node = provider.serve(&mut deployment, &[]);
        deployment.user("admin");
        deployment.user("local");
        provider.set_person("s0", staff("local"));
        provider.set_person("s1", staff("Admin"));
        provider.set_person("s2", json!({"email": "desk@example.com", "groups": "staff"}));
        provider.set_person("s3", staff("<b>Front Desk"));

        let first = try_login(&node, "s0").await.is(303);
        let page = node.with("cookie", &cookies_of(&first).join("; ")).get("/-/links").await;
        page.says("You have a new account, local-2. If local is yours");

        for session in at_once(3, 3, async |_| login(&node, "s1").await).await {
            assert_eq!(name_of(&session).await, "admin-2");
            session.get("/-/users").await.is(403);
        }
        provider.set_person("s1", staff("renamed"));
        assert_eq!(name_of(&login(&node, "s1").await).await, "admin-2");
        assert_eq!(name_of(&login(&node, "s2").await).await, "desk@example.com");
        assert_eq!(name_of(&login(&node, "s3").await).await, "bfront.desk");
        node.form("/-/login", &[("name", "admin-2"), ("password", "")]).await.is(401);

        deployment.run(&["user", "disable", "admin-2"]);
        try_login(&node, "s1").await.is(403).says("This account is disabled.");
    }
}

#[tokio::test]
#[ignore = "needs Node: tests/run"]
async fn groups_decide_at_each_login_and_a_session_lasts_a_day() {
    let mut deployment = Deployment::sqlite();
    deployment.set_clock("+0");
    let mut provider = Provider::started("");
    let node = provider.serve(&mut deployment, &[]);
    let mut set_groups = |groups| provider.set_person("s1", json!({"groups": groups}));

    set_groups(json!(null));
    try_login(&node, "s1").await.is(403).says("named no groups for you");
    assert_eq!(deployment.count("users"), 0);
    set_groups(json!(["it"]));
    let earlier = login(&node, "s1").await;
    earlier.get("/-/users").await.is(200);
    set_groups(json!(["staff", "sales"]));
    login(&node, "s1").await.get("/-/users").await.is(403);
    earlier.get("/-/users").await.is(403);
    set_groups(json!(["sales"]));
    try_login(&node, "s1").await.is(403).says("Only the group “staff” may log in");
    earlier.get("/-/links").await.is(303);

    set_groups(json!(["staff"]));
    let session = login(&node, "s1").await;
    deployment.set_clock("+25h");
    within(2, "the session's end", async || session.get("/-/links").await.status == 303).await;
}

#[tokio::test]
#[ignore = "needs Node: tests/run"]
async fn a_code_works_once_and_only_in_the_browser_that_asked_for_it() {
    let mut deployment = Deployment::sqlite();
    let mut provider = Provider::started("");
    let node = provider.serve(&mut deployment, &["--oidc-user-group", "*"]);
    provider.set_person("s1", json!({}));
    let other = Attempt::begin(&node).await;
    let attempt = Attempt::begin(&node).await;
    for part in ["code_challenge_method=S256", "nonce=", "state="] {
        assert!(attempt.url.contains(part), "{}", attempt.url);
    }
    let attempt = attempt.log_in_as("s1").await;

    let elsewhere = Attempt { url: attempt.url.clone(), cookies: other.cookies.clone() };
    elsewhere.finish().await.is(403).says("not begun in this browser");
    // With the other browser's own state, it is the provider that refuses, by PKCE.
    let url = attempt.url.replace(&state_of(&attempt), &state_of(&other));
    Attempt { url, ..other }.finish().await.is(403).says("used up or too old");
    assert_eq!(deployment.count("users"), 0);

    let attempt = Attempt::begin(&node).await.log_in_as("s1").await;
    attempt.finish().await.is(303);
    attempt.finish().await.is(403).says("used up or too old");

    let mut attempt = Attempt::begin(&node).await;
    attempt.url = attempt.url.replace("nonce=", "nonce=other");
    attempt.log_in_as("s1").await.finish().await.is(403).says("could not be verified");
}

fn state_of(attempt: &Attempt) -> String {
    let url = url::Url::parse(&attempt.url).unwrap();
    url.query_pairs().find(|(name, _)| name == "state").unwrap().1.into()
}

#[tokio::test]
#[ignore = "needs Node: tests/run"]
async fn linking_takes_the_session_that_asked_for_it_and_a_free_sign_on() {
    let mut deployment = Deployment::sqlite();
    let mut provider = Provider::started("");
    let node = provider.serve(&mut deployment, &[]);
    provider.set_person("s1", staff("one"));
    deployment.user("first");
    deployment.user("second");
    let (first, second) = (node.login("first").await, node.login("second").await);
    let link = async |asker: &Client, finisher: &Client| {
        let proof = asker.get("/-/account").await.between("oidc?link=", "\"").to_owned();
        let attempt = Attempt::begin_at(asker, &format!("/-/login/oidc?link={proof}")).await;
        let mut attempt = attempt.log_in_as("s1").await;
        attempt.cookies += &format!("; {}", finisher.cookie());
        attempt.finish().await.is(303);
        deployment.sql("SELECT name FROM users JOIN identities ON user_id = id")
    };

    assert_eq!(first.get("/-/login/oidc?link=guess").await.header("location"), "/-/account");
    assert_eq!(link(&first, &second).await, "");
    // This makes an account of its own, which gives the sign-on up since it is unused.
    let too_early = login(&node, "s1").await;
    // The only admin is never given up.
    deployment.sql("UPDATE users SET admin = (name = 'one')");
    assert_eq!(link(&first, &first).await, "one");
    deployment.run(&["user", "promote", "second"]);
    assert_eq!(link(&first, &first).await, "first");
    too_early.get("/-/links").await.is(303);
    assert_eq!(link(&second, &second).await, "first");

    deployment.run(&["user", "unlink", "first"]);
    assert!(deployment.refuse(&["user", "unlink", "first"]).contains("not linked"));
    login(&node, "s1").await.form("/", &[("url", "example.com")]).await.is(200);
    assert_eq!(link(&second, &second).await, "one-2");
}
