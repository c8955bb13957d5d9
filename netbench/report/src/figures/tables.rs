//! The tables of a report.

use netbench_samples::summary::{PERCENTILES, Summary};
use netbench_samples::{Confidence, Metric, group, natural, read};
use optls_support::handshake_name::canonical;

use super::bars::LIMITED;
use super::columns::{self, Column, Content, exact};
use super::curves::{kind, plural};
use super::links::{fullest, left_out, link_in_words, link_title};
use crate::Style;
use crate::analysis::break_even::{self, Faster, Point};
use crate::analysis::comparability::PAPER_MEANS;
use crate::analysis::ratio::Pair;
use crate::analysis::sweep::Sweeps;
use crate::analysis::warnings::shortage;
use crate::document::Table;
use crate::results::Results;
use crate::text::{NO_VALUE, figure, interval};

/// The settings that leave a cell comparable with the paper's, if they have these values.
const PAPER_SETTINGS: [(&str, &str); 10] = [
    ("root", "falcon512"),
    ("intermediate", "none"),
    ("jitter_ms", "0"),
    ("mtu", "1500"),
    ("initial_window", "10"),
    ("scts", "0"),
    ("transport", "tcp"),
    ("congestion", "cubic"),
    ("fast_open", "false"),
    ("clients", ""),
];

const BEFORE: &str = "CPU before: work done before the clock.";

/// More links than this, side by side, would be too small to read.
const LINKS_ABREAST: usize = 3;

/// A table with a section for each link and a row for each cell.
fn by_link(
    results: &Results,
    headings: impl IntoIterator<Item = impl Into<String>>,
    figures: impl Fn(&Summary) -> Vec<String>,
) -> Table {
    let headings = headings.into_iter().map(Into::into);
    let mut table = Table::new(std::iter::once("handshake".to_owned()).chain(headings));
    for cells in results.by_link() {
        table.section(link_title(&cells));
        for summary in cells {
            table.row([vec![results.full_name(summary)], figures(summary)].concat());
        }
    }
    table.without_empty_columns()
}

/// The paper's row for the same handshake on the same link.
fn published<'a>(paper: &'a [Summary], summary: &Summary) -> Option<&'a Summary> {
    let cell = &summary.cell;
    let differs = |(name, usual): &(&str, &str)| !["", usual].contains(&cell.setting(name));
    let is_same = |row: &&Summary| {
        row.cell.link_key() == cell.link_key() && row.cell.handshake == canonical(&cell.handshake)
    };
    paper
        .iter()
        .find(is_same)
        .filter(|_| !PAPER_SETTINGS.iter().any(differs))
}

/// The paper's rows, unless the paper is one of the sources.
fn paper_beside(results: &Results) -> Vec<Summary> {
    match results.summaries.iter().any(|summary| summary.is_mean) {
        true => Vec::new(),
        false => read::paper(),
    }
}

fn note_means(results: &Results, table: &mut Table) {
    if results.summaries.iter().any(|summary| summary.is_mean) {
        table.note(format!("Mind that {PAPER_MEANS}."));
    }
}

fn note_limit(table: &mut Table) {
    if table.has_heading("limit") {
        table.note(LIMITED);
    }
}

fn note_paper(table: &mut Table) {
    table.note(format!("paper: {}.", read::PAPER));
    table.note(format!("Mind that {PAPER_MEANS}."));
    table.note("Its \"pregen\" is +reuse here, and its OPTLS keys take twice the bytes.");
}

/// Says how many samples the intervals need that a table lacks.
pub(super) fn note_shortage(results: &Results, table: &mut Table, confidence: Confidence) {
    if let Some(shortage) = shortage(&results.summaries, results.statistic, confidence) {
        table.note(format!("Too few samples: {shortage}."));
    }
}

/// Sizes and times, beside the paper's.
pub(crate) fn latency_table(results: &Results, style: &Style) -> Table {
    let (statistic, paper) = (results.statistic, paper_beside(results));
    let mut usual = vec!["kex_bytes", "auth_bytes"];
    for metric in Metric::ALL {
        usual.push(metric.stem());
        usual.extend((metric == statistic.metric).then_some("interval"));
    }
    usual.extend([
        "precompute_cpu",
        "paper_server",
        "paper_client",
        "retransmissions",
        "amplification_limited",
        "failures",
    ]);
    let columns = columns::pick(&style.columns, &usual, statistic);
    let mut table = by_link(results, columns.iter().map(Column::heading), |summary| {
        let published = published(&paper, summary);
        columns
            .iter()
            .map(|column| column.show(summary, published))
            .collect()
    });
    table.note(format!(
        "{} in ms from the start of connect.",
        plural(&results.summaries, statistic)
    ));
    if table.has_heading("before") {
        table.note(BEFORE);
    }
    note_limit(&mut table);
    note_shortage(results, &mut table, Confidence::Alone);
    if results
        .summaries
        .iter()
        .any(|s| s.is_mean || published(&paper, s).is_some())
    {
        note_paper(&mut table);
    }
    table
}

/// In the shape of the paper's Table 6: a row for each handshake, and the links side by side.
pub(super) fn links_abreast(results: &Results, links: &[Vec<&Summary>], style: &Style) -> Table {
    let statistic = results.statistic;
    let times = match statistic.metric {
        metric if !statistic.is_median() => [metric.stem(), "interval"],
        Metric::Response => ["server_finished", "response"],
        _ => ["server_finished", "client_finished"],
    };
    let usual = ["kex_bytes", "auth_bytes", times[0], times[1], "failures"];
    let columns = columns::pick(&style.columns, &usual, statistic).into_iter();
    let (sizes, per_link): (Vec<_>, Vec<_>) =
        columns.partition(|c| matches!(c.content, Content::Size));
    let (shown, paper) = (fullest(links, LINKS_ABREAST), paper_beside(results));

    let mut headings = vec![(String::new(), "handshake".to_owned())];
    headings.extend(sizes.iter().map(|column| (String::new(), column.heading())));
    for cells in &shown {
        let link = link_in_words(cells).replace(", ", ",\n");
        headings.extend(
            per_link
                .iter()
                .map(|column| (link.clone(), column.heading())),
        );
    }
    let mut table = Table::spanned(headings);
    let mut rows = group(shown.concat(), |summary| results.full_name(summary));
    rows.sort_by_cached_key(|cells| results.row_order(cells[0]));
    // Rivals stand together, under the settings that they share.
    let has_sections = rows.iter().any(|cells| cells[0].rival != rows[0][0].rival);
    if has_sections {
        rows.sort_by_cached_key(|cells| natural(cells[0].variant()));
    }
    let mut section = "";
    for cells in rows {
        let Summary {
            rival,
            name,
            source,
            ..
        } = cells[0];
        if has_sections && cells[0].variant() != section {
            section = cells[0].variant();
            table.section(section.trim_start_matches(", "));
        }
        let mut row = vec![results.with_source(if has_sections { rival } else { name }, *source)];
        let measured = cells
            .iter()
            .find(|summary| summary.figure("kex_bytes").is_some());
        row.extend(
            sizes
                .iter()
                .map(|column| column.show(measured.unwrap_or(&cells[0]), None)),
        );
        for link in shown.iter().map(|link| results.link_of(link[0])) {
            let cell = cells
                .iter()
                .find(|summary| results.link_of(summary) == link);
            let show = |column: &Column| {
                cell.map_or(NO_VALUE.into(), |s| column.show(s, published(&paper, s)))
            };
            row.extend(per_link.iter().map(show));
        }
        table.row(row);
    }
    let times = plural(&results.summaries, statistic);
    table.note(format!("{times} from the start of connect."));
    if let Some(omission) = left_out(shown.len(), links.len(), "links") {
        table.note(omission);
    }
    if paper.is_empty()
        || per_link
            .iter()
            .any(|c| matches!(c.content, Content::Paper(_)))
    {
        note_paper(&mut table);
    }
    table.without_empty_columns()
}

pub(super) fn percentiles(results: &Results) -> Table {
    let metric = results.statistic.metric;
    let mut percents = PERCENTILES.to_vec();
    percents.insert(percents.partition_point(|&percent| percent < 50.0), 50.0);
    let mut headings = vec!["samples".to_owned(), "failed (%)".to_owned()];
    headings.extend(percents.iter().map(|percent| format!("p{percent} (ms)")));
    let mut table = by_link(results, headings, |summary| {
        let time = |&percent: &f64| summary.time(metric.at(percent));
        let mut row = vec![
            exact(summary.figure("samples")),
            figure(summary.figure("failure_pct")),
        ];
        row.extend(percents.iter().map(time).map(figure));
        row
    });
    table.note(format!("Percentiles of the {}.", metric.title()));
    note_means(results, &mut table);
    table
}

pub(super) fn costs(results: &Results) -> Table {
    const NAMES: [&str; 11] = [
        "client_bytes",
        "server_bytes",
        "client_packets",
        "server_packets",
        "retransmissions",
        "amplification_limited",
        "client_cpu",
        "server_cpu",
        "precompute_cpu",
        "client_precompute_cpu",
        "server_precompute_cpu",
    ];
    let columns = columns::pick(&[], &NAMES, results.statistic);
    let mut table = by_link(results, columns.iter().map(Column::heading), |summary| {
        columns
            .iter()
            .map(|column| column.show(summary, None))
            .collect()
    });
    table.note("Medians of the successful handshakes, but the mean of resent packets.");
    note_limit(&mut table);
    table.note(BEFORE);
    table
}

pub(crate) fn ratio_table(results: &Results, pairs: &[Pair]) -> Table {
    let mut headings = vec!["handshake".to_owned(), "against".to_owned()];
    for metric in Metric::ALL {
        headings.extend([
            metric.title().replace(' ', "\n") + "\n(ratio)",
            "95%\ninterval".into(),
        ]);
    }
    let mut table = Table::new(headings);
    for pairs in group(pairs, |pair| results.link_of(pair.subject)) {
        table.section(link_title(&Vec::from_iter(
            pairs.iter().map(|pair| pair.subject),
        )));
        for pair in pairs {
            let mut row = vec![results.full_name(pair.subject), pair.baseline_name(results)];
            for ratio in Metric::ALL.map(|metric| pair.ratio(metric)) {
                row.extend([figure(ratio.map(|ratio| ratio.value)), interval(ratio)]);
            }
            table.row(row);
        }
    }
    table.note(format!(
        "Ratios of {}s. Below 1 is faster than the baseline.",
        kind(&results.summaries, results.statistic)
    ));
    note_shortage(results, &mut table, Confidence::InRatio);
    note_means(results, &mut table);
    table.without_empty_columns()
}

/// The first `most` break-evens.
pub(crate) fn break_even_table(
    results: &Results,
    sweeps: &Sweeps,
    style: &Style,
    most: usize,
) -> Table {
    let found = break_even::find(sweeps, results.statistic, style.baseline.as_deref());
    let mut table = Table::new([
        "handshake",
        "against",
        "is faster",
        "95% interval",
        "along",
        "at",
    ]);
    for one in found.iter().take(most) {
        let placed = |side: &str,
                      Point {
                          at,
                          interval: [low, high],
                      }| {
            [
                format!("{side} {}", figure(at)),
                format!("{}–{}", figure(low), figure(high)),
            ]
        };
        let [faster, interval] = match one.faster {
            Faster::Above(point) => placed("above", point),
            Faster::Below(point) => placed("below", point),
            Faster::Always => ["always", NO_VALUE].map(String::from),
            Faster::Never => ["never", NO_VALUE].map(String::from),
            Faster::Undecided { wins, losses, ties } => [
                format!("undecided ({wins} won, {losses} lost, {ties} tied)"),
                NO_VALUE.into(),
            ],
        };
        let ([low, high], column) = (one.measured, one.column);
        table.row([
            results.with_source(&one.subject.rival, one.subject.source),
            one.reference.rival.clone(),
            faster,
            interval,
            format!("{column} {low} to {high}"),
            sweeps.describe(one.race, &[column]),
        ]);
    }
    table.note(format!(
        "By the {} of the {}. Always and never speak only of the measured values.",
        kind(&results.summaries, results.statistic),
        results.statistic.metric.title()
    ));
    if found.len() > most {
        table.note(format!("report.html has {} more.", found.len() - most));
    }
    table
}
