//! Drawing a QR code, as SVG or PNG.

use std::fmt::Write;
use std::io::Cursor;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use fast_qr::{ECL, QRBuilder, QRCode};
use image::imageops::{self, FilterType};
use image::{ImageFormat, Rgba, RgbaImage};

use super::style::Style;
use crate::error::{Error, Result};
use crate::model::brand::Logo;

/// The blank border that scanners need, in modules.
const QUIET_ZONE: u32 = 4;
/// About the width of a PNG, enough for print.
const USUAL_PIXELS: u32 = 1024;
const LEAST_PIXELS_A_MODULE: u32 = 2;

pub struct Qr {
    code: QRCode,
    /// The rows and columns that are left blank for a logo.
    gap: Range<u32>,
}

impl Qr {
    pub fn new(short_url: &str) -> Result<Self> {
        let build = |level| QRBuilder::new(short_url).ecl(level).build();
        let code = build(ECL::M).or_else(|_| build(ECL::L));
        let code =
            code.map_err(|_| Error::invalid("key", "This key is too long for a QR code."))?;
        Ok(Self { code, gap: 0..0 })
    }

    pub fn styled(short_url: &str, style: &Style) -> Result<Self> {
        if style.logo.is_none() {
            return Self::new(short_url);
        }
        let code = QRBuilder::new(short_url).ecl(ECL::H).build();
        let code = code.map_err(|_| Error::invalid("logo", "This key is too long for a logo."))?;
        let mut qr = Self { code, gap: 0..0 };
        // A quarter of the width hides far less than the 30% that this level can mend.
        let half = (qr.size() - 2 * QUIET_ZONE) / 8;
        qr.gap = qr.size() / 2 - half..qr.size() / 2 + half + 1;
        Ok(qr)
    }

    /// The width in modules, border included.
    pub fn size(&self) -> u32 {
        u32::try_from(self.code.size).unwrap_or_default() + 2 * QUIET_ZONE
    }

    fn is_dark(&self, x: u32, y: u32) -> bool {
        let inside = QUIET_ZONE..self.size() - QUIET_ZONE;
        inside.contains(&x)
            && inside.contains(&y)
            && !(self.gap.contains(&x) && self.gap.contains(&y))
            && self.code[(y - QUIET_ZONE) as usize][(x - QUIET_ZONE) as usize].value()
    }

    /// The dark modules as SVG path data.
    pub fn path(&self) -> String {
        let mut path = String::new();
        for y in 0..self.size() {
            for x in (0..self.size()).filter(|&x| self.is_dark(x, y)) {
                let _ = write!(path, "M{x} {y}h1v1h-1z");
            }
        }
        path
    }

    pub fn svg(&self, style: &Style) -> String {
        let Style { color, background, .. } = style;
        let size = self.size();
        let path = self.path();
        let pixels = style.size.map(|pixels| format!(r#" width="{pixels}" height="{pixels}""#));
        let logo = style.logo.as_ref().map(|logo| {
            let start = f64::from(self.gap.start) + 0.5;
            let side = self.gap.len() - 1;
            let png = BASE64_STANDARD.encode(&logo.png);
            format!(
                "<image x=\"{start}\" y=\"{start}\" width=\"{side}\" height=\"{side}\" \
                 href=\"data:image/png;base64,{png}\"/>"
            )
        });
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {size} {size}\"{} \
             shape-rendering=\"crispEdges\"><path fill=\"{background}\" d=\"M0 0h{size}v{size}H0z\"/>\
             <path fill=\"{color}\" d=\"{path}\"/>{}</svg>",
            pixels.unwrap_or_default(),
            logo.unwrap_or_default()
        )
    }

    pub fn png(&self, style: &Style) -> Result<Vec<u8>> {
        let width = style.size.unwrap_or(USUAL_PIXELS.next_multiple_of(8 * self.size()));
        let least = self.size() * LEAST_PIXELS_A_MODULE;
        if width < least {
            return Err(Error::invalid(
                "size",
                format!("This code needs {least} pixels at least."),
            ));
        }
        // Every module has the same width, and what is left over widens the border.
        let scale = width / self.size();
        let margin = width % self.size() / 2;
        let modules: Vec<_> =
            (0..width).map(|pixel| pixel.saturating_sub(margin) / scale).collect();
        match &style.logo {
            Some(logo) => self.png_with_logo(style, &modules, logo, scale).map_err(Error::internal),
            None => self.png_of_two_colors(style, &modules).map_err(Error::internal),
        }
    }

    /// At one bit a pixel. `modules` has the module of each row or column of pixels.
    fn png_of_two_colors(
        &self,
        style: &Style,
        modules: &[u32],
    ) -> Result<Vec<u8>, png::EncodingError> {
        let mut pixels = Vec::new();
        for rows in modules.chunk_by(|a, b| a == b) {
            let byte = |columns: &[u32]| {
                let light = columns.iter().map(|&x| u8::from(!self.is_dark(x, rows[0])));
                light.zip((0..8).rev()).map(|(bit, place)| bit << place).sum()
            };
            pixels.extend(modules.chunks(8).map(byte).collect::<Vec<u8>>().repeat(rows.len()));
        }
        let width = u32::try_from(modules.len()).unwrap_or_default();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, width);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette([style.color.0, style.background.0].concat());
        encoder.set_depth(png::BitDepth::One);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(file)
    }

    fn png_with_logo(
        &self,
        style: &Style,
        modules: &[u32],
        logo: &Logo,
        scale: u32,
    ) -> image::ImageResult<Vec<u8>> {
        let width = u32::try_from(modules.len()).unwrap_or_default();
        let mut picture = RgbaImage::from_fn(width, width, |x, y| {
            let is_dark = self.is_dark(modules[x as usize], modules[y as usize]);
            let [red, green, blue] = if is_dark { style.color.0 } else { style.background.0 };
            Rgba([red, green, blue, u8::MAX])
        });
        let side = (self.gap.end - self.gap.start - 1) * scale;
        let logo = image::load_from_memory(&logo.png)?.resize(side, side, FilterType::Triangle);
        let centred = |length: u32| i64::from((width - length) / 2);
        imageops::overlay(&mut picture, &logo, centred(logo.width()), centred(logo.height()));
        let mut file = Vec::new();
        picture.write_to(&mut Cursor::new(&mut file), ImageFormat::Png)?;
        Ok(file)
    }
}
