//! Wrong passwords are throttled, without locking out those who know the right one.

use crate::harness::{Client, Deployment, PASSWORD, Reply, at_once, json};

on_both_stores!(
    strangers_guesses_do_not_lock_out_a_browser_that_logged_in_before,
    typos_behind_one_address_do_not_lock_colleagues_out_of_a_link,
    a_remembered_password_ends_with_a_new_one,
);

async fn log_in(client: &Client, name: &str, password: &str) -> Reply {
    client.form("/-/login", &[("name", name), ("password", password)]).await
}

/// A client with the cookie that outlasts a logout.
async fn browser_of(client: &Client, name: &str) -> Client {
    let reply = log_in(client, name, PASSWORD).await.is(303);
    let mut cookies = reply.headers.get_all("set-cookie").iter().map(|set| set.to_str().unwrap());
    let cookie = cookies.find(|cookie| cookie.starts_with("snowlink_browser=")).unwrap();
    assert!(cookie.contains("HttpOnly") && cookie.contains("Path=/-/"), "{cookie}");
    client.with("cookie", cookie.split(';').next().unwrap())
}

async fn strangers_guesses_do_not_lock_out_a_browser_that_logged_in_before(deployment: Deployment) {
    deployment.user("user");
    deployment.user("other");
    let elsewhere = deployment.start(&[]);
    let node = deployment.start(&["--trusted-proxies", "127.0.0.1"]);
    let mut known = browser_of(&elsewhere, "user").await;
    known.url.clone_from(&node.url);
    let known_to_another = browser_of(&node, "other").await;
    let forged = node.with("cookie", &format!("{}0", known.cookie()));

    // The address of all three is spent, and then the account's own allowance.
    for _ in 0..5 {
        log_in(&node, "user", "guess").await.is(401);
    }
    for stranger in [&*node, &known_to_another, &forged] {
        log_in(stranger, "user", PASSWORD).await.is(429);
    }
    for number in 0.. {
        let stranger = node.with("x-forwarded-for", &format!("203.0.113.{}", number / 5));
        if log_in(&stranger, "user", "guess").await.status == 429 {
            assert!(number >= 55, "{number}");
            break;
        }
    }
    log_in(&known, "user", PASSWORD).await.is(303);

    // It lets nobody in by itself, and has a limit of its own.
    known.get("/-/links").await.is(303);
    for _ in 0..5 {
        log_in(&known, "user", "guess").await.is(401);
    }
    log_in(&known, "user", PASSWORD).await.is(429);
}

async fn typos_behind_one_address_do_not_lock_colleagues_out_of_a_link(deployment: Deployment) {
    deployment.user("user");
    let node = deployment.start(&[]);
    node.create(json!({"url": "example.com", "key": "k", "password": "sesame"})).await;
    let guess = async |password| node.form("/k", &[("password", password)]).await.status;
    assert_eq!(at_once(5, 1, async |_| guess("sesam").await).await, [403; 5]);
    assert_eq!(at_once(20, 20, async |_| guess("sesame").await).await, [303; 20]);

    // Guesses that come at once are held to the limit too, though none of them needs a hash now.
    let guesses = at_once(200, 50, async |_| guess("sesam").await).await;
    let tried = guesses.iter().filter(|&&status| status == 403).count();
    assert!((10..20).contains(&tried), "{tried}");
    log_in(&node, "user", PASSWORD).await.is(303);
}

async fn a_remembered_password_ends_with_a_new_one(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(json!({"url": "example.com", "key": "k", "password": "old"})).await;
    node.form("/k", &[("password", "old")]).await.is(303);
    user.patch("k", json!({"password": "new"})).await.is(200);
    node.form("/k", &[("password", "old")]).await.is(403);
    node.form("/k", &[("password", "new")]).await.is(303);
}
