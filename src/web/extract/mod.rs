//! Extractors, by which a handler's signature says who may call it and what input it takes.
//!
//! The API believes only a bearer token and the pages only a session cookie, so a browser cannot
//! be tricked into calling the API.
//!
//! actix polls a handler's extractors in order and stops at the first error. Middleware looks the
//! token or the session up beforehand, so that a caller's extractor never has to wait. Put it
//! first, and a missing login is reported before any fault of the input.

pub mod body;
pub mod cookies;
pub mod focus;
pub mod form;
pub mod form_state;
mod input_error;
pub mod json;
pub mod multipart;
pub mod notice;
pub mod query;
pub mod session;
pub mod short_list;
pub mod token;
