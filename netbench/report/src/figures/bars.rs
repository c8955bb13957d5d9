//! The headline plot, and the plot of ratios.

use netbench_samples::summary::Summary;
use netbench_samples::{Confidence, Estimate, Metric, Statistic, group, natural};
use optls_support::handshake_name::Name;

use super::appearances::{self, Appearances, is_drawn};
use super::beforehand::{self, PRECOMPUTING_OPTIONS};
use super::curves::{kind, plural, shortage_note, whiskers};
use super::links::{Excerpt, LINKS_PLOTTED, link_title, panel_title};
use crate::Style;
use crate::analysis::ratio::Pair;
use crate::chart::{Axis, Bar, BarGroup, Bars, Chart};
use crate::results::Results;
use crate::text::{figure, listed};

/// Less CPU time before the clock than this is set-up, not cryptography.
const NOTABLE_CPU_MS: f64 = 1.0;

/// Fewer resent packets than this, on average, say nothing about a typical handshake.
pub(super) const NOTABLE_RESENDS: f64 = 0.5;

pub(super) const LIMITED: &str = "Held by the limit: a QUIC server may send only three times what \
    it has received, so it had to wait for the client.";

/// Whether QUIC's amplification limit held the server in a typical handshake.
pub(super) fn is_limited(summary: &Summary) -> bool {
    (summary.figure("amplification_limited_pct")).is_some_and(|share| share >= 50.0)
}

fn bar(
    results: &Results,
    appearances: &Appearances,
    summary: &Summary,
    value: Option<Estimate>,
) -> Bar {
    let mut bar = Bar::new(results.full_name(summary), value);
    bar.appearance = Some(appearances.of(summary));
    bar
}

/// What was ready before the clock, and its cost.
fn head_start(summary: &Summary) -> String {
    let cpu = summary
        .figure("precompute_cpu_ms")
        .filter(|&ms| ms >= NOTABLE_CPU_MS);
    let cpu = cpu.map(|ms| format!("{ms:.0}\u{a0}ms")).unwrap_or_default();
    listed([beforehand::in_short(&summary.cell.handshake), cpu])
}

/// What held a cell back: failures, lost packets or QUIC's limit.
fn setbacks(summary: &Summary) -> String {
    let failed = summary.figure("failure_pct").filter(|&share| share > 0.0);
    let failed = failed.map(|share| format!("{}% failed", figure(share)));
    let resent = summary
        .figure("retransmissions_mean")
        .filter(|&mean| mean >= NOTABLE_RESENDS);
    let resent = resent.map(|mean| format!("{:.0}\u{a0}resent", mean.round()));
    let limited = is_limited(summary).then(|| "held by the limit".into());
    listed([failed, resent, limited].into_iter().flatten())
}

/// In a bare figure, the head start is left to the caption.
fn remark(summary: &Summary, style: &Style) -> String {
    let head_start = (!style.is_bare()).then(|| head_start(summary));
    listed(head_start.into_iter().chain([setbacks(summary)]))
}

/// The head starts of the first cell of each name, in a sentence.
fn head_starts(results: &Results, cells: &[&Summary]) -> Option<String> {
    let describe = |same: Vec<&&Summary>| {
        let (name, head_start) = (results.full_name(same[0]), head_start(same[0]));
        (!head_start.is_empty()).then(|| format!("{name}: {head_start}"))
    };
    let each = Vec::from_iter(
        group(cells, |s| results.full_name(s))
            .into_iter()
            .filter_map(describe),
    );
    (!each.is_empty()).then(|| {
        format!(
            "Ready beforehand, with its CPU time in the first panel, for {}.",
            each.join("; ")
        )
    })
}

fn subtitle(cells: &[&Summary], statistic: Statistic) -> String {
    let moment = statistic.metric.moment();
    let times = plural(cells.iter().copied(), statistic);
    let counts = || cells.iter().filter_map(|summary| summary.figure("samples"));
    let samples = match counts().reduce(f64::min).zip(counts().reduce(f64::max)) {
        Some((1.0, 1.0)) => "One handshake each".to_owned(),
        Some((least, most)) if least == most => format!("{times} of {most} handshakes"),
        Some((least, most)) => format!("{times} of {least} to {most} handshakes"),
        None => format!("{times} as published"),
    };
    let whiskers = whiskers(cells.iter().copied(), statistic);
    format!("A bar ends when {moment}. {samples}{whiskers}, in ms. Bold is lowest.")
}

/// What the options of these cells moved before the clock, and what else to bear in mind.
fn notes(cells: &[&Summary]) -> Vec<String> {
    let names = || cells.iter().filter_map(|s| Name::split(&s.cell.handshake));
    let any = |test: &dyn Fn(&Name) -> bool| names().any(|name| test(&name));
    let mut notes = Vec::new();
    for (option, _, meaning) in PRECOMPUTING_OPTIONS {
        if any(&|name| name.has(option)) {
            let also = if option == "cached"
                && any(&|name| name.has(option) && beforehand::derives_secret(name))
            {
                "; with its ephemeral key ready, it also derived the static secret beforehand"
            } else {
                ""
            };
            notes.push(format!("+{option}: {meaning}{also}."));
        }
    }
    if any(&|name| name.protocol == "kemtls") {
        notes.push(
            "A KEMTLS client sends its Finished and its request to an implicitly authenticated \
             server, a round trip before the server's Finished."
                .into(),
        );
    }
    if any(&|name| name.protocol == "pdk" && beforehand::derives_secret(name)) {
        notes.push("A PDK client holds the server's certificate. With a NIKE and its ephemeral key ready, \
             it derived the static secret beforehand.".into());
    }
    if any(&|name| name.has("early")) {
        notes
            .push("+early: the request left with the ClientHello, without forward secrecy.".into());
    }
    if cells.iter().any(|summary| is_limited(summary)) {
        notes.push(LIMITED.into());
    }
    if cells.iter().any(|s| s.cell.handshake.contains("-p2048")) {
        notes.push("A 2048-bit CSIDH prime is NIST level 1 only on the aggressive reading.".into());
    }
    notes
}

/// A panel for each link, or for each race where the links are crowded and the races few.
pub(super) fn headline(results: &Results, links: &[Vec<&Summary>], style: &Style) -> Chart {
    const CROWDED_ROWS: usize = 24;
    const MOST_RACES: usize = 8;
    let races = links.iter().flat_map(|cells| {
        let mut races = group(cells.iter().copied(), |&summary| summary.variant());
        races.sort_by_cached_key(|race| natural(race[0].variant()));
        races
    });
    let races = Vec::from_iter(races);
    let is_crowded = links.iter().any(|cells| cells.len() > CROWDED_ROWS);
    let (shown, panels) = match is_crowded && (links.len() + 1..=MOST_RACES).contains(&races.len())
    {
        true => (Excerpt::new(&races, MOST_RACES, "races"), Panels::Races),
        false => (Excerpt::new(links, LINKS_PLOTTED, "links"), Panels::Links),
    };
    latency(results, "How long a handshake takes", &shown, panels, style)
}

/// What the cells of a panel share.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Panels {
    Links,
    /// The link and every setting, which then stand in the title and not in each row.
    Races,
}

/// A group of bars for each panel.
pub(super) fn latency(
    results: &Results,
    heading: &str,
    shown: &Excerpt<&Summary>,
    panels: Panels,
    style: &Style,
) -> Chart {
    let (plotted, cells) = (&shown.panels, shown.panels.concat());
    let (statistic, appearances) = (results.statistic, Appearances::new(results));
    // A marker has no interval, so a plot of a tail has no markers.
    let is_known = |&metric: &Metric| {
        statistic.is_median() && cells.iter().any(|s| s.latency(metric).is_some())
    };
    let others = Metric::ALL
        .into_iter()
        .filter(|&metric| metric != statistic.metric);
    let others: Vec<Metric> = others.filter(is_known).collect();

    let bar_group = |cells: &Vec<&Summary>| {
        let row = |summary: &&Summary| {
            let mut bar = bar(results, &appearances, summary, summary.estimate(statistic));
            if panels == Panels::Races {
                bar.label = results.with_source(&summary.rival, summary.source);
            }
            bar.is_drawn = is_drawn(summary, statistic);
            bar.markers = others
                .iter()
                .map(|&metric| summary.time(metric.at(statistic.percent)))
                .collect();
            bar.remark = remark(summary, style);
            bar
        };
        let title = match panels {
            Panels::Links => link_title(cells),
            Panels::Races => panel_title(cells),
        };
        let mut group = BarGroup::new(title, cells.iter().map(row).collect());
        let guide = |trips: u8| {
            (
                f64::from(trips) * cells[0].conditions.rtt_ms,
                format!("{trips} RTT"),
            )
        };
        if cells[0].conditions.rtt_ms > 0.0 {
            // QUIC spends no round trip on connecting.
            let has_quic = cells.iter().any(|s| s.cell.transport() == "quic");
            group.guides = (if has_quic { 1 } else { 2 }..=4).map(guide).collect();
        }
        group
    };
    let caption = match statistic.is_median() {
        true => "ms from the start of connect".into(),
        false => format!("ms from the start of connect, {}", statistic.name()),
    };
    let axis = Axis::new(caption).log(style.is_log());
    let mut bars = Bars::new(
        axis,
        statistic.metric.title(),
        plotted.iter().map(bar_group).collect(),
    );
    bars.columns
        .extend(others.iter().map(|metric| metric.title().into()));
    bars.moments = others;
    bars.remarks = if style.is_bare() {
        ""
    } else if cells.iter().any(|summary| !setbacks(summary).is_empty()) {
        "ready beforehand (CPU time), and setbacks"
    } else {
        "ready beforehand, and its CPU time"
    }
    .into();
    bars.colours = appearances::legend(cells.iter().copied());
    Chart::bars(heading, bars)
        .subtitle(subtitle(&cells, statistic))
        .notes(shortage_note(
            cells.iter().copied(),
            statistic,
            Confidence::Alone,
        ))
        .notes(head_starts(results, &cells).filter(|_| style.is_bare()))
        .notes(notes(&cells))
        .notes(&shown.notes)
}

pub(super) fn ratios(results: &Results, pairs: &[Pair], style: &Style) -> Chart {
    let (statistic, appearances) = (results.statistic, Appearances::new(results));
    let has_interval = |pair: &Pair| {
        pair.ratio(statistic.metric)
            .is_some_and(|ratio| ratio.interval.is_some())
    };
    let intervals = if pairs.iter().any(has_interval) {
        "with 95% intervals"
    } else {
        "without intervals"
    };
    let bar_group = |pairs: &Vec<&Pair>| {
        let row = |pair: &&Pair| {
            let mut bar = bar(
                results,
                &appearances,
                pair.subject,
                pair.ratio(statistic.metric),
            );
            let is_published = [pair.subject, pair.baseline]
                .iter()
                .all(|cell| cell.figure("samples").is_none());
            bar.is_drawn = statistic.is_median() || is_published || has_interval(pair);
            bar.remark = pair.baseline_name(results);
            bar
        };
        let title = link_title(&Vec::from_iter(pairs.iter().map(|pair| pair.subject)));
        let mut group = BarGroup::new(title, pairs.iter().map(row).collect());
        group.guides = vec![(1.0, "equal".into())];
        group
    };
    let links = group(pairs, |pair| results.link_of(pair.subject));
    let shown = Excerpt::new(&links, LINKS_PLOTTED, "links");
    let groups = shown.panels.iter().map(bar_group).collect();
    let mut bars = Bars::new(
        Axis::new(format!("ratio of {}s", kind(&results.summaries, statistic))).log(style.is_log()),
        "ratio",
        groups,
    );
    bars.remarks = "against".into();
    bars.colours = appearances::legend(shown.panels.iter().flatten().map(|pair| pair.subject));
    Chart::bars("Against the baseline", bars)
        .notes(shortage_note(
            pairs.iter().flat_map(|pair| [pair.subject, pair.baseline]),
            statistic,
            Confidence::InRatio,
        ))
        .notes(&shown.notes)
        .subtitle(format!(
            "Time to the {}, over the baseline's, {intervals}. Below 1 is faster.",
            statistic.metric.title()
        ))
}
