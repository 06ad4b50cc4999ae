//! The geometry and labels of the bar chart. Positions are percentages, so the SVG fits any width
//! while its text keeps its size.

use crate::clicks::series::Interval;
use crate::clicks::stats::Stats;
use crate::model::text::grouped;

const X_LABELS: usize = 4;

pub struct Chart {
    pub bars: Vec<Bar>,
    /// From the top: each grid line's height and value.
    pub grid: Vec<(f64, String)>,
    pub unit: &'static str,
    pub has_previous: bool,
}

pub struct Bar {
    pub x: f64,
    pub width: f64,
    pub height: f64,
    pub when: String,
    pub clicks: i64,
    /// The clicks of the same time in the period before, and their height.
    pub previous: Option<(i64, f64)>,
    /// Present on the few bars that label the time axis: an upper line, and a lower one for hours.
    pub tick: Option<(String, String)>,
}

impl Chart {
    pub fn new(stats: &Stats) -> Self {
        let (unit, full_format, tick_format, second_line_format) = match stats.interval {
            Interval::Hour => ("hour", "%a %-d %b, %H:%M", "%H:%M", "%a %-d %b"),
            Interval::Day => ("day", "%a %-d %b %Y", "%-d %b", ""),
            Interval::Month => ("month", "%B %Y", "%b %Y", ""),
            Interval::Year => ("year", "%Y", "%Y", ""),
        };
        let has_previous = stats.previous_clicks > Some(0);
        let previous_series = if has_previous { &stats.previous_series[..] } else { &[] };
        let points = stats.series.iter().chain(previous_series);
        let step = round_step(points.map(|point| point.clicks).max().unwrap_or(0));
        // A single click stays visible beside thousands.
        let height = |clicks| if clicks > 0 { percent(clicks, step * 4).max(0.6) } else { 0.0 };
        let count = stats.series.len();
        let every = count.div_ceil(X_LABELS).max(1);
        let width = 100.0 / count as f64;
        let bars = stats.series.iter().enumerate().map(|(place, point)| {
            let label = |format| point.start.strftime(format).to_string();
            Bar {
                x: place as f64 * width,
                width,
                height: height(point.clicks),
                when: label(full_format),
                clicks: point.clicks,
                previous: previous_series
                    .get(place)
                    .map(|point| (point.clicks, height(point.clicks))),
                tick: (place % every == (every - 1) / 2)
                    .then(|| (label(tick_format), label(second_line_format))),
            }
        });
        let grid = (0..=4).map(|line| (percent(line, 4), brief(step * (4 - line))));
        Self { bars: bars.collect(), grid: grid.collect(), unit, has_previous }
    }
}

pub fn percent(part: i64, whole: i64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// The distance between grid lines: the least round number that is a quarter of `highest` or more.
fn round_step(highest: i64) -> i64 {
    let mut steps = (0..17).flat_map(|power| [1, 2, 3, 5].map(|digit| digit * 10i64.pow(power)));
    steps.find(|step| step * 4 >= highest).unwrap_or(i64::MAX / 4)
}

fn brief(number: i64) -> String {
    match number {
        1_000_000.. => format!("{}M", number as f64 / 1e6),
        10_000.. => format!("{}k", number / 1000),
        _ => grouped(number),
    }
}
