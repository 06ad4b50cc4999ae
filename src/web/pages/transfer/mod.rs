//! The pages for moving links in and out.

pub mod export;
pub mod history;
pub mod import;
mod import_form;
mod upload;
