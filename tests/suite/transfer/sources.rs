//! Each shortener's export, and the same file as people really save it.

use super::{MAP, MENU, TITLE, sample, sample_path};
use crate::harness::{Client, Deployment, Node, json};

on_both_stores!(
    a_shlink_export_keeps_everything,
    a_yourls_table_keeps_its_times_in_the_given_zone,
    a_yourls_plugin_export_loses_its_slashes,
    kutts_protected_and_banned_links_come_in_turned_off,
    a_chhoto_export_keeps_its_expiry,
    a_dub_export_warns_of_passwords,
    a_bitly_row_keeps_both_its_keys,
);

/// Imports a sample beside a running server, and checks what all samples have in common.
async fn imported(
    deployment: &Deployment,
    name: &str,
    options: &[&str],
    says: &str,
) -> (Node, Client) {
    let token = deployment.user("mover");
    let node = deployment.start(&[]);
    let path = sample_path(name);
    let args = [&["import", &path, "--owner", "mover"], options].concat();
    let output = deployment.command(&args).output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && output.stdout.is_empty() && report.contains(says),
        "{report}"
    );

    let api = node.token(&token);
    assert_eq!(api.link("autumn").await["clicks"], 1234);
    assert_eq!(api.link("Zq7Kp").await["clicks"], 0);
    let stats = api.get("/api/v1/links/autumn/stats").await.is(200).json();
    assert_eq!(stats["imported_clicks"], 1234);
    node.visit("autumn").await.leads_to(MENU);
    node.visit("Zq7Kp").await.leads_to(MAP);
    (node, api)
}

async fn a_shlink_export_keeps_everything(deployment: Deployment) {
    let says = "Links on old.example.net go to the default domain";
    let (_node, api) = imported(&deployment, "shlink.csv", &[], says).await;
    let link = api.link("autumn").await;
    assert_eq!((&link["title"], &link["tags"]), (&json!(TITLE), &json!(["2024", "food"])));
    assert_eq!(link["created_at"], "2024-11-23T15:04:00Z");
    assert_eq!(api.keys("q=café").await, ["autumn"]);
    assert_eq!(link["forward_query"], true);
}

async fn a_yourls_table_keeps_its_times_in_the_given_zone(deployment: Deployment) {
    let zone = ["--time-zone", "Asia/Kathmandu"];
    let (_node, api) = imported(&deployment, "yourls-table.csv", &zone, "a YOURLS table").await;
    assert_eq!(api.link("autumn").await["created_at"], "2024-11-23T09:19:00Z");
    assert_eq!(api.link("Zq7Kp").await["title"], json!(null));
}

async fn a_yourls_plugin_export_loses_its_slashes(deployment: Deployment) {
    let (_node, api) = imported(&deployment, "yourls-plugin.csv", &[], "a YOURLS plugin").await;
    assert_eq!(api.keys("sort=clicks").await, ["autumn", "Zq7Kp"]);
}

async fn kutts_protected_and_banned_links_come_in_turned_off(deployment: Deployment) {
    let (node, api) = imported(&deployment, "kutt.json", &[], "turned off: “staff”.").await;
    node.visit("staff").await.problem(410, "disabled");
    node.visit("spam").await.problem(410, "disabled");
    assert_eq!(api.link("Zq7Kp").await["expires_at"], "2100-01-01T00:00:00Z");
}

async fn a_chhoto_export_keeps_its_expiry(deployment: Deployment) {
    let (_node, api) = imported(&deployment, "chhoto.json", &[], "a Chhoto export").await;
    let link = api.link("autumn").await;
    assert_eq!((&link["title"], &link["expires_at"]), (&json!(TITLE), &json!(null)));
    assert_eq!(api.link("Zq7Kp").await["expires_at"], "2100-01-01T00:00:00Z");
}

async fn a_dub_export_warns_of_passwords(deployment: Deployment) {
    let (_node, api) = imported(&deployment, "dub.csv", &[], "Dub exports no passwords").await;
    assert_eq!(api.link("autumn").await["tags"], json!(["2024", "food"]));
}

async fn a_bitly_row_keeps_both_its_keys(deployment: Deployment) {
    let (node, api) = imported(&deployment, "bitly.csv", &[], "a Bitly export").await;
    assert_eq!(api.link("autumn").await["aliases"], json!(["3vRt8Wn"]));
    node.visit("3vRt8Wn").await.leads_to(MENU);
    node.visit("9oLd1Xy").await.problem(410, "deleted");
}

/// The Shlink sample with `change` made to its rows, written again with `separator`.
fn resaved(separator: u8, change: impl FnOnce(&mut Vec<Vec<String>>)) -> String {
    let text = sample("shlink.csv");
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    let mut rows = reader.into_deserialize().map(Result::unwrap).collect();
    change(&mut rows);
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn with_dates(first: &str, second: &str) -> String {
    resaved(b',', |rows| (rows[1][0], rows[2][0]) = (first.into(), second.into()))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn a_file_as_people_save_it_gives_the_same_links_as_a_clean_one() {
    let links = |name: &str, file: &[u8]| {
        let deployment = Deployment::sqlite();
        let imported = deployment.import(file, &[]);
        assert!(imported.succeeded, "{name}: {}", imported.report);
        deployment.exported("link")
    };
    let (clean, tabs) = (sample("shlink.csv"), resaved(b'\t', |_| {}));
    let expected = links("clean", clean.as_bytes());
    assert_eq!((expected.len(), &expected[0]["title"]), (2, &json!(TITLE)));

    let shouted = |rows: &mut Vec<Vec<String>>| {
        rows[0].iter_mut().for_each(|name| *name = format!(" {} ", name.to_uppercase()));
        rows.iter_mut().for_each(|row| row.reverse());
    };
    let variants: Vec<(&str, Vec<u8>)> = vec![
        ("semicolons", resaved(b';', |_| {}).into()),
        ("tabs", tabs.clone().into()),
        ("space after commas", clean.replace("\",\"", "\", \"").into()),
        ("byte order mark", format!("\u{feff}{clean}").into()),
        (
            "UTF-16 from Excel",
            utf16(&format!("\u{feff}{}", tabs.replace('\n', "\r\n")), u16::to_le_bytes),
        ),
        ("UTF-16, big-endian", utf16(&format!("\u{feff}{clean}"), u16::to_be_bytes)),
        ("UTF-16 without a mark", utf16(&clean, u16::to_le_bytes)),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(&clean).0.into()),
        ("separate accents", clean.replace('é', "e\u{301}").into()),
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("CR", clean.replace('\n', "\r").into()),
        ("empty rows", clean.replace('\n', "\n\n,,,,,,,\n  \n").into()),
        ("title", format!("Links\nExported,2025-01-05\n\n{clean}").into()),
        ("separator line", format!("sep=;\n{}", resaved(b';', |_| {})).into()),
        ("totals", format!("{clean}Total,,,,,,,1234\n").into()),
        ("header case and order", resaved(b',', shouted).into()),
        ("grouped with a comma", resaved(b',', |rows| rows[1][7] = "1,234".into()).into()),
        ("grouped with a dot", resaved(b';', |rows| rows[1][7] = "1.234".into()).into()),
        ("grouped with a space", resaved(b';', |rows| rows[1][7] = "1\u{202f}234".into()).into()),
        ("day first", with_dates("23/11/2024 15:04", "02/12/2024 08:00").into()),
        ("month first", with_dates("11/23/24 3:04 PM", "12/2/24 8:00 AM").into()),
        ("dots", with_dates("23.11.2024 15:04:00", "02.12.2024 08:00:00").into()),
        ("month names", with_dates("Nov 23, 2024 3:04 pm", "2 December 2024 08:00").into()),
    ];
    for (name, file) in variants {
        assert_eq!(links(name, &file), expected, "{name}");
    }
}

#[test]
fn ambiguous_dates_are_refused_until_an_option_settles_them() {
    let (deployment, file) = (Deployment::sqlite(), with_dates("03/04/2025", "05/04/2025"));
    let refused = deployment.import(&file, &[]).says("“03/04/2025” in line 2").says("--date-order");
    assert!(!refused.succeeded && deployment.exported("link").is_empty());

    deployment.import(&file, &["--date-order", "dmy"]).counts(2, 0, 0).says("read as UTC");
    assert_eq!(deployment.exported("link")[0]["created_at"], "2025-04-03T00:00:00Z");
}

#[test]
fn a_named_encoding_always_wins_and_no_wrong_byte_gets_in() {
    let text = "key,url\nменю,https://example.com/\n";
    let legacy = encoding_rs::WINDOWS_1251.encode(text).0;
    let deployment = Deployment::sqlite();
    let named = |name| ["--encoding", name, "--dry-run"];
    deployment
        .import(&legacy, &named("utf-8"))
        .stops("Line 2 is not valid UTF-8")
        .says("--encoding");
    deployment.import(&legacy, &named("latin1")).says("/ìåíþ").says("read as windows-1252");
    deployment.import(format!("\u{feff}{text}"), &named("windows-1251")).says("/РјРµРЅСЋ");

    // The detector has seen enough long before the last line.
    let filler = format!("{},https://example.com/\n", "ü".repeat(400)).repeat(1500);
    let mixed = [text.as_bytes(), filler.as_bytes(), b"b\xfcro,https://example.com/"].concat();
    deployment.import(mixed, &[]).stops("Line 1503 is not valid UTF-8");
    let picture = [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &Vec::from_iter(0..=255)].concat();
    deployment.import(picture, &[]).stops("not text").says("--encoding");
    assert!(deployment.links().is_empty());
}
