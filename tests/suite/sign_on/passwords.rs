//! Passwords that are turned off, and the way back in.

use super::{cookies_of, name_of};
use crate::harness::{Deployment, PASSWORD, at_once, json};

on_both_stores!(without_passwords_the_command_line_is_the_way_in);

async fn without_passwords_the_command_line_is_the_way_in(deployment: Deployment) {
    let off = ["--password-login", "false"];
    assert_eq!(deployment.start(&off).setup_path, None);
    let token = deployment.user("admin");
    let earlier = deployment.start(&[]).login("admin").await;
    let node = deployment.start(&off);

    earlier.at(&node).get("/-/links").await.is(303);
    assert!(
        !node.get("/-/login").await.says("snowlink user login").text.contains("id=\"password\"")
    );
    node.form("/-/login", &[("name", "admin"), ("password", PASSWORD)]).await.is(403);
    let by_password = [("action", "db-stats"), ("username", "admin"), ("password", PASSWORD)];
    node.form("/yourls-api.php", &by_password).await.is(403).says("Passwords are turned off");
    node.form("/yourls-api.php", &[("action", "db-stats"), ("signature", &token)]).await.is(200);
    node.create(json!({"url": "example.com", "key": "k", "password": PASSWORD})).await;
    node.form("/k", &[("password", PASSWORD)]).await.is(303);

    let link = deployment.run(&["user", "login", "admin"]);
    let secret = link.split_once("/-/login?token=").unwrap().1;
    node.get(&format!("/-/login?token={secret}")).await.is(200).says("logs you in once");
    let mut replies =
        at_once(4, 4, async |_| node.form("/-/login", &[("token", secret)]).await).await;
    replies.sort_by_key(|reply| reply.status);
    assert_eq!(replies.iter().map(|reply| reply.status).collect::<Vec<_>>(), [303, 403, 403, 403]);
    let session = node.with_session(&cookies_of(&replies[0]).join("; ")).await;
    assert_eq!(name_of(&session).await, "admin");
}
