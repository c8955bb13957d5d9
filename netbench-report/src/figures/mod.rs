//! The plots and tables of a report, and the page that holds them.

mod bars;
mod curves;
mod looks;
mod tables;

use serde_json::Value;
pub(crate) use tables::{crossover_table, latency_table, ratio_table};

use crate::options::Style;
use crate::ratio::Pair;
use crate::results::Source;
use crate::summary::Summary;
use crate::{Page, Results, Table, input};

/// A sweep has too many links for a plot of each, so this many are picked.
const LINKS_PLOTTED: usize = 4;

pub(crate) fn page(results: &Results, pairs: &[Pair], style: &Style) -> Page {
    let mut page = Page::new("Handshake latency");
    let links = results.by_link();
    let plotted = links_to_plot(&links);
    page.chart(
        "latency",
        bars::latency(results, &plotted, links.len(), style),
    );
    for warning in results.warnings() {
        page.warning(format!("Warning: {warning}"));
    }
    page.heading("Medians");
    page.table("tables/latency", latency_table(results));
    if !pairs.is_empty() {
        page.heading("Ratios");
        page.chart("plots/ratios", bars::ratios(results, pairs, style));
        page.table("tables/ratios", ratio_table(results, pairs));
    }
    if let Some(chart) = curves::against_rtt(results, style) {
        page.heading("Round-trip time");
        page.chart("plots/rtt", chart);
        let crossovers = crossover_table(results, style, usize::MAX);
        if !crossovers.is_empty() {
            page.table("tables/crossovers", crossovers);
        }
    }
    if let Some([median, tail]) = curves::against_loss(results, style) {
        page.heading("Loss");
        page.chart("plots/loss", median);
        page.chart("plots/loss-p95", tail);
    }
    if let Some(chart) = curves::against_rate(results, style) {
        page.heading("Rate");
        page.chart("plots/rate", chart);
    }
    if let Some(chart) = curves::distributions(results, &plotted, style) {
        page.heading("Distributions");
        page.chart("plots/cdf", chart);
        page.table(
            "tables/percentiles",
            tables::percentiles(results, style.metric),
        );
    }
    if let Some(chart) = curves::bytes_against_time(results, &plotted, style) {
        page.heading("Costs");
        page.chart("plots/bytes", chart);
        page.table("tables/costs", tables::costs(results));
    }
    for (index, chart) in curves::timelines(results, &plotted).into_iter().enumerate() {
        if index == 0 {
            page.heading("Timelines");
        }
        page.chart(format!("plots/timeline-{}", index + 1), chart);
    }
    page.heading("Method");
    page.paragraph(
        "Intervals are 95% percentile bootstrap intervals. A timeout ranks as slowest in medians \
         and percentiles. Other failures are counted, and left out of them.",
    );
    page.table("tables/method", method(&results.sources));
    page
}

/// The links that have more cells than others, as far as there is room, and a spread of the rest.
fn links_to_plot<'a>(links: &[Vec<&'a Summary>]) -> Vec<Vec<&'a Summary>> {
    let fewest = links.iter().map(Vec::len).min();
    let (sparse, full): (Vec<_>, Vec<_>) =
        links.iter().partition(|cells| Some(cells.len()) == fewest);
    let mut chosen = spread_evenly(&full, LINKS_PLOTTED);
    chosen.extend(spread_evenly(&sparse, LINKS_PLOTTED - chosen.len()));
    chosen.sort_by_key(|cells| cells[0].cell.link_key());
    chosen.into_iter().cloned().collect()
}

/// At most `count` of the links: the first, the last, and others at even steps between.
fn spread_evenly<T: Clone>(links: &[T], count: usize) -> Vec<T> {
    if links.len() <= count {
        return links.to_vec();
    }
    let pick = |step: usize| links[step * (links.len() - 1) / (count - 1).max(1)].clone();
    (0..count).map(pick).collect()
}

/// A link's title, for the cells on it.
fn link_title(cells: &[&Summary]) -> String {
    let cell = &cells[0].cell;
    let name = match (cell.rtt_ms, cell.rate_mbit) {
        (30.9, 1000.0) => "Continental: ",
        (195.5, 10.0) => "Transatlantic: ",
        _ => "",
    };
    format!("{name}{}", cell.link())
}

fn method(sources: &[Source]) -> Table {
    let mut table = Table::new(["item", "value"]);
    for source in sources {
        if sources.len() > 1 {
            table.section(&source.name);
        }
        match (&source.run, &source.files[..]) {
            (Some(run), _) => list_facts(&mut table, "", run),
            (None, []) => table.row(["published in", input::PAPER]),
            (None, [file]) => table.row(["file", &file.display().to_string()]),
            (None, files) => table.row(["files", &files.len().to_string()]),
        }
    }
    table
}

/// Adds a row for each leaf of a JSON value, and for each list of leaves.
fn list_facts(table: &mut Table, name: &str, value: &Value) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                list_facts(table, format!("{name} {key}").trim(), field);
            }
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            for item in items {
                table.row([name, &inline(item)]);
            }
        }
        Value::Array(items) if items.is_empty() => {}
        Value::Null => {}
        _ => table.row([name, &inline(value)]),
    }
}

fn inline(value: &Value) -> String {
    let parts: Vec<String> = match value {
        Value::String(text) => return text.clone(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(fields) => {
            let set = fields.iter().filter(|(_, field)| !field.is_null());
            set.map(|(key, field)| format!("{key} {}", inline(field)))
                .collect()
        }
        _ => return value.to_string(),
    };
    parts.join(", ")
}
