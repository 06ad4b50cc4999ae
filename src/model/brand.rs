//! How a site presents itself: its name, logo, colour and contact address.

use std::sync::Arc;

use super::color::Color;
use super::link::target::Target;
use super::text;
use crate::error::{Error, Result};
use crate::secret;

const MAX_NAME_CHARS: usize = 60;
const MAX_CONTACT_CHARS: usize = 200;

/// The default is Snowlink's own.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Brand {
    pub name: Option<String>,
    pub color: Option<Color>,
    /// A `mailto:` or web address.
    pub contact: Option<Target>,
    pub logo: Option<Logo>,
}

/// A PNG that this program has encoded.
#[derive(Debug, Clone, PartialEq)]
pub struct Logo {
    pub png: Arc<[u8]>,
    /// Changes with the picture, for the name of its file.
    pub version: String,
}

impl Logo {
    pub fn new(png: Vec<u8>) -> Self {
        Self { version: secret::digest(&png)[..12].into(), png: png.into() }
    }
}

impl Brand {
    /// Without a logo. An empty text stands for none.
    pub fn parse(name: &str, color: &str, contact: &str) -> Result<Self> {
        let color = Some(color).filter(|color| !color.trim().is_empty());
        let contact = text::line(contact, "contact", "A contact address", MAX_CONTACT_CHARS)?;
        Ok(Self {
            name: text::line(name, "name", "A site's name", MAX_NAME_CHARS)?,
            color: color.map(|color| Color::parse(color, "color")).transpose()?,
            contact: contact.as_deref().map(parse_contact).transpose()?,
            logo: None,
        })
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("Snowlink")
    }

    /// As people write it. Empty if there is none.
    pub fn contact_text(&self) -> &str {
        self.contact.as_ref().map_or("", |contact| contact.as_str().trim_start_matches("mailto:"))
    }
}

fn parse_contact(text: &str) -> Result<Target> {
    let is_mail = text.contains('@') && !text.contains([':', '/', ' ']);
    let scheme = if is_mail { "mailto:" } else { "" };
    Target::parse(&format!("{scheme}{text}"), &[]).map_err(|_| {
        Error::invalid("contact", "Enter a mail address, or a page like https://example.com/help.")
    })
}
