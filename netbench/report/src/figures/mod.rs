//! The plots and tables of a report, and the page that holds them.

mod appearances;
mod bars;
mod beforehand;
pub(crate) mod columns;
mod costs;
mod curves;
mod links;
pub(crate) mod load;
pub(crate) mod map;
mod method;
mod sweeps;
mod tables;
mod timelines;

use links::{Excerpt, LINKS_PLOTTED};
use map::WinnerMap;
use netbench_samples::group;
pub(crate) use tables::{break_even_table, latency_table, ratio_table};

use crate::analysis::comparability::PAPER_MEANS;
use crate::analysis::ratio::Pair;
use crate::chart::Chart;
use crate::document::Page;

const INTERVALS: &str = "A handshake that failed ranks as slowest. An interval runs between two of \
    the sorted samples, and holds the true value at least 95% of the time if the samples are \
    independent. A ratio's interval is the quotient of two 97.5% intervals.";

pub(crate) fn page(winner_map: &WinnerMap, pairs: &[Pair], warnings: &[String]) -> Page {
    let &WinnerMap {
        results,
        sweeps,
        style,
        ..
    } = winner_map;
    let has_means = results.summaries.iter().any(|summary| summary.is_mean);
    let caveat = has_means.then(|| format!("Mind that {PAPER_MEANS}."));
    let noted = |chart: Chart| chart.notes(&caveat);
    let links = results.by_link();

    let mut page = match results.is_load() {
        true => load::page(results, style),
        false => Page::new("Handshake latency"),
    };
    page.chart("latency", noted(bars::headline(results, &links, style)));
    for warning in warnings {
        page.warning(format!("Warning: {warning}"));
    }
    if !winner_map.verdicts.is_empty() {
        page.heading("Winners");
        page.chart("plots/winners", noted(winner_map.chart()));
    }
    let swept = sweeps
        .dimensions
        .iter()
        .filter(|swept| swept.column != load::CLIENTS || !results.is_load());
    let charts = swept.flat_map(|dimension| sweeps::charts(results, sweeps, dimension, style));
    for (index, (stem, chart)) in charts.enumerate() {
        if index == 0 {
            page.heading("Sweeps");
        }
        page.chart(stem, noted(chart));
    }
    let break_evens = break_even_table(results, sweeps, style, usize::MAX);
    if !break_evens.is_empty() {
        page.heading("Break-evens");
        page.table("tables/crossovers", break_evens);
    }
    page.heading("Times");
    page.table(
        "tables/table6",
        tables::links_abreast(results, &links, style),
    );
    page.table("tables/latency", latency_table(results, style));
    if !pairs.is_empty() {
        page.heading("Ratios");
        page.chart("plots/ratios", noted(bars::ratios(results, pairs, style)));
        page.table("tables/ratios", ratio_table(results, pairs));
    }

    let alike = links
        .iter()
        .flat_map(|cells| group(cells.iter().copied(), |&s| s.variant()));
    let shown = Excerpt::new(&Vec::from_iter(alike), LINKS_PLOTTED, "panels");
    if let Some(chart) = curves::distributions(results, &shown, style) {
        page.heading("Distributions");
        page.chart("plots/cdf", chart);
        page.table("tables/percentiles", tables::percentiles(results));
    }
    let charts = costs::charts(results, &shown, style);
    if !charts.is_empty() {
        page.heading("Costs");
        charts
            .into_iter()
            .for_each(|(stem, chart)| page.chart(stem, noted(chart)));
        let costs = tables::costs(results);
        if costs.has_figures() {
            page.table("tables/costs", costs);
        }
    }
    for (index, chart) in timelines::charts(results, &shown).into_iter().enumerate() {
        if index == 0 {
            page.heading("Timelines");
        }
        page.chart(format!("plots/timeline-{}", index + 1), chart);
    }
    if let Some(note) = results.model_note() {
        page.note_everywhere(&note);
    }
    page.heading("Method");
    page.paragraph(INTERVALS);
    page.table("tables/method", method::table(&results.sources));
    page
}
