//! The world map, with each country shaded by its clicks.

use super::panels::Row;

/// A line for each country: its code and its outline. `build.rs` draws them.
const WORLD: &str = include_str!(concat!(env!("OUT_DIR"), "/world.txt"));
const SHADES: u32 = 5;

pub struct Region<'a> {
    pub outline: &'static str,
    /// From 1 to `SHADES`, with the country's row. `None` without clicks.
    pub clicked: Option<(u32, &'a Row)>,
}

/// Empty if no click is on the map.
pub fn regions(countries: &[Row]) -> Vec<Region<'_>> {
    let mut regions = Vec::new();
    for (code, outline) in WORLD.lines().filter_map(|line| line.split_once(' ')) {
        regions.push((outline, countries.iter().find(|row| row.label == code)));
    }
    let Some(most) = regions.iter().filter_map(|(_, row)| Some(row.as_ref()?.clicks)).max() else {
        return Vec::new();
    };
    // One country often has most clicks, so each shade stands for half of the next.
    let shade = |row: &Row| SHADES - (most / row.clicks.max(1)).max(1).ilog2().min(SHADES - 1);
    let region = |(outline, row): (_, Option<_>)| Region {
        outline,
        clicked: row.map(|row| (shade(row), row)),
    };
    regions.into_iter().map(region).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_and_tiny_countries_are_on_the_map() {
        let row = |(code, clicks): (&str, _)| Row { label: code.into(), clicks, ..Row::default() };
        let rows = [("FR", 900), ("NO", 200), ("SG", 1), ("unknown", 5000)].map(row);
        let regions = regions(&rows);
        let shades: Vec<_> = regions.iter().filter_map(|region| Some(region.clicked?.0)).collect();
        assert_eq!(shades, [5, 3, 1]);
        assert!(regions.len() > 200 && WORLD.len() < 50_000);
        assert!(super::regions(&rows[3..]).is_empty());
    }
}
