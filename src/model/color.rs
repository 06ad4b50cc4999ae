//! A colour, and how well it stands out from another.

use std::fmt;

use crate::error::{Error, Result, quoted};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Color(pub [u8; 3]);

impl Color {
    pub const BLACK: Self = Self([0; 3]);
    pub const WHITE: Self = Self([255; 3]);

    /// Three or six hex digits, with or without `#`.
    pub fn parse(text: &str, field: &'static str) -> Result<Self> {
        let digits = text.trim().trim_start_matches('#');
        let digits = match digits.len() {
            3 => digits.chars().flat_map(|digit| [digit, digit]).collect(),
            _ => digits.to_owned(),
        };
        let mut channels = [0; 3];
        hex::decode_to_slice(digits, &mut channels).map_err(|_| {
            Error::invalid(field, format!("{} is not a colour like #1d5fe0.", quoted(text)))
        })?;
        Ok(Self(channels))
    }

    /// The contrast ratio of WCAG 2, up to 21. It is below 1 if this is the darker colour.
    pub fn contrast_over(self, darker: Self) -> f64 {
        (self.luminance() + 0.05) / (darker.luminance() + 0.05)
    }

    /// Black or white, whichever reads better on this colour.
    pub fn for_text(self) -> Self {
        if Self::WHITE.contrast_over(self) >= 4.5 { Self::WHITE } else { Self::BLACK }
    }

    fn luminance(self) -> f64 {
        let [red, green, blue] = self.0.map(|channel| match f64::from(channel) / 255.0 {
            value if value <= 0.04045 => value / 12.92,
            value => ((value + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", hex::encode(self.0))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_colour_is_three_or_six_hex_digits() {
        assert_eq!(Color::parse("#F0a", "color").unwrap().to_string(), "#ff00aa");
        assert_eq!(Color::parse("1d5fe0", "color").unwrap(), Color([0x1d, 0x5f, 0xe0]));
        for text in ["", "red", "#12345", "é0", "000;}"] {
            assert!(Color::parse(text, "color").is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn text_is_readable_on_any_colour(channels: [u8; 3]) {
            let ratio = Color(channels).contrast_over(Color(channels).for_text());
            prop_assert!(ratio.max(1.0 / ratio) >= 4.5);
        }
    }
}
