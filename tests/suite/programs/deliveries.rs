//! Deliveries, while receivers and nodes fail.

use nix::sys::signal::Signal;

use crate::harness::receiver::{Answer, LOOPBACK, Receiver};
use crate::harness::{Client, Deployment, json, sleep, within};

on_both_stores!(
    two_nodes_send_each_event_once_and_in_order_for_its_link,
    none_is_lost_when_the_sending_node_is_killed,
    a_receiver_that_was_down_gets_all_that_it_missed,
    refused_events_hold_up_no_later_ones,
    a_delivery_fails_after_a_day_and_can_be_sent_again,
);

async fn create_links(user: &Client, numbers: std::ops::Range<usize>) {
    user.create_all(numbers.map(|n| json!({"url": "example.com", "key": format!("k{n}")}))).await;
}

async fn two_nodes_send_each_event_once_and_in_order_for_its_link(deployment: Deployment) {
    let token = deployment.user("app");
    let nodes = [deployment.start(&LOOPBACK), deployment.start(&LOOPBACK)];
    let app = nodes[0].token(&token);
    let receiver = Receiver::started();
    receiver.subscribe(&app, &["link.created", "link.updated"]).await;
    create_links(&app, 0..3).await;
    for n in 0..60 {
        app.at(&nodes[n % 2])
            .patch(&format!("k{}", n % 3), json!({"title": n.to_string()}))
            .await
            .is(200);
    }
    receiver.await_events(63).await;
    sleep(1500).await;
    let requests = receiver.requests();
    assert_eq!(requests.len(), 63);
    for key in [r#""k0""#, r#""k1""#, r#""k2""#] {
        let own = requests.iter().filter(|request| request.body.contains(key));
        assert!(own.map(|request| &request.headers["webhook-id"]).is_sorted());
    }
}

async fn none_is_lost_when_the_sending_node_is_killed(deployment: Deployment) {
    let token = deployment.user("app");
    let mut sending = deployment.start(&LOOPBACK);
    let receiver = Receiver::answering(Answer::Never);
    receiver.subscribe(&sending.token(&token), &["link.created"]).await;
    create_links(&sending.token(&token), 0..200).await;
    within(10, "tries are under way", async || !receiver.requests().is_empty()).await;
    let other = deployment.start(&LOOPBACK);
    sending.end(Signal::SIGKILL);
    receiver.answer(Answer::Status(200));
    create_links(&other.token(&token), 200..250).await;
    assert_eq!(receiver.await_events(250).await.len(), 250);
}

async fn a_receiver_that_was_down_gets_all_that_it_missed(deployment: Deployment) {
    let node = deployment.start(&LOOPBACK);
    let app = node.token(&deployment.user("app"));
    let receiver = Receiver::stopped();
    receiver.subscribe(&app, &["link.created"]).await;
    create_links(&app, 0..1100).await;
    within(30, "all that have room were tried", async || {
        deployment.count("deliveries WHERE tries > 0") == 1000
    })
    .await;
    assert_eq!(deployment.count("deliveries"), 1000);
    receiver.start();
    assert_eq!(receiver.await_events(1100).await.len(), 1100);
    within(10, "only the last are kept", async || deployment.count("deliveries") == 500).await;
    assert_eq!(receiver.requests().len(), 1100);

    deployment.sql("UPDATE deliveries SET state = 'failed' WHERE id = 601");
    create_links(&app, 1100..1101).await;
    within(10, "a newer one", async || {
        deployment.count("deliveries WHERE state = 'delivered'") == 500
    })
    .await;
    let user = app.login("app").await;
    let again = user.outcome("/-/webhooks/1", &[("action", "redeliver"), ("id", "601")]).await;
    assert_eq!(again, "Delivered. It is too old to stay on this page.");
}

async fn refused_events_hold_up_no_later_ones(deployment: Deployment) {
    let node = deployment.start(&LOOPBACK);
    let app = node.token(&deployment.user("app"));
    let receiver = Receiver::answering(Answer::Refusing("link.created"));
    receiver.subscribe(&app, &["link.created", "link.deleted"]).await;
    for round in 0..2 {
        create_links(&app, round * 600..(round + 1) * 600).await;
        app.send("DELETE", &format!("/api/v1/links/k{round}")).await.is(204);
        receiver.await_events(round + 1).await;
    }
    let waiting =
        async || app.get("/api/v1/webhooks").await.json()["webhooks"][0]["waiting"].clone();
    within(10, "only the refused ones wait", async || waiting().await == 1200).await;
}

async fn a_delivery_fails_after_a_day_and_can_be_sent_again(deployment: Deployment) {
    let node = deployment.start(&LOOPBACK);
    let app = node.token(&deployment.user("app")).login("app").await;
    let receiver = Receiver::answering(Answer::Status(500));
    receiver.subscribe(&app, &["link.created"]).await;
    create_links(&app, 0..2).await;
    let all_are = async |condition: &str| {
        within(20, condition, async || {
            deployment.count(&format!("deliveries WHERE {condition}")) == 2
        })
        .await;
    };
    all_are("tries >= 2").await;
    deployment.sql("UPDATE deliveries SET first_tried_at = first_tried_at - 23 * 3600000");
    all_are("state = 'waiting' AND due_at - last_tried_at > 3500000").await;
    app.get("/-/webhooks/1").await.says("Answered 500 Internal Server Error").says("Next try");
    deployment
        .sql("UPDATE deliveries SET first_tried_at = first_tried_at - 2 * 3600000, due_at = 1");
    all_are("state = 'failed'").await;
    app.get("/-/webhooks").await.says("2 failed");

    receiver.answer(Answer::Status(200));
    let again = app.outcome("/-/webhooks/1", &[("action", "redeliver"), ("id", "1")]).await;
    assert_eq!((again.as_str(), receiver.events().len()), ("Delivered. Answered 200 OK.", 1));
    let rest = app.outcome("/-/webhooks/1", &[("action", "redeliver-all")]).await;
    assert_eq!(rest, "1 delivery is queued to be tried now.");
    assert_eq!(receiver.await_events(2).await, app.events("", &mut String::new()).await);

    // Another's delivery is not reached through one's own webhook.
    let other = node.token(&deployment.user("other")).login("other").await;
    Receiver::stopped().subscribe(&other, &["link.created"]).await;
    other.form("/-/webhooks/2", &[("action", "redeliver"), ("id", "1")]).await.is(404);
}

#[tokio::test]
async fn receivers_that_never_answer_hold_up_nobody() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&LOOPBACK);
    let careless = node.token(&deployment.user("careless"));
    let other = node.token(&deployment.user("other"));
    let silent = Receiver::answering(Answer::Never);
    let [own, others] = [(); 2].map(|()| Receiver::started());
    for _ in 0..19 {
        silent.subscribe(&careless, &["link.created"]).await;
    }
    own.subscribe(&careless, &["link.created"]).await;
    others.subscribe(&other, &["link.created"]).await;
    create_links(&careless, 0..10).await;
    within(20, "all their connections hang", async || silent.requests().len() >= 19).await;

    create_links(&other, 10..20).await;
    own.await_events(10).await;
    others.await_events(10).await;
    node.visit("k0").await.is(301);
    assert_eq!(
        deployment.count("deliveries WHERE outcome LIKE 'No answer%'"),
        0,
        "they waited for a timeout"
    );
}
