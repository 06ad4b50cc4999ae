//! Keys that look like another owner's are refused, whichever comes first and however it comes.

use crate::harness::{Client, Deployment, Node, Reply, at_once, json};
use crate::transfer::upload::go_on;

on_both_stores!(
    an_upload_keeps_others_from_its_lookalikes,
    a_key_keeps_others_from_uploading_its_lookalikes,
    a_file_gains_nothing_by_calling_its_keys_generated,
    moved_keys_are_judged_in_either_order,
    of_lookalikes_made_at_once_only_one_wins,
    an_admins_import_warns_and_a_restore_does_not,
    an_owner_changes_the_case_of_a_key,
    one_key_has_a_hundred_lookalikes_at_most,
);

const FIRST: &str = "https://example.com/first";
const SECOND: &str = "https://example.com/second";

/// A key that a file can bring, and a custom key whose near misses it would take.
const PAIRS: [(&str, &str); 8] = [
    ("sale.", "sale"),
    ("deal+", "deal"),
    ("Offer", "offer"),
    ("MENU。", "menu"),
    ("ca\u{200b}rd", "Card"),
    ("shop/+", "shop"),
    ("❤", "❤️"),
    ("İZMİR", "İzmir"),
];

/// A new user, with a token and a session.
async fn user(deployment: &Deployment, node: &Node, name: &str) -> Client {
    node.token(&deployment.user(name)).login(name).await
}

async fn create(client: &Client, key: &str) -> Reply {
    client.post("/shorten", json!({"url": SECOND, "key": key})).await
}

fn table(keys: &[&str]) -> String {
    let rows: String = keys.iter().map(|key| format!("{key},{FIRST}\n")).collect();
    format!("key,url\n{rows}")
}

async fn import(client: &Client, file: String) -> Reply {
    let preview = client.upload(file, "preview").await.is(200);
    go_on(client, &preview, &[("action", "import")]).await.is(200)
}

async fn an_upload_keeps_others_from_its_lookalikes(deployment: Deployment) {
    let node = deployment.start(&[]);
    let first = user(&deployment, &node, "first").await;
    let second = user(&deployment, &node, "second").await;
    let admin = user(&deployment, &node, "admin").await;
    import(&first, table(&PAIRS.map(|(uploaded, _)| uploaded))).await.says("8 links imported");
    let own = create(&second, "own").await.is(201).key();

    for (uploaded, key) in PAIRS {
        let refusals = [
            create(&second, key).await,
            create(&admin, key).await,
            create(&node, key).await,
            second.post("/shorten", json!({"url": SECOND, "aliases": [key]})).await,
            second.patch(&own, json!({"key": key})).await,
            second.patch(&own, json!({"aliases": ["free", key]})).await,
        ];
        for refusal in refusals {
            let text = refusal.problem(409, "key_taken").says(&format!("“{key}”")).text;
            assert!(!text.contains("first") && !text.contains(&format!("“{uploaded}”")), "{text}");
        }
    }
    assert_eq!(second.keys("").await, ["own"]);
    node.visit("free").await.is(404);

    create(&first, "sale").await.is(201);
    create(&second, "sale-").await.is(201);
    // Two anonymous callers are not one owner.
    create(&node, "☀️").await.is(201);
    create(&node, "☀").await.problem(409, "key_taken");
}

async fn a_key_keeps_others_from_uploading_its_lookalikes(deployment: Deployment) {
    let node = deployment.start(&[]);
    let first = user(&deployment, &node, "first").await;
    let second = user(&deployment, &node, "second").await;
    for (_, key) in PAIRS {
        create(&second, key).await.is(201);
    }
    let generated = second.shorten(SECOND).await.key();
    let after_generated = format!("{generated}。");
    let mut keys = PAIRS.map(|(uploaded, _)| uploaded).to_vec();
    keys.extend([after_generated.as_str(), "free"]);

    import(&first, table(&keys)).await.says("1 link imported, 0 already here, 9 refused");
    node.visit("MENU。").await.leads_to(SECOND);
    import(&second, table(&keys[..9])).await.says("9 links imported");
}

async fn a_file_gains_nothing_by_calling_its_keys_generated(deployment: Deployment) {
    let node = deployment.start(&[]);
    let first = user(&deployment, &node, "first").await;
    let second = user(&deployment, &node, "second").await;
    let export = |keys: &[&str]| {
        let line = |key| json!({"type": "link", "key": key, "url": FIRST, "origin": "generated"});
        let links: String = keys.iter().map(|key| format!("{}\n", line(key))).collect();
        format!("{}\n{links}", json!({"type": "snowlink", "version": 1}))
    };
    import(&first, export(&["Sale", "deal.", "aB"])).await.says("3 links imported");
    for key in ["sale", "deal"] {
        create(&second, key).await.problem(409, "key_taken");
    }
    // Generated keys are case-sensitive, among themselves and for visitors.
    node.visit("SALE").await.is(404);
    import(&second, export(&["Ab", "deal"]))
        .await
        .says("1 link imported, 0 already here, 1 refused");
}

async fn moved_keys_are_judged_in_either_order(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = user(&deployment, &node, "admin").await;
    let first = user(&deployment, &node, "first").await;
    let second = user(&deployment, &node, "second").await;
    let domain = [("action", "add"), ("host", "go.example"), ("keys", "own")];
    admin.form("/-/domains", &domain).await.is(303);
    let file = table(&["go.example/sale!", "go.example/deal!"]).replacen("key", "short url", 1);
    import(&first, file).await.says("2 links imported");
    let to_default = json!({"domain": ""});

    first.patch("sale!?domain=go.example", to_default.clone()).await.is(200);
    create(&second, "sale").await.problem(409, "key_taken");

    create(&second, "deal").await.is(201);
    for mover in [&first, &admin] {
        mover.patch("deal!?domain=go.example", to_default.clone()).await.problem(409, "key_taken");
    }
    second.patch("deal", json!({"domain": "go.example"})).await.problem(409, "key_taken");
    node.visit("deal!").await.leads_to(SECOND);
}

async fn of_lookalikes_made_at_once_only_one_wins(deployment: Deployment) {
    let here = deployment.start(&[]);
    let there = deployment.start(&[]);
    let rivals = [
        (here.token(&deployment.user("first")), "❤❤"),
        (there.token(&deployment.user("second")), "❤️❤"),
        (here.token(&deployment.user("third")), "❤❤️"),
    ];
    let statuses = at_once(180, 12, async |number| {
        let (rival, hearts) = &rivals[number % 3];
        create(rival, &format!("{}{hearts}", number / 3)).await.status
    });
    for round in statuses.await.chunks_mut(3) {
        round.sort();
        assert_eq!(round, [201, 409, 409]);
    }
}

async fn an_admins_import_warns_and_a_restore_does_not(deployment: Deployment) {
    const WARNING: &str = "only by case, punctuation or invisible characters: ";
    let node = deployment.start(&[]);
    let admin = user(&deployment, &node, "admin").await;
    let second = user(&deployment, &node, "second").await;
    create(&second, "sale").await.is(201);
    let run = |into: &Deployment, args: &[&str], file: &str| {
        let output = into.feed(&[&["import", "-"], args].concat(), file.as_bytes());
        let report = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{report}");
        report
    };

    let warned = format!("{WARNING}“sale.”, “Sale”. ");
    import(&admin, table(&["sale.", "other", "Sale"])).await.says("3 links imported").says(&warned);
    // A long run of new keys lets the import go on without looking for taken ones.
    let filler: Vec<_> = (0..3000).map(|number| format!("k{number}")).collect();
    let keys: Vec<_> = filler.iter().map(String::as_str).chain(["sale+"]).collect();
    for args in [&["--dry-run"][..], &[]] {
        let report = run(&deployment, args, &table(&keys));
        assert!(report.contains(&format!("{WARNING}“sale+”. ")), "{report}");
    }
    assert!(!run(&deployment, &[], &table(&["K1."])).contains(WARNING));
    node.visit("sale").await.leads_to(SECOND);
    node.visit("sale.").await.leads_to(FIRST);

    let copy = Deployment::sqlite();
    let report = run(&copy, &[], &deployment.run(&["export", "--format", "jsonl"]));
    assert!(report.contains("3006 links imported") && !report.contains(WARNING), "{report}");
}

async fn an_owner_changes_the_case_of_a_key(deployment: Deployment) {
    let node = deployment.start(&[]);
    let owner = user(&deployment, &node, "first").await;
    let other = user(&deployment, &node, "second").await;
    create(&owner, "sale").await.is(201);

    let renamed = owner.patch("sale", json!({"key": "Sale"})).await.is(200).json();
    assert_eq!(renamed["key"], "Sale");
    assert_eq!(renamed["aliases"], json!(["sale"]));
    for path in ["Sale", "sale", "SALE", "sALE。"] {
        node.visit(path).await.leads_to(SECOND);
    }
    for client in [&owner, &other] {
        create(client, "SALE").await.problem(409, "key_taken");
    }

    owner.patch("Sale", json!({"key": "sale"})).await.is(200);
    owner.patch("sale", json!({"aliases": []})).await.is(200);
    node.visit("Sale").await.is(410);
    node.visit("SAle").await.leads_to(SECOND);

    import(&owner, table(&["Deal"])).await.says("1 link imported");
    owner.patch("Deal", json!({"key": "deal"})).await.is(200);
    node.visit("DEAL").await.leads_to(FIRST);
}

async fn one_key_has_a_hundred_lookalikes_at_most(deployment: Deployment) {
    deployment.user("user");
    let node = deployment.start(&[]);
    let user = node.login("user").await;
    let rows: String =
        (1..=110).map(|dots| format!("sale{},{FIRST}\n", ".".repeat(dots))).collect();
    let page = user.upload(format!("key,url\n{rows}"), "import").await.is(200);
    page.says("100 links imported, 0 already here, 10 refused").says("too many of your own");
}
