//! How long requests take, by route.

use std::time::Duration;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

type Labels = [(&'static str, String); 3];

pub struct RequestTimes(pub(super) Family<Labels, Histogram>);

impl Default for RequestTimes {
    fn default() -> Self {
        Self(Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0005, 2.5, 12))))
    }
}

impl RequestTimes {
    pub fn add(&self, method: &str, route: &str, status: u16, elapsed: Duration) {
        let labels = [
            ("method", method.to_owned()),
            ("route", route.to_owned()),
            ("status", status.to_string()),
        ];
        self.0.get_or_create(&labels).observe(elapsed.as_secs_f64());
    }
}
