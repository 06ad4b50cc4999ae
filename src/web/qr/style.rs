//! How a QR code is to look, within what scanners can read.

use crate::error::{Error, Result};
use crate::model::brand::{Brand, Logo};
use crate::model::color::Color;

pub const SIZES: std::ops::RangeInclusive<u32> = 64..=2048;
const LEAST_CONTRAST: f64 = 3.0;

pub struct StyleInput {
    pub color: Option<String>,
    pub background: Option<String>,
    pub size: Option<u32>,
    pub logo: Option<bool>,
}

#[derive(Clone)]
pub struct Style {
    pub color: Color,
    pub background: Color,
    /// The width in pixels.
    pub size: Option<u32>,
    pub logo: Option<Logo>,
}

impl StyleInput {
    pub fn check(&self, brand: &Brand) -> Result<Style> {
        let parse = |text: &Option<String>, field, usual| {
            text.as_deref().map_or(Ok(usual), |text| Color::parse(text, field))
        };
        let color = parse(&self.color, "color", Color::BLACK)?;
        let background = parse(&self.background, "background", Color::WHITE)?;
        if background.contrast_over(color) < LEAST_CONTRAST {
            let detail = "Many scanners could not read this. Make the code darker or its \
                          background lighter.";
            return Err(Error::invalid("color", detail));
        }
        if self.size.is_some_and(|size| !SIZES.contains(&size)) {
            let detail = format!("The size is from {} to {} pixels.", SIZES.start(), SIZES.end());
            return Err(Error::invalid("size", detail));
        }
        let wants_logo = self.logo == Some(true);
        if wants_logo && brand.logo.is_none() {
            return Err(Error::invalid("logo", "This site has no logo. An admin can set one."));
        }
        let logo = brand.logo.clone().filter(|_| wants_logo);
        Ok(Style { color, background, size: self.size, logo })
    }
}
