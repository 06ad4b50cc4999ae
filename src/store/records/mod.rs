//! What the store's queries take and give, beyond the plain types of `model`.

mod accounts;
mod change_log;
mod clicks;
mod database;
mod events;
mod leases;
mod links;
mod receipts;

pub use self::accounts::*;
pub use self::change_log::*;
pub use self::clicks::*;
pub use self::database::*;
pub use self::events::*;
pub use self::leases::*;
pub use self::links::*;
pub use self::receipts::*;
