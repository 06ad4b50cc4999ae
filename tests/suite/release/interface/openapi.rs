//! Turns an OpenAPI document into an `Interface`. References are followed, so a schema may be
//! renamed or split.

use std::collections::BTreeSet;

use super::Interface;
use crate::harness::{Value, json};

#[derive(Clone, Copy)]
enum Direction {
    Request,
    Response,
}

struct Reader<'a> {
    document: &'a Value,
    interface: Interface,
}

pub fn describe(document: &Value) -> Interface {
    let mut reader = Reader { document, interface: Interface::default() };
    for (path, operations) in entries(&document["paths"]) {
        for (method, operation) in entries(operations) {
            reader.operation(&format!("{} {path}", method.to_uppercase()), operation);
        }
    }
    reader.interface
}

impl<'a> Reader<'a> {
    fn operation(&mut self, name: &str, operation: &'a Value) {
        self.interface.offer(name);
        // Generated clients name their methods after it.
        self.interface.offer(format!("{name} has the ID {}", operation["operationId"]));

        let security = operation.get("security").unwrap_or(&self.document["security"]);
        if !items(security).is_empty() && !items(security).contains(&json!({})) {
            self.interface.require(format!("{name} token"), name);
        }

        for parameter in items(&operation["parameters"]) {
            let place = format!("{name} {} {}", text(&parameter["in"]), text(&parameter["name"]));
            if parameter["required"] == true {
                self.interface.require(&place, name);
            }
            self.schema(&place, &parameter["schema"], Direction::Request);
        }

        let body = &operation["requestBody"];
        if body["required"] == true {
            self.interface.require(format!("{name} body"), name);
        }
        self.content(&format!("{name} body"), body, Direction::Request);

        for (status, response) in entries(&operation["responses"]) {
            let place = format!("{name} response {status}");
            self.interface.offer(&place);
            self.content(&place, response, Direction::Response);
        }
    }

    fn content(&mut self, place: &str, body: &'a Value, direction: Direction) {
        for (media_type, content) in entries(&body["content"]) {
            self.schema(&format!("{place} {media_type} $"), &content["schema"], direction);
        }
    }

    fn schema(&mut self, place: &str, schema: &'a Value, direction: Direction) {
        self.interface.offer(place);
        let parts = self.parts(schema);
        self.types(place, &parts, direction);
        for part in parts {
            for value in items(&part["enum"]) {
                self.interface.offer(format!("{place} may be {value}"));
            }
            for (name, field) in entries(&part["properties"]) {
                self.schema(&format!("{place}.{name}"), field, direction);
            }
            for name in items(&part["required"]) {
                let field = format!("{place}.{}", text(name));
                match direction {
                    Direction::Request => self.interface.require(field, place),
                    Direction::Response => self.interface.offer(format!("{field} is always there")),
                }
            }
            if let Some(element) = part.get("items") {
                self.schema(&format!("{place}[]"), element, direction);
            }
        }
    }

    /// An input may come to take more types. An answer may not, since its readers know only these.
    fn types(&mut self, place: &str, parts: &[&Value], direction: Direction) {
        let mut types = BTreeSet::new();
        for part in parts {
            types.extend(part["type"].as_str());
            types.extend(items(&part["type"]).iter().map(text));
        }
        match direction {
            Direction::Request => {
                for name in types {
                    self.interface.offer(format!("{place} takes the type {name}"));
                }
            }
            Direction::Response => {
                self.interface.offer(format!("{place} has the types {types:?}"));
                for format in parts.iter().filter_map(|part| part.get("format")) {
                    self.interface.offer(format!("{place} has the format {format}"));
                }
            }
        }
    }

    /// `schema` itself, and all that it refers to or combines.
    fn parts(&self, schema: &'a Value) -> Vec<&'a Value> {
        let mut parts = vec![schema];
        if let Some(reference) = schema["$ref"].as_str() {
            let target = self.document.pointer(reference.trim_start_matches('#'));
            parts.extend(self.parts(target.unwrap_or_else(|| panic!("no schema at {reference}"))));
        }
        for combination in ["allOf", "anyOf", "oneOf"] {
            parts.extend(items(&schema[combination]).iter().flat_map(|part| self.parts(part)));
        }
        parts
    }
}

/// Empty if the object is absent.
fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Empty if the array is absent.
fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn text(string: &Value) -> &str {
    string.as_str().unwrap()
}
