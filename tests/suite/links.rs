//! Editing, deleting, listing and searching links.

use std::cell::Cell;

use crate::harness::{Client, Deployment, Node, Value, at_once, json, sleep, within};

on_both_stores!(
    an_edit_reaches_another_node_under_read_load,
    patch_keeps_absent_fields_and_clears_null_ones,
    keys_outlive_renames_and_are_never_reissued,
    a_delete_can_be_undone_until_it_is_purged,
    a_batch_answers_each_link_in_order,
    pages_of_the_list_cover_every_link_once,
    search_finds_word_prefixes_in_old_and_new_links,
    users_text_stays_text,
);

fn start(deployment: &Deployment) -> (Node, Client) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    (node, user)
}

async fn an_edit_reaches_another_node_under_read_load(deployment: Deployment) {
    let ((here, user), there) = (start(&deployment), deployment.start(&[]));
    let url = |version: usize| format!("https://example.com/{version}");
    let key = user.shorten(&url(0)).await.key();
    let is_done = Cell::new(false);
    let readers = at_once(8, 8, async |n| {
        while !is_done.get() {
            [&here, &there][n % 2].visit(&key).await.is(301);
        }
    });
    let edits = async {
        for version in 1..=5 {
            sleep(50).await;
            user.patch(&key, json!({"url": url(version)})).await.is(200);
            here.visit(&key).await.leads_to(&url(version));
            within(2, "the edit", async || {
                there.visit(&key).await.header("location") == url(version)
            })
            .await;
        }
        is_done.set(true);
    };
    tokio::join!(readers, edits);

    let history = user.get(&format!("/api/v1/links/{key}/history")).await.json();
    let earlier: Vec<_> =
        history["history"].as_array().unwrap().iter().map(|past| &past["url"]).collect();
    assert_eq!(json!(earlier), json!([4, 3, 2, 1, 0].map(url)));
    for version in [0, 5] {
        assert_ne!(
            user.shorten(&url(version)).await.is(201).key(),
            key,
            "an edited link is not shared again"
        );
    }
}

async fn patch_keeps_absent_fields_and_clears_null_ones(deployment: Deployment) {
    let (node, user) = start(&deployment);
    let options = json!({
        "title": "Sale", "tags": ["a", "b"], "aliases": ["x", "y"], "redirect_status": 307, "max_clicks": 9,
        "starts_at": "2020-01-01T00:00:00Z", "expires_at": "2999-01-01T00:00:00.5Z", "forward_query": true, "disabled": true,
    });
    let key = user.shorten("example.com").await.key();
    let plain = user.link(&key).await;
    user.patch(&key, options.clone()).await.is(200);
    let link = user.patch("x", json!({"password": "open sesame"})).await.is(200).json();
    for (field, value) in options.as_object().unwrap() {
        assert_eq!(&link[field], value, "{field}");
    }
    assert_eq!((&link["has_password"], link.get("password")), (&json!(true), None));

    let mut nulls = options;
    nulls["password"] = Value::Null;
    nulls.as_object_mut().unwrap().values_mut().for_each(|value| *value = Value::Null);
    assert_eq!(user.patch(&key, nulls).await.is(200).json(), plain);
    user.patch(&key, json!({"url": null})).await.problem(400, "invalid_url");
    user.patch(&key, json!({"key": null})).await.problem(400, "invalid_field");
    node.visit(&key).await.leads_to("https://example.com/");
}

async fn keys_outlive_renames_and_are_never_reissued(deployment: Deployment) {
    let (node, user) = start(&deployment);
    user.create(json!({"url": "example.com/1", "key": "old", "aliases": ["a/b"]})).await;
    user.create(json!({"url": "example.com/other", "key": "batch"})).await;
    user.patch("old", json!({"key": "batch", "title": "Lost"})).await.problem(409, "key_taken");
    assert_eq!(user.link("batch").await["url"], "https://example.com/other");
    node.visit("a/b").await.is(301);

    let link =
        user.patch("a%2Fb", json!({"key": "new", "url": "example.com/2"})).await.is(200).json();
    assert_eq!((&link["aliases"], &link["title"]), (&json!(["a/b", "old"]), &Value::Null));
    for key in ["old", "new", "a/b"] {
        node.visit(key).await.leads_to("https://example.com/2");
    }
    within(2, "shared counts", async || user.link("old").await["clicks"] == 4).await;

    user.patch("new", json!({"aliases": ["old"]})).await.is(200);
    node.visit("a/b").await.problem(410, "deleted");
    node.post("/shorten", json!({"url": "example.com/3", "key": "a/b"})).await.is(409);
}

async fn a_delete_can_be_undone_until_it_is_purged(deployment: Deployment) {
    let (node, user) = start(&deployment);
    let key = user.shorten("example.com/first").await.key();
    let path = format!("/api/v1/links/{key}");
    node.visit(&key).await.is(301);
    user.send("DELETE", &path).await.is(204);
    node.visit(&key).await.problem(410, "deleted");
    user.patch(&key, json!({"title": "t"})).await.problem(410, "deleted");
    assert_eq!(
        (user.keys("").await.len(), user.keys("deleted=true").await),
        (0, vec![key.clone()])
    );
    assert_ne!(user.shorten("example.com/first").await.is(201).key(), key);

    user.send("POST", &format!("{path}/restore")).await.is(200);
    node.visit(&key).await.leads_to("https://example.com/first");
    user.patch(&key, json!({"url": "example.com/second", "tags": ["t"]})).await.is(200);
    user.send("DELETE", &format!("{path}?purge=true")).await.is(204);
    user.send("POST", &format!("{path}/restore")).await.problem(410, "deleted").says("purged");
    sleep(1500).await;
    assert_eq!(user.get(&format!("{path}/history")).await.json(), json!({"history": []}));
    assert_eq!(user.get(&format!("{path}/stats")).await.json()["clicks"], 0);
    assert_eq!(user.keys("deleted=true").await.len() + user.keys("q=second").await.len(), 0);
    node.visit(&key).await.is(410);
    node.post("/shorten", json!({"url": "example.com/", "key": key})).await.is(409);
}

async fn batch(user: &Client, links: impl Iterator<Item = Value>) -> Vec<Value> {
    let reply = user.post("/api/v1/links/batch", json!({"links": links.collect::<Vec<_>>()})).await;
    reply.is(200).json()["results"].as_array().unwrap().clone()
}

async fn a_batch_answers_each_link_in_order(deployment: Deployment) {
    let (_node, user) = start(&deployment);
    let links = [
        json!({"url": "example.com/1", "key": "k"}),
        json!({"url": "example.com/2", "key": "k"}),
        json!({"url": "nonsense"}),
        json!({"url": "example.com/3", "colour": 1}),
        json!("example.com/4"),
        json!({"url": "example.com/5"}),
        json!({"url": "example.com/5"}),
    ];
    let results = batch(&user, links.into_iter()).await;
    let codes: Vec<_> =
        results.iter().map(|result| result["code"].as_str().unwrap_or("ok")).collect();
    assert_eq!(
        codes,
        ["ok", "key_taken", "invalid_url", "invalid_field", "malformed_request", "ok", "ok"]
    );
    assert_eq!(results[5], results[6]);
    let too_many = json!({"links": vec![json!({"url": "example.com"}); 1001]});
    user.post("/api/v1/links/batch", too_many).await.problem(400, "invalid_field").says("1000");
    assert_eq!(user.keys("").await.len(), 2);
}

async fn all_pages(user: &Client, query: &str) -> Vec<String> {
    let (mut keys, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = user.get(&format!("/api/v1/links?{query}&cursor={cursor}")).await.is(200).json();
        keys.extend(
            page["links"]
                .as_array()
                .unwrap()
                .iter()
                .map(|link| link["key"].as_str().unwrap().to_owned()),
        );
        let Some(next) = page["next_cursor"].as_str() else { return keys };
        cursor = next.into();
    }
}

async fn pages_of_the_list_cover_every_link_once(deployment: Deployment) {
    let (node, user) = start(&deployment);
    let mut keys: Vec<_> = (0..25).map(|n| format!("k{n}")).collect();
    user.create_all(keys.iter().map(|key| json!({"url": "example.com", "key": key}))).await;
    assert_eq!(all_pages(&user, "sort=oldest&limit=7&q=&tag=").await, keys);
    keys.reverse();
    assert_eq!(all_pages(&user, "limit=5").await, keys);

    for key in ["k3", "k3", "k9"] {
        node.visit(key).await.is(301);
    }
    within(3, "the order by clicks", async || {
        user.keys("sort=clicks&limit=3").await == ["k3", "k9", "k24"]
    })
    .await;
    assert_eq!(all_pages(&user, "sort=clicks&limit=4").await.len(), 25);
    for query in ["limit=0", "limit=1001", "sort=best", "cursor=x", "page=2"] {
        user.get(&format!("/api/v1/links?{query}"))
            .await
            .problem(400, "invalid_field")
            .says(query.split('=').next().unwrap());
    }
}

async fn search_finds_word_prefixes_in_old_and_new_links(deployment: Deployment) {
    let (node, user) = start(&deployment);
    let needle = |key| json!({"url": "https://docs.example/B%C3%BCcher/guide", "key": key, "title": "Winter Ωmega", "tags": ["rare"]});
    user.create(needle("early-bird")).await;
    // Enough that the first link is out of reach of a scan, and only the indexes find it.
    // Their keys are chosen, because one of so many generated keys may start with a word below.
    let filler = |n| json!({"url": "example.com", "key": format!("f{n}"), "tags": ["filler"]});
    user.create_all((0..4500).map(filler)).await;
    user.create(needle("late")).await;
    // SQLite fills its word index in the background. A search scans the links that the index
    // lacks, so the searches below would pass without it.
    if deployment.sqlite_file().is_some() {
        let is_indexed = async || deployment.count("link_words WHERE link_words MATCH 'bird'") == 1;
        within(15, "the first link is in the word index", is_indexed).await;
    }
    for query in [
        "q=wint",
        "q=ωME",
        "q=bÜch+GUI",
        "q=example+docs",
        "q=https://docs.example/B%25C3%25BC",
        "tag=rare",
        "tag=rare&q=example",
    ] {
        assert_eq!(
            all_pages(&user, &format!("limit=1&{query}")).await,
            ["late", "early-bird"],
            "{query}"
        );
    }
    for query in ["q=inter", "q=winter+summer", "tag=rar", "tag=filler&q=winter"] {
        assert_eq!(user.keys(query).await.len(), 0, "{query}");
    }
    assert_eq!(all_pages(&user, "limit=1000&q=example+com&tag=filler").await.len(), 4500);

    user.patch("early-bird", json!({"title": "Autumn", "aliases": ["second-name"]})).await.is(200);
    assert_eq!(user.keys("q=winter").await, ["late"]);
    assert_eq!(user.keys(&format!("q={}/second-name", node.url)).await, ["early-bird"]);
    user.patch("late", json!({"aliases": ["🎉_x"], "tags": ["zebra"]})).await.is(200);
    assert_eq!(user.keys("q=🎉_").await, ["late"]);
    node.login("user").await.get("/-/stats").await.says("<option value=\"rare\">").says("zebra");
    assert_eq!(user.keys("q=autumn+bird+second&sort=clicks").await, ["early-bird"]);
}

async fn users_text_stays_text(deployment: Deployment) {
    let (node, user) = start(&deployment);
    let (title, tag) = ("<script>alert('x')</script> \"100%\" a_b", "<i>\"5%_'</i>");
    user.create(
        json!({"url": "example.com/'\"<img>", "key": "odd_key", "title": title, "tags": [tag]}),
    )
    .await;
    user.create(json!({"url": "example.com/", "key": "oddXkey", "title": "1000 a b"})).await;
    user.post("/shorten", json!({"url": "example.com", "key": "<b>\r\nset-cookie: x"}))
        .await
        .problem(400, "invalid_key");
    assert_eq!(user.link("odd_key").await["title"], title);

    let encoded =
        |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    for q in ["%", "_", "100%", "a_b", "odd_", "<script>", "'"] {
        assert_eq!(user.keys(&format!("q={}", encoded(q))).await, ["odd_key"], "{q}");
    }
    for q in ["\\", "' OR 1=1 --", "a:* | b", "NEAR(a b) OR *", "%%"] {
        assert_eq!(user.keys(&format!("q={}", encoded(q))).await.len(), 0, "{q}");
    }
    assert_eq!(user.keys(&format!("tag={}", encoded(tag))).await, ["odd_key"]);
    assert_eq!(user.keys("tag=%25").await.len(), 0);

    let session = node.login("user").await;
    let (q, tag) = (encoded(title), encoded(tag));
    for path in [
        "/-/links".into(),
        "/-/links/1".into(),
        format!("/-/links?q={q}&tag={tag}"),
        format!("/-/stats?tag={tag}"),
    ] {
        let page = session.get(&path).await.is(200).says("&#60;i&#62;&#34;5%_&#39;");
        assert!(
            ["<script>", "<i>", "<img>"].iter().all(|html| !page.text.contains(html)),
            "{path}"
        );
    }
}
