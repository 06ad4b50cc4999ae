//! The OpenAPI document tells the truth.

use std::collections::BTreeSet;
use std::process::Command;

use crate::harness::{Deployment, Value, json};

#[tokio::test]
async fn the_document_lists_exactly_the_api_routes_that_are_served() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let mut served = node.token(&deployment.user("admin")).routes().await;
    served.retain(|route| route.contains(" /api/") || route.contains(" /shorten"));
    // The document does not describe itself.
    assert!(served.remove("GET /api/v1/openapi.json"), "{served:?}");

    let document = node.get("/api/v1/openapi.json").await.is(200).json();
    let mut documented = BTreeSet::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for method in operations.as_object().unwrap().keys() {
            documented.insert(format!("{} {path}", method.to_uppercase()));
        }
    }

    let undocumented: Vec<_> = served.difference(&documented).collect();
    let unserved: Vec<_> = documented.difference(&served).collect();
    assert!(
        undocumented.is_empty() && unserved.is_empty(),
        "served but not documented: {undocumented:?}\ndocumented but not served: {unserved:?}"
    );
}

#[tokio::test]
async fn the_schema_of_an_event_has_the_fields_that_the_feed_writes() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(json!({"url": "example.com/1", "key": "a"})).await;
    user.patch("a", json!({"url": "example.com/2"})).await.is(200);
    let mut update = user.events("", &mut String::new()).await.remove(1);
    // Only `link.clicked` has this one.
    update["data"]["clicks"] = json!(1);

    let document = node.get("/api/v1/openapi.json").await.is(200).json();
    let fields = |object: &Value| -> BTreeSet<String> {
        object.as_object().unwrap().keys().cloned().collect()
    };
    let documented = |name: &str| fields(&document["components"]["schemas"][name]["properties"]);
    assert_eq!(documented("Event"), fields(&update));
    assert_eq!(documented("EventData"), fields(&update["data"]));
    assert_eq!(documented("FieldChange"), fields(&update["data"]["changes"]["url"]));
}

#[tokio::test]
#[ignore = "needs schemathesis: tests/run"]
async fn schemathesis_finds_no_server_error_and_no_answer_outside_the_schema() {
    for deployment in [Deployment::sqlite(), Deployment::postgres()] {
        // Daily IDs without Redis are a documented 503, so SQLite gets one too.
        let node = deployment.start(&["--redis-url", &crate::harness::provided("TEST_REDIS_URL")]);
        let token = deployment.user("admin");
        // The keys that a generator tries first, so that it gets past "not found".
        node.token(&token)
            .create(json!({"url": "example.com", "key": "0", "aliases": ["00", "a"]}))
            .await;
        node.visit("0").await.is(301);
        // A generator must not make the node call an address of its own invention.
        deployment.sql("UPDATE feed SET sender = 'nobody', sender_until = 9000000000000000");
        let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
        let output = Command::new("schemathesis")
            .args(["run", &format!("{}/api/v1/openapi.json", node.url), "--checks", checks])
            .args(["--header", &format!("Authorization: Bearer {token}")])
            .args([
                "--phases",
                "examples,coverage,fuzzing",
                "--max-examples",
                "25",
                "--seed",
                "62",
                "--no-color",
            ])
            .current_dir(&deployment.folder)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && report.contains(" passed"),
            "{report}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}
