//! The map of who wins where, as a chart and for a terminal.

use std::collections::HashMap;

use netbench_samples::summary::Summary;
use netbench_samples::{Confidence, csv_text, group, natural};
use optls_support::{Failure, printable};

use super::appearances::Appearances;
use super::bars::NOTABLE_RESENDS;
use super::curves::kind;
use super::links::{left_out, spread_evenly};
use super::sweeps::names;
use crate::Style;
use crate::analysis::sweep::Sweeps;
use crate::analysis::warnings::shortage;
use crate::analysis::winners::Verdict;
use crate::chart::{Chart, Grid, Map, Tile};
use crate::document::Table;
use crate::results::Results;
use crate::results::select::unknown;
use crate::text::NO_VALUE;

const RESENDS: &str = "Resent: the packets that were sent again for the winner and for the \
                       runner-up, on average. Where there is no room, a star stands for that.";

/// The most grids, columns and rows.
type Room = [usize; 3];
const ON_PAPER: Room = [6, 24, 24];
const ON_A_TERMINAL: Room = [4, 8, 24];

/// The columns across and up: those that were asked for, then those with the most values.
pub(crate) fn axes<'a>(sweeps: &'a Sweeps, style: &Style) -> Result<[&'a str; 2], Failure> {
    let mut swept = Vec::from_iter(&sweeps.dimensions);
    swept.sort_by_key(|dimension| usize::MAX - dimension.values);
    let swept = swept.iter().map(|&dimension| &*dimension.column);
    let known = Vec::from_iter(swept.chain(["rtt_ms", "rate_mbit", "loss_pct"]));
    if style.map.len() > 2 {
        return Err(
            Failure::usage("--map takes two columns at most").help("--only fixes the others")
        );
    }
    let mut axes = Vec::new();
    for name in &style.map {
        let found = known
            .iter()
            .find(|column| name.trim().eq_ignore_ascii_case(column));
        axes.push(*found.ok_or_else(|| unknown("--map", name, known.iter().copied()))?);
    }
    axes.extend(axes.is_empty().then_some(known[0]));
    // A column that follows the first would fill only a diagonal.
    let first = axes[0];
    let (swept, links) = known.split_at(sweeps.dimensions.len());
    axes.extend(
        swept
            .iter()
            .filter(|column| !sweeps.follows(column, first))
            .chain(links),
    );
    let axes = group(axes, |column| *column);
    let mut axes = [axes[0][0], axes[1][0]];
    if style.map.is_empty() {
        // The earlier column goes across, whichever has more values.
        axes.sort_by_key(|axis| {
            sweeps
                .dimensions
                .iter()
                .take_while(|dimension| dimension.column != *axis)
                .count()
        });
    }
    Ok(axes)
}

/// The races of a report, laid out over two of their columns.
pub(crate) struct WinnerMap<'a> {
    pub(crate) results: &'a Results,
    pub(crate) sweeps: &'a Sweeps<'a>,
    pub(crate) verdicts: &'a [Verdict<'a>],
    pub(crate) axes: [&'a str; 2],
    pub(crate) style: &'a Style,
}

/// The races of one grid, by their values across and up.
struct GridRaces<'a> {
    title: String,
    values: [Vec<String>; 2],
    verdicts: HashMap<[String; 2], &'a Verdict<'a>>,
}

/// The handshakes that a tile names: the winner, and any that may be as good.
fn named<'a>(verdict: &Verdict<'a>) -> impl Iterator<Item = &'a Summary> + use<'a> {
    verdict.winner.into_iter().chain(verdict.unbeaten)
}

/// A, B and so on to Z, then A2.
fn key(place: usize) -> String {
    let (letter, round) = (char::from(b'A' + (place % 26) as u8), place / 26 + 1);
    if round > 1 {
        format!("{letter}{round}")
    } else {
        letter.into()
    }
}

impl<'a> WinnerMap<'a> {
    /// The swept columns that follow an axis, each with that axis.
    fn followers(&self) -> Vec<(&'a str, &'a str)> {
        let columns = self
            .sweeps
            .dimensions
            .iter()
            .map(|dimension| &*dimension.column);
        let leader = |column| {
            self.axes
                .into_iter()
                .find(|axis| self.sweeps.follows(column, axis))
        };
        let others = columns.filter(|column| !self.axes.contains(column));
        Vec::from_iter(others.filter_map(|column| Some((column, leader(column)?))))
    }

    /// `placed` are the columns that a tile's place settles.
    fn races(
        &self,
        verdicts: &[&'a Verdict<'a>],
        placed: &[&str],
        most: [usize; 2],
    ) -> GridRaces<'a> {
        let place = |verdict: &Verdict| self.axes.map(|axis| verdict.race.conditions.field(axis));
        let race = verdicts[0].race;
        let mut verdicts: HashMap<_, _> = verdicts
            .iter()
            .map(|&verdict| (place(verdict), verdict))
            .collect();
        let values = [0, 1].map(|axis| {
            let mut values = Vec::from_iter(verdicts.keys().map(|place| place[axis].clone()));
            values.sort_by_cached_key(|value| natural(value));
            values.dedup();
            spread_evenly(&values, most[axis])
        });
        verdicts.retain(|[x, y], _| values[0].contains(x) && values[1].contains(y));
        let title = self
            .results
            .with_source(&self.sweeps.describe(race, placed), race.source);
        GridRaces {
            title,
            values,
            verdicts,
        }
    }

    /// The map, and notes on what it leaves out.
    fn map(&self, [grids, columns, rows]: Room) -> (Map, Vec<String>) {
        let followers = self.followers();
        let placed = Vec::from_iter(followers.iter().map(|follower| follower.0).chain(self.axes));
        let all = group(self.verdicts, |verdict| verdict.race.apart_from(&placed));
        let grid_races = spread_evenly(&all, grids);
        let grid_races = Vec::from_iter(
            grid_races
                .iter()
                .map(|verdicts| self.races(verdicts, &placed, [columns, rows])),
        );
        let shown = || grid_races.iter().flat_map(|races| races.verdicts.values());

        let rank = |summary: &Summary| self.results.rank(summary);
        let mut handshakes = Vec::from_iter(shown().flat_map(|verdict| named(verdict)));
        handshakes.sort_by_key(|summary| (rank(summary), summary.source));
        handshakes.dedup_by_key(|summary| rank(summary));
        let key_of = |summary| key(handshakes.partition_point(|other| rank(other) < rank(summary)));
        let appearances = Appearances::new(self.results);
        let tile = |verdict: &&Verdict<'a>| {
            let label =
                |summary: Option<&Summary>| summary.map_or("", |summary| &summary.rival).to_owned();
            let keys = Vec::from_iter(named(verdict).map(key_of)).join("/");
            Tile {
                key: if keys.is_empty() {
                    NO_VALUE.into()
                } else {
                    keys
                },
                margin: verdict.margin_ms.map(margin).unwrap_or_default(),
                resent: resent(verdict),
                appearance: verdict
                    .winner
                    .filter(|_| verdict.decided)
                    .map(|winner| appearances.of(winner)),
                fields: [
                    label(verdict.winner),
                    label(verdict.runner_up),
                    csv_text::number(verdict.margin_ms),
                    verdict.decided.to_string(),
                    csv_text::number(verdict.resent()[0]),
                    csv_text::number(verdict.resent()[1]),
                ],
            }
        };
        let grid = |GridRaces {
                        title,
                        values: [across, up],
                        verdicts,
                    }: &GridRaces<'a>| {
            let at = |x: &String, y: &String| verdicts.get(&[x.clone(), y.clone()]).map(tile);
            let row = |y: &String| (y.clone(), across.iter().map(|x| at(x, y)).collect());
            Grid {
                title: title.clone(),
                columns: across.clone(),
                rows: up.iter().rev().map(row).collect(),
            }
        };
        let entry = |&summary: &&'a Summary| {
            (
                appearances.of(summary),
                format!("{}: {}", key_of(summary), summary.rival),
            )
        };
        let map = Map {
            axes: self.axes.map(|axis| names(axis)[2].into()),
            legend: handshakes.iter().map(entry).collect(),
            grids: grid_races.iter().map(grid).collect(),
        };
        let follows = Vec::from_iter(
            followers
                .iter()
                .map(|(column, axis)| format!("{column} changes along with {axis}")),
        );
        let cells = shown().flat_map(|verdict| verdict.race.cells.iter().copied());
        let notes = [
            shown()
                .any(|verdict| resent(verdict).is_some())
                .then(|| RESENDS.into()),
            shortage(cells, self.results.statistic, Confidence::Alone)
                .map(|shortage| format!("Some races cannot be decided: {shortage}.")),
            (!follows.is_empty()).then(|| {
                format!(
                    "In these races, {}. winners.csv has the values.",
                    follows.join(", and ")
                )
            }),
            left_out(grid_races.len(), all.len(), "panels"),
            left_out(shown().count(), self.verdicts.len(), "races of winners.csv"),
        ];
        (map, notes.into_iter().flatten().collect())
    }

    fn explanation(&self) -> String {
        format!(
            "The first to the {} by the {}, and its lead in ms. With two letters, the first led, but not surely.",
            self.results.statistic.metric.title(),
            kind(&self.results.summaries, self.results.statistic)
        )
    }

    pub(super) fn chart(&self) -> Chart {
        let (map, notes) = self.map(ON_PAPER);
        Chart::map("Who wins where", map)
            .subtitle(self.explanation())
            .notes(notes)
    }

    pub(crate) fn for_terminal(&self) -> String {
        // A terminal has more rows than columns.
        let values = |axis| {
            self.sweeps
                .dimensions
                .iter()
                .find(|dimension| dimension.column == axis)
                .map(|dimension| dimension.values)
        };
        let mut axes = self.axes;
        if self.style.map.is_empty()
            && values(axes[0]) > values(axes[1]).max(Some(ON_A_TERMINAL[1]))
        {
            axes.reverse();
        }
        let (
            Map {
                axes: [across, up],
                legend,
                grids,
            },
            notes,
        ) = WinnerMap { axes, ..*self }.map(ON_A_TERMINAL);
        let mut text = String::new();
        for grid in grids {
            let title = match &*grid.title {
                "" => format!("Columns: {across}"),
                conditions => format!("{conditions}. Columns: {across}"),
            };
            let mut table = Table::new([vec![up.clone()], grid.columns].concat());
            for (label, tiles) in grid.rows {
                let tile = |tile: Tile| match tile.resent {
                    Some(counts) => format!("{} {} (resent {counts})", tile.key, tile.margin),
                    None => format!("{} {}", tile.key, tile.margin),
                };
                let tiles = tiles
                    .into_iter()
                    .map(|cell| cell.map(tile).unwrap_or_default());
                table.row([label].into_iter().chain(tiles));
            }
            text += &format!("{}\n{table}\n", printable(&title));
        }
        let lines = legend
            .into_iter()
            .map(|(_, name)| name)
            .chain([self.explanation()])
            .chain(notes);
        lines.fold(text, |text, line| text + &printable(&line) + "\n")
    }
}

/// The packets that the winner and the runner-up sent again, as in `0:4`, if either sent any.
fn resent(verdict: &Verdict) -> Option<String> {
    let means = verdict.resent();
    let counts = means.map(|mean| mean.map_or(NO_VALUE.into(), |mean| mean.round().to_string()));
    means
        .iter()
        .any(|&mean| mean >= Some(NOTABLE_RESENDS))
        .then(|| counts.join(":"))
}

/// A lead, to the millisecond from ten up.
fn margin(ms: f64) -> String {
    match ms {
        f64::INFINITY => "+∞".into(),
        9.95.. => format!("+{ms:.0}"),
        _ => format!("+{ms:.1}"),
    }
}
