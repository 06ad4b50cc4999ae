//! The form for a new or an existing link.

mod campaign;
mod choices;
pub mod local_time;
pub mod prefill;
mod values;

pub use self::choices::{domain_choices, open_domain_choices, tag_choices};
pub use self::values::{LinkForm, OptionFields, digest, items};
