//! The options that `report` and `compare` share.

use std::path::PathBuf;

use optls_cli_support::{Failure, nearest};

use crate::cell::CELL_COLUMNS;
use crate::chart::Width;
use crate::handshake::canonical;
use crate::results::group;
use crate::summary::{Metric, Summary};
use crate::{Results, SETTINGS};

const LABEL_CHARS: usize = 200;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    pub(crate) out: PathBuf,

    /// Keep only these handshakes (a name, a part of one, or a pattern with *), or the cells with
    /// COLUMN=VALUE. Repeatable
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,

    /// Show a handshake or a source under another name. Repeatable
    #[arg(long, value_name = "NAME=LABEL", value_parser = parse_label)]
    label: Vec<(String, String)>,

    #[command(flatten)]
    pub(crate) style: Style,
}

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Style {
    /// Give ratios and break-even round trips against this handshake
    #[arg(long, value_name = "HANDSHAKE")]
    pub(crate) baseline: Option<String>,

    /// The moment that the plots show
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub(crate) metric: Metric,

    /// The width of the plots: pixels, or a length such as 85mm, 3.3in or 240pt
    #[arg(long)]
    pub(crate) width: Option<Width>,

    /// Draw time on a logarithmic scale
    #[arg(long)]
    pub(crate) log: bool,
}

fn parse_label(text: &str) -> Result<(String, String), String> {
    match text
        .split_once('=')
        .map(|(name, label)| (name.trim(), label.trim()))
    {
        Some((_, label)) if label.chars().count() > LABEL_CHARS => {
            Err(format!("a label has at most {LABEL_CHARS} characters"))
        }
        Some((name, label)) if !label.is_empty() => Ok((name.into(), label.into())),
        _ => Err("write NAME=LABEL, as in kemtls/kyber512=KEMTLS".into()),
    }
}

impl Options {
    /// Reads `paths`, and applies `--only` and `--label`.
    pub(crate) fn read(&self, paths: &[PathBuf]) -> Result<Results, Failure> {
        let mut results = Results::default();
        for path in paths {
            results.add(path)?;
        }
        for (name, label) in &self.label {
            relabel(&mut results, name, label)?;
        }
        self.select(&mut results)?;
        results.name_cells();
        for cells in results.by_link() {
            let names = group(cells, |summary| results.full_name(summary));
            if let Some([first, second, ..]) = names.iter().map(|n| &n[..]).find(|n| n.len() > 1) {
                let (first, second, label) = (&first.cell, &second.cell.handshake, &first.label);
                return Err(
                    Failure::usage(format!("{second} and {first} are both \"{label}\""))
                        .help("give each its own --label"),
                );
            }
        }
        Ok(results)
    }

    /// Keeps the cells that fit a handshake pattern, and a value of each column that has any.
    fn select(&self, results: &mut Results) -> Result<(), Failure> {
        let mut choices = Vec::new();
        for pattern in &self.only {
            let (column, value) = pattern.split_once('=').unwrap_or(("handshake", pattern));
            let column = column.trim().to_lowercase();
            let chosen = choose(results, &column, &value.trim().to_lowercase())?;
            choices.push((column, chosen));
        }
        let columns = group(choices, |(column, _)| column.clone());
        let mut keeps = (0..).map(|cell| columns.iter().all(|c| c.iter().any(|(_, c)| c[cell])));
        results.summaries.retain(|_| keeps.next() == Some(true));
        if results.summaries.is_empty() {
            return Err(Failure::usage("no cell fits every --only at once"));
        }
        Ok(())
    }
}

/// Whether `name` is the cell's handshake or its label.
pub(crate) fn is_called(summary: &Summary, name: &str) -> bool {
    let names = [&summary.cell.handshake, &summary.label];
    names.iter().any(|own| canonical(own) == canonical(name))
}

/// Wrong usage: `name` is none of `known`.
pub(crate) fn unknown<'a>(
    option: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Failure {
    let distinct = group(known, |known| *known).into_iter().map(|same| same[0]);
    Failure::usage(format!("{option}: the results have no {name}"))
        .help(format!("the nearest are {}", nearest(name, distinct)))
}

fn relabel(results: &mut Results, name: &str, label: &str) -> Result<(), Failure> {
    let mut found = false;
    for summary in &mut results.summaries {
        if canonical(&summary.cell.handshake) == canonical(name) {
            (summary.label, found) = (label.into(), true);
        }
    }
    for source in &mut results.sources {
        if source.name == name.trim_end_matches('/') {
            (source.name, found) = (label.into(), true);
        }
    }
    if found {
        return Ok(());
    }
    let handshakes = results.summaries.iter().map(|s| &*s.cell.handshake);
    let sources = results.sources.iter().map(|source| &*source.name);
    Err(unknown("--label", name, handshakes.chain(sources)))
}

/// For each cell, whether its `column` fits `wanted`. Some cell must.
fn choose(results: &Results, column: &str, wanted: &str) -> Result<Vec<bool>, Failure> {
    let columns = || CELL_COLUMNS.iter().chain(SETTINGS).copied();
    if !columns().any(|known| known == column) {
        return Err(unknown("--only", column, columns()));
    }
    let values: Vec<String> = results
        .summaries
        .iter()
        .map(|s| s.cell.field(column))
        .collect();
    let fits = |(summary, value): (&Summary, &String)| {
        (column == "handshake" && is_called(summary, wanted))
            || fits_pattern(value, wanted)
            || wanted.parse().is_ok_and(|x: f64| value.parse() == Ok(x))
    };
    let mut chosen: Vec<bool> = results.summaries.iter().zip(&values).map(fits).collect();
    if !chosen.contains(&true) && column == "handshake" {
        // A whole protocol goes before a part of a name: tls is not kemtls.
        let is_protocol = values.iter().any(|v| v.starts_with(&format!("{wanted}/")));
        let pattern = format!("{}{wanted}*", if is_protocol { "" } else { "*" });
        chosen = values.iter().map(|v| fits_pattern(v, &pattern)).collect();
    }
    if !chosen.contains(&true) {
        return Err(unknown("--only", wanted, values.iter().map(String::as_str)));
    }
    Ok(chosen)
}

/// In `pattern`, a `*` stands for any text.
pub fn fits_pattern(text: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    for piece in pieces {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}
