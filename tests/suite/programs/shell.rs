//! Shortening from a shell.

use std::process::Command;

use crate::harness::destination::Destination;
use crate::harness::process::{free_port, output_of};
use crate::harness::receiver::{Answer, Receiver};
use crate::harness::{Deployment, json};

#[tokio::test]
async fn format_text_gives_the_bare_short_url_with_the_same_status() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let shorten =
        async |query| node.post(&format!("/shorten?{query}"), json!({"url": "example.com"})).await;
    let made = shorten("format=text").await.is(201);
    assert_eq!(made.header("content-type"), "text/plain; charset=utf-8");
    assert_eq!(made.text, format!("{}/{}\n", node.url, shorten("format=json").await.is(200).key()));
    assert_eq!(shorten("format=text").await.is(200).text, made.text);
    shorten("format=xml").await.is(400).says("text");
    shorten("format=text&key=k").await.is(400).says("Send fields in the JSON body");
}

#[tokio::test]
async fn shorten_asks_a_running_server_and_touches_no_database() {
    let deployment = Deployment::sqlite();
    let token = deployment.user("app");
    let node = deployment.start(&["--anonymous=false"]);
    let mut laptop = Deployment::sqlite();
    laptop.database_url = "mysql://another/program".into();
    let wrong_path = format!("{}/go", node.url);
    let shorten = |server| ["shorten", "example.com", "--key", "k", "--server", server];
    assert!(laptop.refuse(&shorten(&node.url)).contains("Put one in SNOWLINK_TOKEN"));

    laptop.env.push(("SNOWLINK_TOKEN".into(), format!("{token}\n")));
    assert_eq!(laptop.run(&shorten(&node.url)), format!("{}/k", node.url));
    assert_eq!(node.token(&token).link("k").await["owner"], "app");
    let down = format!("http://127.0.0.1:{}", free_port());
    let redirecting = Receiver::answering(Answer::RedirectTo("https://s.example/shorten".into()));
    let other_program = Destination::start();
    for (server, cause) in [
        (&node.url, "The key “k” is taken"),
        (&wrong_path, "there is no API at"),
        (&down, "Connection refused"),
        (&redirecting.url, "redirects to https://s.example/shorten"),
        (&other_program.url, "not as Snowlink does"),
    ] {
        let refusal = laptop.refuse(&shorten(server));
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(std::fs::read_dir(&laptop.folder).unwrap().count(), 0);
}

#[test]
fn shorten_warns_of_a_base_url_whose_server_will_not_have_the_link() {
    let deployment = Deployment::sqlite();
    let warns = |more: &[&str]| {
        let output = deployment.feed(&[&["shorten", "example.com"], more].concat(), b"");
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap().contains("use --server https://s.example")
    };
    let base = ["--base-url", "https://s.example"];
    assert_eq!([warns(&base), warns(&base), warns(&[])], [true, true, false]);
    deployment.user("admin");
    assert!(!warns(&base));
}

#[tokio::test]
#[ignore = "needs curl: tests/run"]
async fn the_curl_line_beside_a_new_token_works_whatever_its_limits() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("admin");
    deployment.user("viewer");
    deployment.team("crew", &[("viewer", "viewer")]);
    let admin = node.login("admin").await;
    let viewer = node.login("viewer").await;
    for (user, limit, answer) in [
        (&admin, ("days", "1"), node.url.as_str()),
        (&admin, ("scope_create", "on"), &node.url),
        (&admin, ("scope_read", "on"), r#"{"links":[{"#),
        (&admin, ("scope_write", "on"), r#"{"changed":0}"#),
        (&admin, ("scope_metrics", "on"), "# HELP"),
        (&admin, ("scope_ids", "on"), "{"),
        (&viewer, ("team", "crew"), r#"{"links":[]"#),
    ] {
        let page = user.form("/-/tokens", &[("action", "add"), ("name", "T"), limit]).await.is(200);
        let line = page.between(r#"id="curl">"#, "<").replace("&#34;", "\"").replace("&#39;", "'");
        let output =
            output_of(Command::new("sh").arg("-c").arg(format!("{line} --fail --noproxy '*'")));
        assert!(output.starts_with(answer), "{line}: {output}");
    }
}
