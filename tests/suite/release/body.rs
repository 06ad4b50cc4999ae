//! Reads each kind of answer as JSON, so that one comparison can tell an addition from a change.

use serde_json::Map;

use crate::harness::Value;

pub fn parse(content_type: &str, text: &str) -> Value {
    let media_type = content_type.split(';').next().unwrap();
    match media_type {
        // A page's markup is free to change.
        "text/html" => Value::Null,
        "application/json" => serde_json::from_str(text).unwrap(),
        "application/problem+json" => problem(text),
        "application/x-ndjson" => json_lines(text),
        "application/xml" => xml_leaves(text),
        "text/csv" => csv_rows(text),
        _ => text.into(),
    }
}

/// Leaves out the two fields that are written for people, and may be reworded.
fn problem(text: &str) -> Value {
    let mut fields: Map<String, Value> = serde_json::from_str(text).unwrap();
    fields.remove("title");
    fields.remove("detail");
    fields.into()
}

pub fn json_lines(text: &str) -> Value {
    text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

/// An object for each row, with the columns' names as its keys.
fn csv_rows(text: &str) -> Value {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let columns = reader.headers().unwrap().clone();
    let rows = reader.records().map(Result::unwrap);
    rows.map(|row| columns.iter().zip(&row).collect::<Value>()).collect()
}

/// The text of each element, by its path. YOURLS's XML has no attributes and no repeated elements.
fn xml_leaves(text: &str) -> Value {
    let (_declaration, elements) = text.split_once("?>").unwrap();
    let mut leaves = Map::new();
    let mut path = Vec::new();
    for piece in elements.split('<').skip(1) {
        let (tag, content) = piece.split_once('>').unwrap();
        if tag.starts_with('/') {
            path.pop();
        } else {
            path.push(tag);
            leaves.insert(path.join("/"), content.into());
        }
    }
    leaves.into()
}
