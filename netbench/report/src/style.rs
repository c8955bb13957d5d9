//! The options of a report: as flags, as a plan's table `[report]`, and as they are saved.

use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use netbench_samples::Metric;
use netbench_samples::cell::is_cell_column;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::chart::{Frame, Width};
use crate::figures::columns;
use crate::picture::Height;

const LABEL_CHARS: usize = 200;

/// The options of a report, which `report`, `compare`, `run` and `load` share.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Style {
    /// Also compare cells that differ in these settings, such as chain or transport [default: chain if
    /// no two handshakes ran under the same conditions, else none]
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "list")]
    pub(crate) versus: Vec<String>,

    /// Give ratios and break-evens against this handshake, rival or source
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<String>,

    /// The moment that the plots show, and at which winners are judged [default: server-finished]
    #[arg(long, value_parser = metric_parser(), ignore_case = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) metric: Option<Metric>,

    /// Plot and judge this percentile, such as 95, in place of the median
    #[arg(long, value_name = "P", value_parser = parse_percentile)]
    #[serde(
        skip_serializing_if = "Option::is_none",
        deserialize_with = "percentile"
    )]
    pub(crate) percentile: Option<f64>,

    /// The swept columns across and up the map of winners [default: the two with the most values]
    #[arg(long, value_name = "X,Y", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "list")]
    pub(crate) map: Vec<String>,

    /// The handshakes that come first, each a name, a label or a pattern [default: the plan's order]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "list")]
    pub(crate) order: Vec<String>,

    /// The columns of tables/latency and tables/table6, such as auth_bytes,response,interval
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = columns::parse,
        long_help = columns::help())]
    #[serde(
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "column_list"
    )]
    pub(crate) columns: Vec<String>,

    /// The width of the plots: pixels, or a length such as 85mm, 3.3in or 240pt
    #[arg(long, value_parser = AsTyped::<Width>::parse)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) width: Option<AsTyped<Width>>,

    /// Their height, in the same units [default: what each needs]
    #[arg(long, value_parser = AsTyped::<Height>::parse)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) height: Option<AsTyped<Height>>,

    /// Leave titles and notes out of the plots, and write them in a caption file beside each
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true",
        hide_possible_values = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) bare: Option<bool>,

    /// Draw time on a logarithmic scale
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true",
        hide_possible_values = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) log: Option<bool>,

    /// Show a handshake, a rival or a source under another name. Repeatable
    #[arg(long, value_name = "NAME=LABEL", value_parser = parse_label)]
    #[serde(
        skip_serializing_if = "Vec::is_empty",
        serialize_with = "label_table",
        deserialize_with = "labels"
    )]
    pub(crate) label: Vec<(String, String)>,
}

impl Style {
    /// These options, and those of `base` that these leave unset.
    #[must_use]
    pub fn over(self, mut base: Self) -> Self {
        let or = |own: Vec<String>, base| if own.is_empty() { base } else { own };
        base.label
            .retain(|(name, _)| self.label.iter().all(|(own, _)| own != name));
        Self {
            versus: or(self.versus, base.versus),
            baseline: self.baseline.or(base.baseline),
            metric: self.metric.or(base.metric),
            percentile: self.percentile.or(base.percentile),
            map: or(self.map, base.map),
            order: or(self.order, base.order),
            columns: or(self.columns, base.columns),
            width: self.width.or(base.width),
            height: self.height.or(base.height),
            bare: self.bare.or(base.bare),
            log: self.log.or(base.log),
            label: [base.label, self.label].concat(),
        }
    }

    /// The value of `--percentile`.
    pub fn percentile(&self) -> Option<f64> {
        self.percentile
    }

    pub(crate) fn is_bare(&self) -> bool {
        self.bare == Some(true)
    }

    pub(crate) fn is_log(&self) -> bool {
        self.log == Some(true)
    }

    pub(crate) fn frame(&self) -> Frame {
        Frame {
            width: self
                .width
                .as_ref()
                .map(|width| width.value)
                .unwrap_or_default(),
            height: self.height.as_ref().map(|height| height.value),
            bare: self.is_bare(),
        }
    }
}

/// A value that is saved as it was typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    into = "String",
    try_from = "Value",
    bound = "T: Clone + FromStr<Err = &'static str>"
)]
pub(crate) struct AsTyped<T> {
    text: String,
    value: T,
}

impl<T: FromStr<Err = &'static str>> AsTyped<T> {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let (value, text) = (text.parse()?, text.into());
        Ok(Self { text, value })
    }
}

impl<T: FromStr<Err = &'static str>> TryFrom<Value> for AsTyped<T> {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        Self::parse(&crate::text::plain(&value))
    }
}

impl<T> From<AsTyped<T>> for String {
    fn from(typed: AsTyped<T>) -> Self {
        typed.text
    }
}

/// A list, or one text with commas as on the command line.
fn list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => Ok(text.split(',').map(|item| item.trim().into()).collect()),
        items => Vec::deserialize(items).map_err(Error::custom),
    }
}

fn column_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let parse = |name: &String| {
        columns::parse(name)
            .map_err(|help| Error::custom(format!("no column is named {name}; {help}")))
    };
    list(deserializer)?.iter().map(parse).collect()
}

fn parse_percentile(text: &str) -> Result<f64, &'static str> {
    let percent = text
        .trim()
        .trim_start_matches(['p', 'P'])
        .trim_end_matches('%')
        .parse()
        .ok();
    let percent = percent.filter(|percent| (1.0..100.0).contains(percent));
    percent.ok_or("give a percentile from 1 to under 100, such as 95 or 99.9")
}

fn percentile<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let text = crate::text::plain(&Value::deserialize(deserializer)?);
    parse_percentile(&text).map(Some).map_err(Error::custom)
}

/// A name may hold `COLUMN=VALUE`, and a label anything. So they part at the first `=` that
/// follows no column, or else at the last.
fn parse_label(text: &str) -> Result<(String, String), String> {
    let mut signs = text.match_indices('=').map(|(at, _)| at);
    let follows_column = |&at: &usize| {
        let word = text[..at].rsplit(',').next().unwrap_or_default();
        is_cell_column(&word.trim().to_lowercase())
    };
    let at = signs
        .clone()
        .find(|at| !follows_column(at))
        .or(signs.next_back());
    let (name, label) = at.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
    checked_label(name, label)
}

fn checked_label(name: &str, label: &str) -> Result<(String, String), String> {
    match label.trim().chars().count() {
        0 => Err("give a name its label, as in kemtls/kyber512=KEMTLS".into()),
        1..=LABEL_CHARS => Ok((name.trim().into(), label.trim().into())),
        _ => Err(format!("a label has at most {LABEL_CHARS} characters")),
    }
}

fn label_table<S: Serializer>(
    labels: &[(String, String)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    // Of two labels for one name, the later holds.
    std::collections::BTreeMap::from_iter(labels.iter().cloned()).serialize(serializer)
}

/// A table, or the list of pairs that older result folders have.
fn labels<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, String)>, D::Error> {
    let pairs: Vec<(String, Value)> = match Value::deserialize(deserializer)? {
        Value::Object(table) => table.into_iter().collect(),
        pairs => Vec::deserialize(pairs)
            .map_err(|_| Error::custom("label is a table of \"NAME\" = \"LABEL\""))?,
    };
    let check =
        |(name, label): &(String, Value)| checked_label(name, label.as_str().unwrap_or_default());
    pairs
        .iter()
        .map(check)
        .collect::<Result<_, _>>()
        .map_err(Error::custom)
}

fn metric_name(metric: Metric) -> &'static str {
    ["server-finished", "client-finished", "response"][metric as usize]
}

fn metric_parser() -> impl TypedValueParser<Value = Metric> {
    let value = |metric: Metric| {
        PossibleValue::new(metric_name(metric)).help(format!("When {}", metric.moment()))
    };
    PossibleValuesParser::new(Metric::ALL.map(value)).map(|name| {
        let is_named = |&metric: &Metric| name.eq_ignore_ascii_case(metric_name(metric));
        Metric::ALL.into_iter().find(is_named).unwrap_or_default()
    })
}
