//! Users, sessions and tokens.

use crate::harness::{Deployment, PASSWORD, Reply, at_once, json, within};

on_both_stores!(
    the_setup_link_makes_one_admin_on_any_node,
    the_setup_link_lasts_until_there_is_an_admin,
    lost_access_holds_on_every_node_within_two_seconds,
    admins_manage_users_in_the_pages,
);

async fn the_setup_link_makes_one_admin_on_any_node(deployment: Deployment) {
    let (first, second) = (deployment.start(&[]), deployment.start(&[]));
    let path = first.setup_path.clone().unwrap();
    let token = path.split_once('=').unwrap().1;
    assert!(!first.log().contains(token));
    second.get(&path).await.is(200).says("value=\"false\" required checked");
    second.get("/-/setup?token=guess").await.is(403);

    let submit = async |name: &str, password| {
        second
            .form(
                "/-/setup",
                &[("token", token), ("name", name), ("password", password), ("anonymous", "false")],
            )
            .await
    };
    submit("admin", "short").await.is(400).says("8 characters");
    let replies = at_once(4, 4, async |n| submit(&format!("admin{n}"), PASSWORD).await).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 303).count(), 1);
    assert_eq!(deployment.run(&["user", "list"]).lines().count(), 1);
    second.get(&path).await.is(403).says("spent");

    second.shorten("example.com").await.problem(401, "unauthorized");
    within(2, "anonymous off", async || first.shorten("example.com").await.status == 401).await;
    first.form("/", &[("url", "example.com/typed")]).await.is(401).says("example.com/typed");
    let overriding = deployment.start(&["--anonymous", "true"]);
    overriding.shorten("example.com/again").await.is(201);
    assert_eq!(overriding.setup_path, None);
}

async fn the_setup_link_lasts_until_there_is_an_admin(deployment: Deployment) {
    let node = deployment.start(&[]);
    let path = node.setup_path.clone().unwrap();
    deployment.user("plain");
    node.get(&path).await.is(200);
    let later = deployment.start(&[]).setup_path.clone().unwrap();

    let token = path.split_once('=').unwrap().1;
    node.form("/-/setup", &[("token", token), ("name", "boss"), ("password", PASSWORD)])
        .await
        .is(303);
    node.get(&later).await.is(403).says("spent");
}

async fn lost_access_holds_on_every_node_within_two_seconds(deployment: Deployment) {
    let (here, there) = (deployment.start(&[]), deployment.start(&[]));
    let (first, session) = (deployment.user("user"), here.login("user").await);
    let page = session.form("/-/tokens", &[("action", "add"), ("name", "second")]).await.is(200);
    let second = page.between("id=\"token\">", "<");
    let status = async |node: &crate::harness::Node, token| {
        node.token(token).get("/api/v1/links").await.status
    };
    assert_eq!((status(&here, second).await, status(&there, second).await), (200, 200));
    assert!(!session.get("/-/tokens").await.text.contains(second));

    let id = page.between("name=\"id\" value=\"", "\"");
    session.form("/-/tokens", &[("action", "revoke"), ("id", id)]).await.is(303);
    assert_eq!(status(&here, second).await, 401);
    within(2, "the revocation", async || status(&there, second).await == 401).await;

    assert_eq!(status(&there, &first).await, 200);
    deployment.run(&["user", "disable", "user"]);
    within(2, "the disabling", async || status(&there, &first).await == 401).await;
    within(2, "the logout", async || session.get("/-/links").await.status == 303).await;
    deployment.run(&["user", "enable", "user"]);
    assert_eq!(status(&there, &first).await, 200);
}

async fn admins_manage_users_in_the_pages(deployment: Deployment) {
    let node = deployment.start(&[]);
    deployment.user("admin");
    let admin = node.login("admin").await;
    let add = [("action", "add"), ("name", "Writer"), ("password", PASSWORD)];
    admin.form("/-/users", &add).await.is(303);
    admin.form("/-/users", &add).await.is(409).says("already");
    admin.form("/-/users", &[("action", "disable"), ("id", "1")]).await.is(409).says("only admin");

    let writer = node.login("WRITER").await;
    admin
        .form("/-/users", &[("action", "reset"), ("id", "2"), ("password", "another one")])
        .await
        .is(303);
    writer.get("/-/links").await.is(303);
    node.form("/-/login", &[("name", "writer"), ("password", PASSWORD)]).await.is(401);
    assert!(
        deployment
            .feed(&["user", "reset", "writer"], format!("{PASSWORD}\n").as_bytes())
            .status
            .success()
    );

    let (one, other) = (node.login("writer").await, node.login("writer").await);
    one.form("/-/account", &[("current", "wrong"), ("password", "a new password")]).await.is(400);
    one.form("/-/account", &[("current", PASSWORD), ("password", "a new password")]).await.is(303);
    other.get("/-/links").await.is(303);
}

#[tokio::test]
async fn secrets_are_stored_only_as_hashes_and_cookies_are_safe() {
    let deployment = Deployment::sqlite();
    let token = deployment.user("user");
    let node = deployment.start(&["--base-url", "https://s.example/go"]);
    let reply = node.form("/go/-/login", &[("name", "user"), ("password", PASSWORD)]).await.is(303);
    let cookie = reply.header("set-cookie");
    assert!(
        ["HttpOnly", "SameSite=Lax", "Secure", "Path=/go"].iter().all(|part| cookie.contains(part)),
        "{cookie}"
    );
    node.create(json!({"url": "example.com", "password": PASSWORD})).await;

    let read =
        |name| String::from_utf8_lossy(&std::fs::read(deployment.path(name)).unwrap()).into_owned();
    let stored = read("snowlink.db") + &read("snowlink.db-wal");
    assert!(stored.contains("$argon2id$"));
    for secret in [&token, PASSWORD, cookie.split(['=', ';']).nth(1).unwrap()] {
        assert!(!stored.contains(secret), "{secret}");
    }
}

#[tokio::test]
async fn forms_from_elsewhere_are_refused() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("user");
    let (user, fields) = (node.login("user").await, [("url", "example.com")]);
    Reply::to(user.request("POST", "/").form(&fields)).await.problem(403, "forbidden");
    for (header, value) in
        [("origin", "https://evil.example"), ("origin", "null"), ("sec-fetch-site", "same-site")]
    {
        user.with(header, value).form("/", &fields).await.is(403);
        node.with(header, value)
            .form("/-/login", &[("name", "user"), ("password", PASSWORD)])
            .await
            .is(403);
    }
    user.with("origin", &node.url).form("/", &fields).await.is(200);
    user.get("/api/v1/links").await.problem(401, "unauthorized");

    user.form("/-/logout", &[]).await.is(303);
    assert_eq!(
        user.get("/-/links?q=a").await.header("location"),
        "/-/login?next=%2F%2D%2Flinks%3Fq%3Da"
    );
}

#[tokio::test]
async fn a_login_leads_only_to_our_pages_and_guesses_are_throttled() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("user");
    let login = async |password, next| {
        node.form("/-/login", &[("name", "user"), ("password", password), ("next", next)]).await
    };
    assert_eq!(login(PASSWORD, "/-/stats?range=7d").await.header("location"), "/-/stats?range=7d");
    for next in ["https://evil.example/", "//evil.example", "/-/../key", "/-/%2e%2e/key"] {
        assert_eq!(login(PASSWORD, next).await.header("location"), "/-/links");
    }
    let guesses = at_once(20, 20, async |_| login("guess", "").await.status).await;
    let tried = guesses.iter().filter(|&&status| status == 401).count();
    assert!(
        (5..=9).contains(&tried) && guesses.iter().all(|status| [401, 429].contains(status)),
        "{guesses:?}"
    );
    login(PASSWORD, "").await.is(429).says("Too many wrong passwords");
}
