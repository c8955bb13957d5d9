//! Time against what a handshake costs: its bytes, and the server's CPU time.

use netbench_samples::Confidence;
use netbench_samples::summary::Summary;

use super::appearances::Appearances;
use super::curves::{panels, plural, shortage_note, spans_decades, time_axis, whiskers};
use super::links::Excerpt;
use crate::Style;
use crate::chart::{Axis, Chart, Join, Lines, SHORTEST_SHARE};
use crate::results::Results;

/// The charts for which the results have figures, each with its stem.
pub(super) fn charts(
    results: &Results,
    shown: &Excerpt<&Summary>,
    style: &Style,
) -> Vec<(&'static str, Chart)> {
    let (statistic, appearances) = (results.statistic, Appearances::new(results));
    let cells = shown.panels.concat();
    let times =
        |cells: &Vec<&Summary>| spans_decades(cells.iter().filter_map(|cell| cell.time(statistic)));
    let y = time_axis(statistic, style).log(style.is_log() || shown.panels.iter().any(times));
    // On one scale, the points of a slow link and of a fast one would each huddle in a corner.
    let fastest = shown.panels.iter().filter_map(|cells| {
        cells
            .iter()
            .filter_map(|cell| cell.time(statistic))
            .reduce(f64::min)
    });
    let fastest = Vec::from_iter(fastest.filter(|ms| ms.is_finite()));
    let y = y.shared(
        fastest
            .iter()
            .all(|a| fastest.iter().all(|b| *a >= SHORTEST_SHARE * b)),
    );
    let chart = |title: &str, label: &str, cost: &dyn Fn(&Summary) -> Option<f64>| {
        let panels = panels(shown, |summary| {
            summary.estimate(statistic)?;
            Some(appearances.times(&[(cost(summary)?, summary)], statistic))
        })?;
        let x = Axis::new(label)
            .tight()
            .log(spans_decades(cells.iter().filter_map(|cell| cost(cell))));
        let chart = Chart::lines(title, Lines::new(x, y.clone(), Join::None, panels))
            .subtitle(format!(
                "{}{}. Lower left is better.",
                plural(cells.iter().copied(), statistic),
                whiskers(cells.iter().copied(), statistic)
            ))
            .notes(shortage_note(
                cells.iter().copied(),
                statistic,
                Confidence::Alone,
            ));
        Some(chart.notes(&shown.notes))
    };

    let sum = |cell: &Summary, [a, b]: [&str; 2]| Some(cell.figure(a)? + cell.figure(b)?);
    let (sent, keys) = (
        ["client_bytes", "server_bytes"],
        ["kex_bytes", "auth_bytes"],
    );
    // The paper counts only keys, ciphertexts and signatures, so beside it everyone does.
    let only_keys = |cell: &&Summary| sum(cell, sent).is_none() && sum(cell, keys).is_some();
    let (columns, label) = match cells.iter().any(only_keys) {
        true => (keys, "public keys, ciphertexts and signatures (bytes)"),
        false => (sent, "TLS handshake, both directions (bytes)"),
    };
    let bytes = chart("Bytes against time", label, &|cell| sum(cell, columns));

    let label = "server's CPU time for a handshake (ms)";
    let cpu = chart(
        "Time against the server's cost",
        label,
        &Summary::server_total_cpu_ms,
    );
    let unknown = cells
        .iter()
        .filter(|cell| cell.server_total_cpu_ms().is_none())
        .count();
    let notes = [
        Some("The server's CPU time includes its work before the clock.".into()),
        (unknown > 0).then(|| format!("It is unknown for {unknown} of the {} cells.", cells.len())),
    ];
    let cpu = cpu.map(|chart| chart.notes(notes.into_iter().flatten()));
    let charts = [("plots/bytes", bytes), ("plots/server-cpu", cpu)];
    Vec::from_iter(
        charts
            .into_iter()
            .filter_map(|(stem, chart)| Some((stem, chart?))),
    )
}
