//! Repeats that reach different nodes, come late, or come from someone else.

use crate::harness::{Client, Deployment, at_once, json};

on_both_stores!(
    arrivals_at_two_nodes_act_once_and_get_one_answer,
    a_one_time_link_lets_one_form_through_on_any_node,
    a_late_repeat_does_nothing_and_says_so,
    a_refused_form_can_be_sent_again,
);

async fn nonce(client: &Client, page: &str) -> String {
    client.get(page).await.field("once").into()
}

async fn arrivals_at_two_nodes_act_once_and_get_one_answer(deployment: Deployment) {
    let (here, there) = (deployment.start(&[]), deployment.start(&[]));
    deployment.user("user");
    deployment.user("other");
    let user = here.login("user").await;
    let elsewhere = user.at(&there);

    let once = nonce(&user, "/-/tokens").await;
    let fields = [("action", "add"), ("name", "Script"), ("once", &once)];
    let send = async |n: usize| [&user, &elsewhere][n % 2].form("/-/tokens", &fields).await.is(200);
    let answers = at_once(8, 8, send).await;
    assert!(answers.iter().all(|answer| answer.text == answers[0].text));
    assert_eq!(deployment.count("credentials WHERE name = 'Script'"), 1);

    let token = answers[0].between("id=\"token\">", "<");
    here.token(token).get("/api/v1/links").await.is(200);
    let as_hex =
        if deployment.sqlite_file().is_some() { "hex(answer)" } else { "encode(answer, 'hex')" };
    let stored = deployment.sql(&format!("SELECT lower({as_hex}) FROM receipts"));
    assert!(stored.len() > answers[0].text.len() && !stored.contains(&hex::encode(token)));

    let other = user.with("cookie", here.login("other").await.cookie());
    assert!(!other.form("/-/tokens", &fields).await.is(403).text.contains(token));

    let nobody = user.with("cookie", "");
    assert!(!nobody.form("/-/tokens", &fields).await.is(403).text.contains(token));

    // Back, and the same page with another name, is another form.
    user.form("/-/tokens", &[("action", "add"), ("name", "Second"), ("once", &once)]).await.is(200);
    assert_eq!(deployment.count("credentials WHERE name = 'Second'"), 1);
}

async fn a_one_time_link_lets_one_form_through_on_any_node(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let link = json!({"url": "example.com", "key": "k", "password": "secret", "max_clicks": 1});
    nodes[0].create(link).await;
    let (mine, theirs) = (nonce(&nodes[0], "/k").await, nonce(&nodes[0], "/k").await);
    let send = async |n: usize, once: &str, password| {
        nodes[n % 2].form("/k", &[("once", once), ("password", password)]).await
    };
    for answer in at_once(4, 4, async |n| send(n, &mine, "secret").await).await {
        assert_eq!(answer.is(303).header("location"), "https://example.com/");
    }
    assert_eq!(deployment.count("links WHERE uses = 1"), 1);
    send(0, &theirs, "secret").await.is(410);
    assert_ne!(send(0, &mine, "guess").await.status, 303);

    deployment.sql("UPDATE receipts SET repeats_until = 1");
    send(1, &mine, "secret").await.is(410);
}

async fn a_late_repeat_does_nothing_and_says_so(deployment: Deployment) {
    let node = deployment.start(&[]);
    let once = nonce(&node, "/").await;
    let fields = [("url", "example.com/late"), ("redirect_status", "302"), ("once", &once)];
    node.form("/", &fields).await.is(303);
    deployment.sql("UPDATE receipts SET repeats_until = 1");
    let page = node.form("/", &fields).await.is(409).says("You have sent this before");
    assert_eq!(deployment.count("links"), 1);

    // That page offers to send it again, on purpose.
    node.form("/", &[fields[0], fields[1], ("once", page.field("once"))]).await.is(303);
    assert_eq!(deployment.count("links"), 2);
    assert_eq!(deployment.count("receipts WHERE answer IS NOT NULL"), 1);

    deployment.sql("UPDATE receipts SET repeats_until = 1, expires_at = 1");
    node.form("/", &[fields[0], ("once", &once)]).await.is(303);
    assert_eq!(deployment.count("receipts"), 1);
}

async fn a_refused_form_can_be_sent_again(deployment: Deployment) {
    let node = deployment.start(&[]);
    deployment.user("admin");
    let admin = node.login("admin").await;
    admin.outcome("/-/blocks", &[("action", "add"), ("host", "example.com")]).await;
    let once = nonce(&node, "/").await;
    let fields = [("url", "example.com"), ("once", &once)];
    node.form("/", &fields).await.is(400);
    node.form("/", &[fields[0], fields[1], ("more", "1")]).await.is(303);
    node.form("/-/logout", &fields).await.is(303);
    assert_eq!(deployment.count("receipts"), 0);
    admin.outcome("/-/blocks", &[("action", "remove"), ("host", "example.com")]).await;
    node.form("/", &fields).await.is(303);
}
