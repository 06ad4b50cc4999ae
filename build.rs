//! Draws the stats page's world map from Natural Earth's outlines, which are in the public domain.
//!
//! `world.txt` gets a line for each country: its code, and an SVG path in a box of 1000 by 450.

use std::collections::BTreeMap;
use std::error::Error;
use std::f32::consts::PI;
use std::path::Path;

use geo::{Area, Centroid, Coord, MapCoords, Polygon, Simplify};

/// Units of the box for each radian.
const SCALE: f32 = 183.0;
/// The latitude at the top of the box.
const NORTH: f32 = 84.0;
/// How far a line may be moved to save a corner.
const TOLERANCE: f32 = 0.7;
/// A smaller island is left out, and a country with nothing larger becomes a dot.
const LEAST_AREA: f32 = 5.0;

fn main() -> Result<(), Box<dyn Error>> {
    // Embedded migrations are read at compile time, and cargo does not see a new folder by itself.
    println!("cargo::rerun-if-changed=migrations");

    let countries: BTreeMap<_, _> = world_data::load().countries.into_iter().collect();
    let mut lines = String::new();
    // Antarctica is outside the box.
    for (code, country) in countries.iter().filter(|(code, _)| *code != "AQ") {
        let parts: Vec<_> = country.polygons.iter().map(|part| part.map_coords(project)).collect();
        if let Some(path) = outline(&parts).or_else(|| dot(&parts)) {
            lines += &format!("{code} {path}\n");
        }
    }
    std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("world.txt"), lines)?;
    Ok(())
}

/// The Kavrayskiy VII projection.
fn project(degrees: Coord<f32>) -> Coord<f32> {
    let narrowing = 1.5 * (1.0 / 3.0 - (degrees.y.to_radians() / PI).powi(2)).sqrt();
    Coord {
        x: 500.0 + SCALE * degrees.x.to_radians() * narrowing,
        y: SCALE * (NORTH - degrees.y).to_radians(),
    }
}

fn outline(parts: &[Polygon<f32>]) -> Option<String> {
    let mut path = String::new();
    let mut visible = Vec::new();
    for part in parts {
        let rings = part.interiors().iter().chain([part.exterior()]);
        let shapes = rings.map(|ring| Polygon::new(ring.clone(), Vec::new()));
        visible.extend(shapes.filter(|shape| shape.unsigned_area() >= LEAST_AREA));
    }
    for shape in visible {
        let mut corners = shape.exterior().simplify(&TOLERANCE).map_coords(rounded).into_inner();
        corners.dedup();
        path += &format!("M{} {}l", corners[0].x, corners[0].y);
        for pair in corners.windows(2) {
            let step = pair[1] - pair[0];
            path += &format!(" {} {}", step.x, step.y);
        }
        path += "z";
    }
    (!path.is_empty()).then(|| path.replace(" -", "-").replace("l ", "l"))
}

fn dot(parts: &[Polygon<f32>]) -> Option<String> {
    let largest = parts.iter().max_by(|a, b| a.unsigned_area().total_cmp(&b.unsigned_area()))?;
    let Coord { x, y } = rounded(largest.centroid()?.0);
    Some(format!("M{x} {y}m-2 0a2 2 0 0 0 4 0 2 2 0 0 0-4 0z"))
}

fn rounded(point: Coord<f32>) -> Coord<f32> {
    Coord { x: point.x.round(), y: point.y.round() }
}
