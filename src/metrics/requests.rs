//! The count and the time of requests, by route.
//!
//! Each request thread counts by itself, and a scrape adds them up. The crate's own histogram would
//! have every redirect take one lock.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;

const STATUS_CLASSES: [&str; 4] = ["2xx", "3xx", "4xx", "5xx"];
/// The upper bounds, in seconds.
const BUCKETS: [f64; 10] = [0.0001, 0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 3.0, 10.0, f64::INFINITY];

type Labels = [(&'static str, String); 2];

#[derive(Debug, Default)]
pub struct Requests(Mutex<BTreeMap<Labels, Vec<Arc<RouteMetrics>>>>);

/// What one thread has counted of one route.
#[derive(Debug, Default)]
pub struct RouteMetrics(Mutex<Counts>);

#[derive(Debug, Default)]
struct Counts {
    by_status_class: [u64; STATUS_CLASSES.len()],
    by_bucket: [u64; BUCKETS.len()],
    seconds: f64,
}

impl RouteMetrics {
    pub fn observe(&self, status: u16, took: Duration) {
        let seconds = took.as_secs_f64();
        let mut counts = self.0.lock();
        counts.by_status_class[usize::from(status / 100).clamp(2, 5) - 2] += 1;
        counts.by_bucket[BUCKETS.iter().take_while(|&&bound| bound < seconds).count()] += 1;
        counts.seconds += seconds;
    }
}

impl Requests {
    /// For the calling thread to count in.
    pub fn add_route(&self, method: &str, route: &str) -> Arc<RouteMetrics> {
        let labels = [("method", method.to_owned()), ("route", route.to_owned())];
        let metrics = Arc::default();
        self.0.lock().entry(labels).or_default().push(Arc::clone(&metrics));
        metrics
    }
}

impl Collector for Requests {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let routes = self.0.lock();
        let totals: Vec<_> =
            routes.iter().map(|(labels, threads)| (labels, sum(threads))).collect();

        let help = "Requests answered.";
        let mut answered =
            encoder.encode_descriptor("requests", help, None, MetricType::Counter)?;
        for ([method, route], counts) in &totals {
            for (class, count) in STATUS_CLASSES.into_iter().zip(&counts.by_status_class) {
                let labels = [method.clone(), route.clone(), ("status", class.into())];
                answered
                    .encode_family(&labels)?
                    .encode_counter::<NoLabelSet, _, u64>(count, None)?;
            }
        }

        let help = "Time to answer a request.";
        let mut times =
            encoder.encode_descriptor("request_seconds", help, None, MetricType::Histogram)?;
        for (labels, Counts { by_bucket, seconds, .. }) in totals {
            let buckets: Vec<_> = BUCKETS.into_iter().zip(by_bucket).collect();
            let count = by_bucket.iter().sum();
            times
                .encode_family(labels)?
                .encode_histogram::<NoLabelSet>(seconds, count, &buckets, None)?;
        }
        Ok(())
    }
}

fn sum(threads: &[Arc<RouteMetrics>]) -> Counts {
    let add = |sums: &mut [u64], parts: &[u64]| {
        sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
    };
    let mut total = Counts::default();
    for thread in threads {
        let counts = thread.0.lock();
        add(&mut total.by_status_class, &counts.by_status_class);
        add(&mut total.by_bucket, &counts.by_bucket);
        total.seconds += counts.seconds;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::Metrics;

    #[test]
    fn a_scrape_adds_up_the_threads() {
        let metrics = Metrics::new();
        for (status, millis) in [(301, 1), (302, 250), (503, 20_000)] {
            metrics.route("GET", "/{key}").observe(status, Duration::from_millis(millis));
        }
        let text = metrics.text().unwrap();
        for line in [
            r#"requests_total{method="GET",route="/{key}",status="3xx"} 2"#,
            r#"requests_total{method="GET",route="/{key}",status="5xx"} 1"#,
            r#"request_seconds_sum{method="GET",route="/{key}"} 20.251"#,
            r#"request_seconds_count{method="GET",route="/{key}"} 3"#,
            r#"request_seconds_bucket{le="0.001",method="GET",route="/{key}"} 1"#,
            r#"request_seconds_bucket{le="10.0",method="GET",route="/{key}"} 2"#,
            r#"request_seconds_bucket{le="+Inf",method="GET",route="/{key}"} 3"#,
        ] {
            assert!(text.contains(&format!("\nsnowlink_{line}\n")), "{line} is not in {text}");
        }
    }
}
