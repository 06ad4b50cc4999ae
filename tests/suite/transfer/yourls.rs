//! The YOURLS API, by hand and through a real client.

use std::process::Command;

use reqwest::multipart::Form;

use super::{MAP, MENU};
use crate::harness::{Client, Deployment, PASSWORD, Reply, Value, json, provided};

on_both_stores!(
    shorturl_answers_as_yourls_does,
    credentials_are_checked_before_the_action,
    expand_keeps_a_guarded_target_for_its_owner,
    stats_rank_ones_own_links,
    loose_input_is_read_as_yourls_reads_it,
);

/// The JSON of a call, whose status has to be both the HTTP one and that in the body.
async fn call(node: &Client, token: &str, status: u16, params: &[(&str, &str)]) -> Value {
    let params = [params, &[("signature", token), ("format", "json")]].concat();
    let answer = node.form("/yourls-api.php", &params).await.is(status).json();
    assert_eq!(answer["statusCode"], status.to_string());
    answer
}

async fn shorturl_answers_as_yourls_does(deployment: Deployment) {
    let token = deployment.user("maker");
    let node = deployment.start(&[]);
    let shorten = async |status, params: &[(&str, &str)]| {
        call(&node, &token, status, &[params, &[("action", "shorturl")]].concat()).await
    };
    let made = shorten(200, &[("url", MENU), ("keyword", "menu"), ("title", "<b> & co")]).await;
    let short_url = format!("{}/menu", node.url);
    assert_eq!((&made["status"], &made["shorturl"]), (&json!("success"), &json!(short_url)));
    assert_eq!((&made["url"]["keyword"], &made["url"]["url"]), (&json!("menu"), &json!(MENU)));
    jiff::civil::DateTime::strptime("%Y-%m-%d %H:%M:%S", made["url"]["date"].as_str().unwrap())
        .unwrap();
    node.visit("menu").await.leads_to(MENU);

    let plain = shorten(200, &[("url", MAP), ("keyword", ""), ("title", "")]).await;
    assert_eq!(shorten(400, &[("url", MAP)]).await["shorturl"], plain["shorturl"]);
    for (url, keyword, code) in [
        (MAP, "", "error:url"),
        ("", "", "error:nourl"),
        (&short_url, "", "error:noloop"),
        (MAP, "menu", "error:keyword"),
        (MAP, "shorten", "error:keyword"),
    ] {
        let failed = shorten(400, &[("url", url), ("keyword", keyword)]).await;
        assert_eq!((&failed["status"], &failed["code"]), (&json!("fail"), &json!(code)));
    }

    let expand = format!("/yourls-api.php?signature={token}&action=expand&shorturl=menu");
    let xml = node.get(&expand).await.is(200).says("<root><keyword>menu</keyword>");
    assert_eq!(xml.between("<title>", "</title>"), "&lt;b&gt; &amp; co");
    assert_eq!(node.get(&format!("{expand}&format=simple")).await.text, MENU);
    node.get(&format!("{expand}&format=jsonp")).await.is(400).says("xml, json or simple");

    let as_php_posts = Form::new().text("signature", token.clone()).text("action", "shorturl");
    let as_php_posts =
        as_php_posts.text("url", MAP).text("keyword", "php").text("format", "simple");
    let reply = Reply::to(node.request("POST", "/yourls-api.php").multipart(as_php_posts)).await;
    assert_eq!(reply.is(200).text, format!("{}/php", node.url));
}

async fn loose_input_is_read_as_yourls_reads_it(deployment: Deployment) {
    let token = deployment.user("maker");
    let rows: String = (1..=3).map(|n| format!("k{n},{MAP},{n}\n")).collect();
    deployment.import(format!("key,url,clicks\n{rows}"), &["--owner", "maker"]).counts(3, 0, 0);
    let node = deployment.start(&[]);

    for (filter, limit, start, clicks) in
        [("popular", "2", "", vec![3, 2]), ("BOTTOM", "2", "1", vec![2, 1])]
    {
        let params = [("action", "stats"), ("filter", filter), ("limit", limit), ("start", start)];
        let stats = call(&node, &token, 200, &params).await;
        let links = stats["links"].as_object().into_iter().flat_map(|links| links.values());
        let listed: Vec<_> = links.map(|link| link["clicks"].as_i64().unwrap()).collect();
        assert_eq!(listed, clicks, "{params:?}");
    }

    let expand = format!("/yourls-api.php?signature={token}&action=expand&shorturl=k1");
    assert_eq!(node.get(&format!("{expand}&format=JSON")).await.is(200).json()["longurl"], MAP);
    assert_eq!(node.get(&format!("{expand}&format=txt")).await.is(200).text, MAP);
    node.post(&expand, json!({})).await.is(200).says("<keyword>k1</keyword>");
    node.post("/yourls-api.php", json!({"action": "version"})).await.is(415);

    let shorten = async |status, name, value: &str| {
        call(&node, &token, status, &[("action", "shorturl"), ("url", MENU), (name, value)]).await
    };
    assert_eq!(shorten(200, "title", &"é".repeat(2000)).await["title"], "é".repeat(512));
    assert_eq!(shorten(400, "keyword", "Our menu!").await["code"], "error:keyword");
}

async fn credentials_are_checked_before_the_action(deployment: Deployment) {
    let token = deployment.user("maker");
    let node = deployment.start(&[]);
    for wrong in ["", "snl_wrong"] {
        assert_eq!(call(&node, wrong, 403, &[]).await["errorCode"], "403");
    }
    call(&node.login("maker").await, "", 403, &[("action", "version")]).await;
    call(&node, "", 403, &[("username", "maker"), ("password", "guess")]).await;
    call(&node, "", 400, &[("username", "maker"), ("password", PASSWORD)]).await;
    let timed = call(&node, &token, 403, &[("timestamp", "1700000000")]).await;
    assert!(timed["message"].as_str().unwrap().contains("Timed signatures"));
    assert_eq!(call(&node, &token, 400, &[]).await["errorCode"], "400");
    assert!(call(&node, &token, 200, &[("action", "version")]).await["version"].is_string());
}

async fn expand_keeps_a_guarded_target_for_its_owner(deployment: Deployment) {
    let [owner, other, admin] = ["maker", "other", "admin"].map(|name| deployment.user(name));
    let node = deployment.start(&[]);
    let api = node.token(&owner);
    api.create(json!({"url": MAP, "key": "büro", "title": "Private"})).await;
    api.create(json!({"url": MAP, "key": "locked", "password": "open sesame"})).await;
    api.create(json!({"url": MAP, "key": "capped", "max_clicks": 1})).await;
    api.create(json!({"url": MAP, "key": "off", "disabled": true})).await;
    let expand = async |token: &str, key: &str, status| {
        call(&node, token, status, &[("action", "expand"), ("shorturl", key)]).await
    };
    let open = expand(&other, &format!("{}/b%C3%BCro", node.url), 200).await;
    assert_eq!((&open["longurl"], &open["title"]), (&json!(MAP), &json!("")));
    for (key, status) in [("locked", 403), ("capped", 403), ("off", 404)] {
        assert!(!expand(&other, key, status).await.to_string().contains(MAP));
        for token in [&owner, &admin] {
            assert_eq!(expand(token, key, 200).await["longurl"], MAP);
        }
    }
    expand(&owner, "absent", 404).await;
    expand(&owner, "https://elsewhere.test/locked", 404).await;
    call(&node, &other, 404, &[("action", "url-stats"), ("shorturl", "büro")]).await;
}

async fn stats_rank_ones_own_links(deployment: Deployment) {
    let [owner, other] = ["maker", "other"].map(|name| deployment.user(name));
    let rows: String =
        (1..=12).map(|n| format!("k{n},{MAP},{n},2024-01-{:02}\n", 13 - n)).collect();
    deployment
        .import(format!("key,url,clicks,date\n{rows}"), &["--owner", "maker"])
        .counts(12, 0, 0);
    let node = deployment.start(&[]);
    let totals = json!({"total_links": 12, "total_clicks": 78});
    for (filter, start, clicks) in
        [("top", "0", 12), ("top", "3", 9), ("bottom", "0", 1), ("last", "1", 2)]
    {
        let params = [("action", "stats"), ("filter", filter), ("limit", "2"), ("start", start)];
        let stats = call(&node, &owner, 200, &params).await;
        assert_eq!(
            (&stats["links"]["link_1"]["clicks"], &stats["stats"]),
            (&json!(clicks), &totals)
        );
        assert_eq!(stats["links"].as_object().unwrap().len(), 2);
    }
    let all =
        format!("/yourls-api.php?signature={owner}&action=stats&filter=rand&limit=99&format=json");
    let all = node.get(&all).await.is(200).says("link_12").text;
    assert!(all.find("link_9") < all.find("link_10"));

    assert_eq!(call(&node, &owner, 200, &[("action", "db-stats")]).await["db-stats"], totals);
    let one = call(&node, &owner, 200, &[("action", "url-stats"), ("shorturl", "k5")]).await;
    assert_eq!(
        (&one["link"]["clicks"], &one["link"]["timestamp"]),
        (&json!(5), &json!("2024-01-08 00:00:00"))
    );
    let none = call(&node, &other, 200, &[("action", "stats"), ("limit", "5")]).await;
    assert_eq!((none.get("links"), &none["stats"]["total_links"]), (None, &json!(0)));
}

#[test]
#[ignore = "needs pyourls3: tests/run"]
fn the_pyourls3_client_works_with_a_token() {
    let deployment = Deployment::sqlite();
    let token = deployment.user("maker");
    let node = deployment.start(&[]);
    let output = Command::new(format!("{}/python/bin/python", provided("TEST_TOOLS")))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/transfer/yourls_client.py"))
        .args([&node.url, &token])
        .env_clear()
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(deployment.exported("link").len(), 2);
}
