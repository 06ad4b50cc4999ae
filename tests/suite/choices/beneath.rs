//! The paths beneath a key that forwards are its owner's.

use super::paths::forwarding;
use super::site;
use crate::harness::{Deployment, Value, at_once, json};

on_both_stores!(
    nobody_else_takes_a_key_beneath_one_that_forwards,
    forwarding_is_refused_while_another_owner_has_a_key_beneath,
    of_two_that_race_exactly_one_wins,
    keys_above_and_beneath_move_only_together,
    a_move_in_steps_takes_keys_above_and_beneath_that_are_far_apart,
);

fn plain(key: &str) -> Value {
    json!({"key": key, "url": site("plain")})
}

async fn nobody_else_takes_a_key_beneath_one_that_forwards(deployment: Deployment) {
    let node = deployment.start(&[]);
    let owner = node.token(&deployment.user("owner"));
    let other = node.token(&deployment.user("other"));
    owner.create(forwarding("jira", &site("jira"))).await;
    owner.create(forwarding("❤️", &site("heart"))).await;
    let generated = owner.create(json!({"url": site("generated"), "forward_path": true})).await;
    node.create(forwarding("nobodys", &site("nobodys"))).await;
    other.create(plain("mine")).await;

    let under_generated = format!("{}/x", generated.to_lowercase());
    for key in ["jira/login", "JIRA/a/b", "❤/x", "nobodys/x", &under_generated] {
        for maker in [&*node, &other] {
            maker.post("/shorten", plain(key)).await.problem(409, "key_taken").says("is beneath");
        }
        let alias = other.patch("mine", json!({"aliases": [key]})).await.problem(409, "key_taken");
        assert_eq!(alias.json()["field"], "aliases");
    }
    let file = "key,url\njira/x,https://a.example/\njira-x/y,https://a.example/\n";
    let session = node.login("other").await;
    for action in ["preview", "import"] {
        session.upload(file, action).await.says("“jira/x” is beneath “jira”").says("1 refused");
    }
    let import = deployment.feed(&["import", "-", "--owner", "other"], file.as_bytes());
    assert!(String::from_utf8_lossy(&import.stderr).contains("is beneath"));
    node.visit("jira/x").await.leads_to("https://jira.example/x");
    node.visit("jira-x/y").await.leads_to("https://a.example/");

    owner.create(plain("jira/new")).await;
    owner.send("DELETE", "/api/v1/links/jira").await.is(204);
    other.post("/shorten", plain("jira/login")).await.problem(409, "key_taken");
}

async fn forwarding_is_refused_while_another_owner_has_a_key_beneath(deployment: Deployment) {
    let node = deployment.start(&[]);
    let owner = node.token(&deployment.user("owner"));
    let other = node.token(&deployment.user("other"));
    other.create(plain("Wiki/lunch")).await;
    let refusal = owner.post("/shorten", forwarding("wiki", &site("wiki"))).await;
    assert_eq!(refusal.problem(409, "key_taken").json()["field"], "forward_path");

    owner.create(plain("wiki")).await;
    let turn_on = async || owner.patch("wiki", json!({"forward_path": true})).await;
    turn_on().await.problem(409, "key_taken").says("another owner has a key beneath it");
    other.send("DELETE", "/api/v1/links/Wiki%2Flunch").await.is(204);
    turn_on().await.problem(409, "key_taken");
    other.bulk(json!({"keys": ["Wiki/lunch"], "action": "purge"})).await.is(200);
    turn_on().await.is(200);

    other.create(plain("kb/lunch")).await;
    owner.patch("wiki", json!({"key": "kb"})).await.problem(409, "key_taken");
    for (key, cause) in [("api", "own routes"), ("a/b/c/d/e/f/g/h/i", "more than 8 parts")] {
        owner.post("/shorten", forwarding(key, &site("a"))).await.is(400).says(cause);
    }
    owner.create(forwarding("a/b/c/d/e/f/g/h", &site("deep"))).await;
    node.visit("a/b/c/d/e/f/g/h/i").await.leads_to("https://deep.example/i");
}

async fn of_two_that_race_exactly_one_wins(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let owner = nodes[0].token(&deployment.user("owner"));
    let other = deployment.user("other");
    let race = async |round: usize| {
        let key = format!("k{round}");
        // A create, in the same group commit or on another node, or an edit.
        let is_edit = round.is_multiple_of(3);
        if is_edit {
            owner.create(plain(&key)).await;
        }
        let above = async {
            let fields = forwarding(&key, &site("above"));
            if is_edit {
                owner.patch(&key, fields).await
            } else {
                owner.post("/shorten", fields).await
            }
        };
        let other = nodes[round % 2].token(&other);
        let (above, beneath) =
            tokio::join!(above, other.post("/shorten", plain(&format!("{key}/x"))));
        let mut statuses = [above.status, beneath.status];
        statuses.sort();
        assert!(matches!(statuses, [200 | 201, 409]), "{} {}", above.text, beneath.text);
    };
    at_once(36, 4, race).await;
}

async fn keys_above_and_beneath_move_only_together(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    deployment.team("crew", &[("user", "owner")]);
    user.create(forwarding("jira", &site("jira"))).await;
    user.create(plain("jira/new")).await;
    let move_to_team =
        async |keys| user.bulk(json!({"keys": keys, "action": "move", "team": "crew"})).await;
    for key in ["jira", "jira/new"] {
        move_to_team(vec![key]).await.problem(409, "key_taken").says("move them together");
    }
    move_to_team(vec!["jira", "jira/new"]).await.is(200);
    user.post("/shorten", plain("jira/mine")).await.problem(409, "key_taken");
    user.create(json!({"key": "jira/ours", "url": site("ours"), "team": "crew"})).await;
}

async fn a_move_in_steps_takes_keys_above_and_beneath_that_are_far_apart(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    deployment.team("crew", &[("user", "owner")]);
    user.create_all([forwarding("go", &site("go")), plain("wiki/old")]).await;
    user.create_all((0..500).map(|number| plain(&format!("k{number}")))).await;
    user.create_all([plain("go/new"), forwarding("wiki", &site("wiki"))]).await;

    let some = json!({"matching": {"q": "plain"}, "expect": 502, "action": "move", "team": "crew"});
    user.bulk(some).await.problem(409, "key_taken").says("“wiki/old” is beneath “wiki”");
    deployment.run(&["user", "hand-over", "user", "--team", "crew"]);
    assert_eq!(deployment.count("links WHERE owner_id = 2"), 504);
}

#[tokio::test]
async fn a_removed_alias_neither_holds_paths_nor_takes_one() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let owner = node.token(&deployment.user("owner"));
    let other = node.token(&deployment.user("other"));
    owner.create(json!({"url": site("wiki"), "key": "wiki", "aliases": ["docs"]})).await;
    other.create(json!({"url": site("plain"), "key": "mine", "aliases": ["wiki/a"]})).await;
    other.patch("mine", json!({"aliases": []})).await.is(200);
    owner.patch("wiki", json!({"aliases": [], "forward_path": true})).await.is(200);

    node.visit("docs/a").await.problem(410, "deleted");
    other.create(plain("docs/a")).await;
    node.visit("docs/a").await.leads_to(&site("plain"));
    owner.patch("wiki", json!({"aliases": ["docs"]})).await.problem(409, "key_taken");
    other.patch("mine", json!({"aliases": ["wiki/a"]})).await.problem(409, "key_taken");
}
