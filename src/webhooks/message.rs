//! What one delivery sends.

use serde_json::json;

use crate::error::{Error, Result};
use crate::model::base::Base;
use crate::model::site::Site;
use crate::model::webhook::Delivery;
use crate::store::records::DeliveryWithEvent;

pub const TEST_TYPE: &str = "webhook.test";

pub struct Message {
    /// The same for every try, so that a receiver can tell a repeat.
    pub id: String,
    pub body: String,
}

impl Message {
    /// `None` if its event is no longer kept.
    pub fn of(
        (delivery, event): &DeliveryWithEvent,
        base: &Base,
        site: &Site,
    ) -> Result<Option<Self>> {
        if let Some(event) = event {
            let body = serde_json::to_string(&event.json(base, site)).map_err(Error::internal)?;
            return Ok(Some(Self { id: event.cursor.to_string(), body }));
        }
        let is_test = delivery.position.is_none();
        Ok(is_test.then(|| Self::of_test(delivery)))
    }

    fn of_test(delivery: &Delivery) -> Self {
        let at = delivery.queued_at;
        let id = format!("test_{}_{}", at.as_millisecond(), delivery.id.0);
        let body = json!({"id": id, "type": TEST_TYPE, "at": at, "actor": null, "data": {}});
        Self { id, body: body.to_string() }
    }
}
