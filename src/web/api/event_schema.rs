//! The OpenAPI schema of `EventJson`.
//!
//! Webhooks send that type too, so it lies in `model/`, where it cannot derive its own schema.
//! `tests/suite/openapi.rs` checks that the two have the same fields.

#![expect(dead_code, reason = "these types only describe what `EventJson` writes")]

use std::collections::BTreeMap;

use utoipa::ToSchema;

use crate::model::feed::EventType;

/// This is also the body of a webhook's delivery.
#[derive(ToSchema)]
pub struct Event {
    /// Later events sort later.
    id: String,
    #[schema(inline)]
    r#type: EventType,
    #[schema(format = DateTime)]
    at: String,
    /// The user who did it, if one did.
    actor: Option<String>,
    data: EventData,
}

#[derive(ToSchema)]
struct EventData {
    /// The link's key at the time.
    key: String,
    /// Null for the default domain.
    domain: Option<String>,
    short_url: String,
    /// Its target now. Null once it is purged, or has moved to an owner whom you are not reading.
    url: Option<String>,
    /// Likewise.
    external_id: Option<String>,
    team: Option<String>,
    owner: Option<String>,
    /// In `link.clicked`: by people, since the link's last such event.
    #[schema(nullable = false)]
    clicks: Option<i64>,
    /// In `link.updated` and `link.restored`: by the name of each field that changed.
    #[schema(nullable = false)]
    changes: Option<BTreeMap<String, FieldChange>>,
}

/// As text, the way that the activity trail has it.
#[derive(ToSchema)]
struct FieldChange {
    old: Option<String>,
    new: Option<String>,
}
