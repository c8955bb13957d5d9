//! Latency along each swept column.

use netbench_samples::summary::Summary;
use netbench_samples::{Confidence, Statistic, group};

use super::appearances::Appearances;
use super::bars::{self, is_limited};
use super::curves::{plural, shortage_note, spans_decades, time_axis, whiskers};
use super::links::{Excerpt, LINKS_PLOTTED};
use crate::Style;
use crate::analysis::sweep::{Dimension, Race, Sweeps};
use crate::chart::{Axis, Chart, Join, Lines, Panel};
use crate::results::Results;

/// The most plots in the chart of one sweep.
const SWEEP_PANELS: usize = 6;

/// A column's name in files, its name in a sentence, and its axis's caption.
pub(super) fn names(column: &str) -> [&str; 3] {
    match column {
        "rtt_ms" => ["rtt", "round-trip time", "round-trip time (ms)"],
        "rate_mbit" => ["rate", "rate", "rate (Mbit/s)"],
        "loss_pct" => ["loss", "loss", "loss in each direction (%)"],
        "response_bytes" => [
            column,
            "the response's size",
            "size of the response (bytes)",
        ],
        "request_bytes" => [column, "the request's size", "size of the request (bytes)"],
        "datagram_bytes" => [column, "the datagrams' size", "size of a datagram (bytes)"],
        "clients" => [column, "the number of clients", "clients at once"],
        setting => [setting; 3],
    }
}

/// A rival of one source, at one point of a sweep.
type Entry<'a> = (&'a Race<'a>, &'a Summary);

/// Says where the amplification limit starts to hold each line that is not held throughout.
fn cliffs(column: &str, panels: &[Vec<Vec<Entry>>]) -> Option<String> {
    let cliff = |line: &Vec<Entry>| {
        let free = line
            .iter()
            .take_while(|(_, cell)| !is_limited(cell))
            .count();
        let (race, cell) = line.get(free).filter(|_| free > 0)?;
        let stays = line[free..].iter().all(|(_, cell)| is_limited(cell));
        stays.then(|| format!("{} for {}", race.conditions.field(column), cell.rival))
    };
    let in_panel = |(place, lines): (usize, &Vec<Vec<Entry>>)| {
        let each = Vec::from_iter(lines.iter().filter_map(cliff)).join("; ");
        (!each.is_empty()).then(|| match panels.len() {
            1 => format!("From {each}."),
            _ => format!("In panel {}, from {each}.", place + 1),
        })
    };
    let each = Vec::from_iter(panels.iter().enumerate().filter_map(in_panel)).join(" ");
    (!each.is_empty()).then(|| format!("QUIC's amplification limit holds the server back. {each}"))
}

/// The charts along one column, each with its stem.
pub(super) fn charts(
    results: &Results,
    sweeps: &Sweeps,
    dimension: &Dimension,
    style: &Style,
) -> Vec<(String, Chart)> {
    let column = &*dimension.column;
    let [stem, name, caption] = names(column);
    let title = |race: &Race| sweeps.describe(race, &[column]);
    // Sources share a panel where their other conditions read the same.
    let runs = group(sweeps.along(column), |races| title(races[0]));
    let entries = |runs: &Vec<Vec<_>>| {
        let races = runs.iter().flatten().copied();
        let entries =
            races.flat_map(|race: &Race| race.cells.iter().map(move |&cell| (race, cell)));
        let mut entries: Vec<Entry> = entries.collect();
        entries.sort_by_key(|(_, summary)| (results.rank(summary), summary.source));
        entries
    };
    let panels: Vec<Vec<Entry>> = runs.iter().map(entries).collect();
    if panels.is_empty() {
        return Vec::new();
    }
    let (stem, heading) = (format!("plots/{stem}"), format!("Latency against {name}"));
    if !dimension.is_numeric {
        let rows = panels
            .iter()
            .map(|panel| panel.iter().map(|entry| entry.1).collect());
        let shown = Excerpt::new(&Vec::from_iter(rows), LINKS_PLOTTED, "panels");
        return vec![(
            stem,
            bars::latency(results, &heading, &shown, bars::Panels::Links, style),
        )];
    }

    let lines = |panel: Vec<_>| group(panel, |(_, s): &Entry| (&s.rival, s.source));
    let shown = Excerpt::new(
        &Vec::from_iter(panels.into_iter().map(lines)),
        SWEEP_PANELS,
        "panels",
    );
    let appearances = Appearances::new(results);
    let entries = || shown.panels.iter().flatten().flatten();
    let places = entries().map(|(race, _)| race.number(column));
    let is_wide = column.ends_with("_bytes") && spans_decades(places);
    let chart = |heading: &str, statistic: Statistic| {
        let series = |line: &Vec<Entry>| {
            let cells = line
                .iter()
                .map(|&(race, summary)| (race.number(column), summary));
            appearances.times(&Vec::from_iter(cells), statistic)
        };
        let panel = |lines: &Vec<Vec<Entry>>| {
            Panel::new(title(lines[0][0].0), lines.iter().map(series).collect())
        };
        let cells = || entries().map(|&(_, summary)| summary);
        let x = Axis::new(caption).log(is_wide || column.ends_with("_mbit"));
        let is_tall = is_wide && spans_decades(cells().filter_map(|cell| cell.time(statistic)));
        let y = time_axis(statistic, style).log(style.is_log() || is_tall);
        let lines = Lines::new(
            x,
            y,
            Join::Straight,
            shown.panels.iter().map(panel).collect(),
        );
        let has_failed = cells().any(|cell| cell.time(statistic) == Some(f64::INFINITY));
        Chart::lines(heading, lines)
            .subtitle(format!(
                "{}{}.",
                plural(cells(), statistic),
                whiskers(cells(), statistic)
            ))
            .notes(shortage_note(cells(), statistic, Confidence::Alone))
            .notes(has_failed.then_some("A line stops where too many handshakes failed."))
            .notes(cliffs(column, &shown.panels))
            .notes(&shown.notes)
    };
    let mut charts = vec![(stem.clone(), chart(&heading, results.statistic))];
    // Loss reaches the tail first.
    if column == "loss_pct" {
        let tail = results.statistic.metric.at(95.0);
        charts.push((
            stem + "-p95",
            chart("The slowest handshakes against loss", tail),
        ));
    }
    charts
}
