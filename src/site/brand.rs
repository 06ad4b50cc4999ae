//! Setting the brand. A logo is decoded and encoded anew, so that nothing but its pixels is served.

use std::io::Cursor;

use image::{DynamicImage, ImageError, ImageFormat, ImageReader, Limits};

use super::SiteService;
use crate::access::{Actor, Permission};
use crate::error::{Error, Result};
use crate::model::brand::{Brand, Logo};

pub const MAX_LOGO_MIB: usize = 1;
/// Of an upload's width and height.
pub const MAX_LOGO_PIXELS: u32 = 2048;
/// Every node holds the logo in memory, and no page or QR code needs more.
const STORED_PIXELS: u32 = 384;

impl SiteService {
    pub async fn set_brand(&self, actor: &Actor, brand: Brand) -> Result<()> {
        actor.require(Permission::ManageSite)?;
        self.changes.after(self.store.set_brand(brand, actor.author())).await
    }
}

/// Takes the processor for some milliseconds.
pub fn parse_logo(file: &[u8]) -> Result<Logo> {
    let mut limits = Limits::default();
    limits.max_image_width = Some(MAX_LOGO_PIXELS);
    limits.max_image_height = Some(MAX_LOGO_PIXELS);
    limits.max_alloc = Some(40 << 20);
    let mut reader = ImageReader::with_format(Cursor::new(file), ImageFormat::Png);
    reader.limits(limits);
    let mut picture = reader.decode().map_err(|cause| match cause {
        ImageError::Limits(_) => Error::invalid(
            "logo",
            format!("A logo is {MAX_LOGO_PIXELS} pixels wide and high at most."),
        ),
        _ => Error::invalid("logo", "This file is not a PNG picture, or is damaged."),
    })?;
    if picture.width().max(picture.height()) > STORED_PIXELS {
        picture = picture.thumbnail(STORED_PIXELS, STORED_PIXELS);
    }
    let mut png = Vec::new();
    let pixels = DynamicImage::from(picture.into_rgba8());
    pixels.write_to(Cursor::new(&mut png), ImageFormat::Png).map_err(Error::internal)?;
    Ok(Logo::new(png))
}
