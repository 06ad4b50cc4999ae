//! The OpenAPI document tells the truth.

use std::process::Command;

use crate::harness::{Deployment, json};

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
