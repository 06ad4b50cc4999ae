//! Making and reading pictures.

use std::io::Cursor;
use std::process::Command;

use image::{ImageFormat, Rgba, RgbaImage};

use super::process::output_of;

/// A PNG of a disc with a dark core, on a clear ground.
pub fn logo(width: u32) -> Vec<u8> {
    let radius = width / 2;
    let pixel =
        |x: u32, y: u32| match (x.abs_diff(radius).pow(2) + y.abs_diff(radius).pow(2)).isqrt() {
            distance if distance < radius / 2 => Rgba([20, 40, 30, 255]),
            distance if distance < radius => Rgba([15, 118, 110, 255]),
            _ => Rgba([0; 4]),
        };
    let mut file = Vec::new();
    let picture = RgbaImage::from_fn(width, width, pixel);
    picture.write_to(&mut Cursor::new(&mut file), ImageFormat::Png).unwrap();
    file
}

/// What zbar reads in the QR code of a PNG.
pub fn scan(png: &[u8]) -> String {
    let file = tempfile::Builder::new().suffix(".png").tempfile().unwrap();
    std::fs::write(&file, png).unwrap();
    output_of(Command::new("zbarimg").args(["--quiet", "--raw", "--nodbus"]).arg(file.path()))
}
