//! The statistics of each cell, and `summary.csv`.

use std::collections::BTreeMap;

use clap::ValueEnum;

use crate::cell::{CELL_COLUMNS, settings_in};
use crate::{Cell, Estimate, Sorted, csv_text};

/// The percentiles in `summary.csv`, besides the median.
pub(crate) const PERCENTILES: [f64; 6] = [5.0, 25.0, 75.0, 90.0, 95.0, 99.0];

/// A moment of the handshake, as the client sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Metric {
    /// The client has verified the server's Finished
    #[default]
    ServerFinished,
    /// The client has sent its Finished
    ClientFinished,
    /// The reply to the client's request has arrived
    Response,
}

impl Metric {
    /// In the order of the first [`MEASUREMENTS`](crate::sample::MEASUREMENTS).
    pub(crate) const ALL: [Self; 3] = [Self::ServerFinished, Self::ClientFinished, Self::Response];

    /// The start of its columns' names.
    pub(crate) fn stem(self) -> &'static str {
        ["server_finished", "client_finished", "response"][self as usize]
    }

    pub(crate) fn title(self) -> &'static str {
        ["server Finished", "client Finished", "response"][self as usize]
    }
}

/// What is known of one metric in one cell.
#[derive(Clone, Debug)]
pub(crate) struct Latency {
    pub(crate) median: Estimate,
    pub(crate) spread: Spread,
}

#[derive(Clone, Debug)]
pub(crate) enum Spread {
    Samples(Sorted),
    /// A published summary's percentiles and their times, in rising order.
    Percentiles(Vec<(f64, f64)>),
}

impl Latency {
    pub(crate) fn samples(&self) -> Option<&Sorted> {
        match &self.spread {
            Spread::Samples(samples) => Some(samples),
            Spread::Percentiles(_) => None,
        }
    }

    pub(crate) fn percentile(&self, percent: f64) -> Option<f64> {
        match &self.spread {
            Spread::Samples(samples) => Some(samples.quantile(percent / 100.0)),
            Spread::Percentiles(known) => known.iter().find(|p| p.0 == percent).map(|p| p.1),
        }
    }

    /// This median over that of `baseline`.
    ///
    /// Where samples are lacking, the interval spans the two medians' intervals, and a median
    /// without one counts as exact.
    pub(crate) fn ratio_to(&self, baseline: &Self) -> Estimate {
        if let Some((own, base)) = self.samples().zip(baseline.samples()) {
            return own.ratio_to(base);
        }
        let (own, base) = (self.median, baseline.median);
        let [(low, high), (base_low, base_high)] =
            [own, base].map(|median| median.interval.unwrap_or((median.value, median.value)));
        Estimate {
            value: own.value / base.value,
            interval: (own.interval.or(base.interval)).map(|_| (low / base_high, high / base_low)),
        }
    }
}

/// One cell of one source.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    pub(crate) cell: Cell,
    /// An index into the results' sources.
    pub(crate) source: usize,
    /// The handshake, or what `--label` calls it.
    pub(crate) label: String,
    /// The label with the settings that vary: what tells this cell from others on its link.
    pub(crate) name: String,
    pub(crate) latencies: [Option<Latency>; 3],
    /// The figures of [`COUNT_COLUMNS`] and [`OTHER_COLUMNS`] that are known.
    pub(crate) figures: BTreeMap<&'static str, f64>,
}

/// The columns of `summary.csv` before the medians.
pub(crate) const COUNT_COLUMNS: [&str; 4] = ["samples", "failures", "kex_bytes", "auth_bytes"];

/// The columns after the percentiles. One named as in `samples.csv` is the median of that.
pub(crate) const OTHER_COLUMNS: [&str; 12] = [
    "failure_pct",
    "timeouts",
    "client_bytes",
    "server_bytes",
    "precompute_cpu_ms",
    "client_cpu_ms",
    "server_cpu_ms",
    "client_packets",
    "server_packets",
    "retransmissions_mean",
    "lateness_max_ms",
    "late_pct",
];

impl Summary {
    pub(crate) fn new(cell: Cell) -> Self {
        Self {
            source: 0,
            label: cell.handshake.clone(),
            name: cell.handshake.clone(),
            cell,
            latencies: [None, None, None],
            figures: BTreeMap::new(),
        }
    }

    pub(crate) fn latency(&self, metric: Metric) -> Option<&Latency> {
        self.latencies[metric as usize].as_ref()
    }

    pub(crate) fn estimate(&self, metric: Metric) -> Option<Estimate> {
        Some(self.latency(metric)?.median)
    }

    pub(crate) fn median(&self, metric: Metric) -> Option<f64> {
        Some(self.estimate(metric)?.value)
    }

    pub(crate) fn figure(&self, column: &str) -> Option<f64> {
        self.figures.get(column).copied()
    }
}

/// The name of a metric's column, such as `response_p95_ms` for the statistic `p95`.
pub(crate) fn column(metric: Metric, statistic: &str) -> String {
    format!("{}_{statistic}_ms", metric.stem())
}

/// The text of `summary.csv`. With several `sources`, a column names each row's.
pub(crate) fn csv(summaries: &[Summary], sources: &[&str]) -> String {
    let settings = settings_in(summaries.iter().map(|summary| &summary.cell));
    let is_labelled = summaries.iter().any(|s| s.label != s.cell.handshake);
    let row = |summary: &Summary| {
        let figure = |name: &str| (name.to_owned(), summary.figure(name));
        let mut numbers = COUNT_COLUMNS.map(figure).to_vec();
        numbers.extend(Metric::ALL.map(|m| (column(m, "median"), summary.median(m))));
        for metric in Metric::ALL {
            let (low, high) = summary.estimate(metric).and_then(|e| e.interval).unzip();
            numbers.extend([(column(metric, "low"), low), (column(metric, "high"), high)]);
        }
        for metric in Metric::ALL {
            numbers.extend(PERCENTILES.map(|percent| {
                let time = summary.latency(metric).and_then(|l| l.percentile(percent));
                (column(metric, &format!("p{percent}")), time)
            }));
        }
        numbers.extend(OTHER_COLUMNS.map(figure));

        let mut row = summary.cell.record(&CELL_COLUMNS);
        row.extend(
            numbers
                .into_iter()
                .map(|(name, x)| (name, csv_text::number(x))),
        );
        row.extend(summary.cell.record(&settings));
        row.extend(is_labelled.then(|| ("label".into(), summary.label.clone())));
        row.extend((sources.len() > 1).then(|| ("source".into(), sources[summary.source].into())));
        row
    };
    csv_text::records(summaries.iter().map(row))
}
