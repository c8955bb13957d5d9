//! Distributions, and what the plots of times share.

use netbench_samples::summary::Summary;
use netbench_samples::{Confidence, Latency, Statistic};

use super::appearances::Appearances;
use super::links::{Excerpt, panel_title};
use crate::Style;
use crate::analysis::warnings::shortage;
use crate::chart::{Axis, Chart, Join, Lines, Panel, Series};
use crate::results::Results;

/// A distribution is drawn through at most this many of its samples.
const CDF_POINTS: usize = 200;

/// What a time of these cells is: `median`, `95th percentile` or, for the paper's, `mean`.
pub(super) fn kind<'a>(
    cells: impl IntoIterator<Item = &'a Summary>,
    statistic: Statistic,
) -> String {
    match cells.into_iter().all(|summary| summary.is_mean) {
        true => "mean".into(),
        false => statistic.name(),
    }
}

/// The [`kind`] as the start of a sentence, such as `Medians`.
pub(super) fn plural<'a>(
    cells: impl IntoIterator<Item = &'a Summary>,
    statistic: Statistic,
) -> String {
    let mut words = kind(cells, statistic) + "s";
    words[..1].make_ascii_uppercase();
    words
}

/// The end of a subtitle, if any of these cells has an interval to draw.
pub(super) fn whiskers<'a>(
    cells: impl IntoIterator<Item = &'a Summary>,
    statistic: Statistic,
) -> &'static str {
    let interval = |summary: &Summary| summary.estimate(statistic)?.interval;
    match cells.into_iter().find_map(interval) {
        Some(_) => ", with 95% intervals",
        None => "",
    }
}

pub(super) fn time_axis(statistic: Statistic, style: &Style) -> Axis {
    let moment = statistic.metric.title();
    let axis = match statistic.is_median() {
        true => Axis::new(format!("{moment} (ms)")),
        false => Axis::new(format!("{moment}, {} (ms)", statistic.name()))
            .or_in_short(format!("{moment} p{} (ms)", statistic.percent)),
    };
    axis.log(style.is_log())
}

/// Why a plot lacks some intervals, or some of its points.
pub(super) fn shortage_note<'a>(
    cells: impl IntoIterator<Item = &'a Summary>,
    statistic: Statistic,
    confidence: Confidence,
) -> Option<String> {
    let lacking = if statistic.is_median() {
        "Some intervals"
    } else {
        "Values without an interval"
    };
    Some(format!(
        "{lacking} are not drawn: {}.",
        shortage(cells, statistic, confidence)?
    ))
}

/// Whether the greatest of the finite values is over ten times the least, which is not zero.
pub(super) fn spans_decades(values: impl Iterator<Item = f64> + Clone) -> bool {
    let least = values.clone().fold(f64::INFINITY, f64::min);
    let greatest = values.filter(|value| value.is_finite()).fold(0.0, f64::max);
    least > 0.0 && greatest > 10.0 * least
}

/// A panel for each set of conditions that has points, with a series for each cell.
pub(super) fn panels(
    shown: &Excerpt<&Summary>,
    series: impl Fn(&Summary) -> Option<Series>,
) -> Option<Vec<Panel>> {
    let panel = |cells: &Vec<&Summary>| {
        let series = Vec::from_iter(cells.iter().filter_map(|summary| series(summary)));
        (!series.is_empty()).then(|| Panel::new(panel_title(cells), series))
    };
    Some(Vec::from_iter(shown.panels.iter().filter_map(panel))).filter(|panels| !panels.is_empty())
}

/// Times, each with the percentage of handshakes that had finished by then.
fn cumulative(latency: &Latency) -> Vec<(f64, f64)> {
    match latency {
        Latency::Percentiles(known) => known
            .iter()
            .map(|&(percent, time)| (time.value, percent))
            .collect(),
        Latency::Samples { times, .. } => {
            let (times, count) = (times.values(), times.values().len());
            let steps = count.min(CDF_POINTS);
            let point = |rank: usize| (times[rank.max(1) - 1], 100.0 * rank as f64 / count as f64);
            (0..=steps)
                .map(|step| point(step * count / steps))
                .collect()
        }
    }
}

pub(super) fn distributions(
    results: &Results,
    shown: &Excerpt<&Summary>,
    style: &Style,
) -> Option<Chart> {
    let (metric, appearances) = (results.statistic.metric, Appearances::new(results));
    let panels = panels(shown, |summary| {
        let points = cumulative(summary.latency(metric)?);
        (points.len() > 1).then(|| appearances.series(summary, points))
    })?;
    let x = Axis::new(format!("{} (ms)", metric.title())).log(style.is_log());
    let lines = Lines::new(
        x.tight(),
        Axis::new("handshakes done (%)"),
        Join::Steps,
        panels,
    );
    let subtitle =
        "A curve stops short of 100% at failures, or at the last percentile that is known.";
    Some(
        Chart::lines("Cumulative distributions", lines)
            .notes(&shown.notes)
            .subtitle(subtitle),
    )
}
