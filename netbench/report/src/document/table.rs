//! A table of text, for a terminal, Markdown, LaTeX or HTML.

use std::fmt;
use std::path::Path;

use netbench_samples::{suffixed, write_atomically};
use optls_support::{Failure, align_columns, printable};

use crate::text::{self, FAILED, NO_VALUE};

/// Sets box 0, no wider than the line, and ends the table's group.
const FIT_TO_LINE: &str = r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
\noindent\usebox0}%
";

/// Rows under headings. A column of figures is aligned right. `Display` suits a terminal.
#[derive(Clone, Debug)]
pub struct Table {
    headings: Vec<String>,
    /// For each column, a title that it shares with its neighbours, or none.
    spans: Vec<String>,
    rows: Vec<Row>,
    notes: Vec<String>,
}

#[derive(Clone, Debug)]
enum Row {
    Cells(Vec<String>),
    Section(String),
}

impl Table {
    /// An empty table. On a terminal, a line feed breaks a heading in two.
    pub fn new(headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let headings: Vec<String> = headings.into_iter().map(Into::into).collect();
        Self {
            spans: vec![String::new(); headings.len()],
            headings,
            rows: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// An empty table whose columns each have a title over their heading. Neighbours that have the
    /// same title share it. In LaTeX it is set small, for one column of a paper.
    pub(crate) fn spanned(columns: impl IntoIterator<Item = (String, String)>) -> Self {
        let (spans, headings): (_, Vec<_>) = columns.into_iter().unzip();
        Self {
            spans,
            ..Self::new(headings)
        }
    }

    /// Adds a row, with a cell for each heading.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<String>>) {
        let mut cells: Vec<String> = cells.into_iter().map(Into::into).collect();
        cells.resize(self.headings.len(), String::new());
        self.rows.push(Row::Cells(cells));
    }

    /// Adds a title for the rows that follow, unless it is empty.
    pub fn section(&mut self, title: impl Into<String>) {
        let title = title.into();
        self.rows
            .extend((!title.is_empty()).then_some(Row::Section(title)));
    }

    /// Adds a line under the table.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Whether the table has no rows.
    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether there is a column beside the rows' names.
    pub(crate) fn has_figures(&self) -> bool {
        self.headings.len() > 1
    }

    pub(crate) fn has_heading(&self, word: &str) -> bool {
        self.headings.iter().any(|heading| heading.contains(word))
    }

    /// Drops the columns that have no value in any row.
    #[must_use]
    pub fn without_empty_columns(mut self) -> Self {
        for index in (1..self.headings.len()).rev() {
            if self.values(index).next().is_none() {
                self.headings.remove(index);
                self.spans.remove(index);
                for row in &mut self.rows {
                    if let Row::Cells(cells) = row {
                        cells.remove(index);
                    }
                }
            }
        }
        self
    }

    /// Writes `STEM.md`, and `STEM.tex` for the booktabs package.
    pub(crate) fn write(&self, stem: &Path) -> Result<(), Failure> {
        write_atomically(&suffixed(stem, ".md"), self.markdown())?;
        write_atomically(&suffixed(stem, ".tex"), self.latex())
    }

    fn values(&self, column: usize) -> impl Iterator<Item = &String> {
        let cells = self.rows.iter().filter_map(move |row| match row {
            Row::Cells(cells) => Some(&cells[column]),
            Row::Section(_) => None,
        });
        cells.filter(|cell| !cell.is_empty() && *cell != NO_VALUE)
    }

    /// For each column, `right` if it holds figures and `left` if not.
    fn alignments<T: Copy>(&self, left: T, right: T) -> Vec<T> {
        let is_figure = |cell: &String| cell.starts_with(char::is_numeric) || cell == FAILED;
        let holds_figures = |column| column > 0 && self.values(column).all(is_figure);
        let align = |column| if holds_figures(column) { right } else { left };
        (0..self.headings.len()).map(align).collect()
    }

    fn flat_headings(&self) -> Vec<String> {
        let flat = |(span, heading): (&String, &String)| match span.is_empty() {
            true => heading.replace('\n', " "),
            false => format!("{span}: {heading}").replace('\n', " "),
        };
        self.spans.iter().zip(&self.headings).map(flat).collect()
    }

    fn markdown(&self) -> String {
        let line = |cells: &[String]| {
            let cells: Vec<_> = cells.iter().map(|cell| text::markdown(cell)).collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let mut out = line(&self.flat_headings());
        out += &format!("|{}|\n", self.alignments("---", "--:").join("|"));
        for row in &self.rows {
            out += &match row {
                Row::Cells(cells) => line(cells),
                Row::Section(title) => {
                    let rest = " |".repeat(self.headings.len() - 1);
                    format!("| **{}** |{rest}\n", text::markdown(title))
                }
            };
        }
        for note in &self.notes {
            out += &format!("\n{}\n", text::markdown(note));
        }
        out
    }

    /// The row of titles over the headings, with a rule under each.
    fn latex_spans(&self) -> String {
        let (mut cells, mut rules, mut first) = (Vec::new(), String::new(), 1);
        for span in self.spans.chunk_by(|a, b| a == b) {
            let (count, title) = (span.len(), stacked(&span[0], "c"));
            cells.push(format!("\\multicolumn{{{count}}}{{c}}{{{title}}}"));
            if !span[0].is_empty() {
                rules += &format!("\\cmidrule(lr){{{first}-{}}}", first + count - 1);
            }
            first += count;
        }
        format!("{} \\\\\n{rules}\n", cells.join(" & "))
    }

    fn latex(&self) -> String {
        let alignments = self.alignments("l", "r");
        let headings = self
            .headings
            .iter()
            .zip(&alignments)
            .map(|(heading, align)| stacked(heading, align));
        let mut out = String::from(
            "% Needs \\usepackage{booktabs}. With graphicx, it shrinks if it is wider than the line.\n",
        );
        for note in &self.notes {
            out += &format!("% {}\n", text::latex(note));
        }
        let is_spanned = self.spans.iter().any(|span| !span.is_empty());
        out += if is_spanned {
            "{\\footnotesize\\setlength{\\tabcolsep}{2.5pt}"
        } else {
            "{"
        };
        out += &format!(
            "\\sbox0{{%\n\\begin{{tabular}}{{{}}}\n\\toprule\n",
            alignments.concat()
        );
        if is_spanned {
            out += &self.latex_spans();
        }
        out += &format!("{} \\\\\n", Vec::from_iter(headings).join(" & "));
        for (index, row) in self.rows.iter().enumerate() {
            if index == 0 || matches!(row, Row::Section(_)) {
                out += "\\midrule\n";
            }
            let cells: Vec<_> = match row {
                Row::Cells(cells) => cells.iter().map(|cell| text::latex(cell)).collect(),
                Row::Section(title) => {
                    let (span, title) = (alignments.len(), text::latex(title));
                    vec![format!("\\multicolumn{{{span}}}{{l}}{{\\emph{{{title}}}}}")]
                }
            };
            out += &format!("{} \\\\\n", cells.join(" & "));
        }
        out + "\\bottomrule\n\\end{tabular}}%\n" + FIT_TO_LINE
    }

    pub(crate) fn html(&self) -> String {
        let classes = self.alignments("", " class=\"figure\"");
        let line = |tag: &str, cells: &[String]| {
            let cell =
                |(cell, class): (&String, _)| format!("<{tag}{class}>{}</{tag}>", text::xml(cell));
            let cells: String = cells.iter().zip(&classes).map(cell).collect();
            format!("<tr>{cells}</tr>\n")
        };
        let headings = line("th", &self.flat_headings());
        let mut out = format!("<div class=\"table\"><table>\n<thead>{headings}</thead><tbody>\n");
        for row in &self.rows {
            out += &match row {
                Row::Cells(cells) => line("td", cells),
                Row::Section(title) => {
                    let (span, title) = (classes.len(), text::xml(title));
                    format!("<tr><th colspan=\"{span}\">{title}</th></tr>\n")
                }
            };
        }
        out += "</tbody></table></div>\n";
        for note in &self.notes {
            out += &format!("<p class=\"note\">{}</p>\n", text::xml(note));
        }
        out
    }
}

/// The lines of a heading, one over another.
fn stacked(heading: &str, align: &str) -> String {
    let lines: Vec<_> = heading.lines().map(text::latex).collect();
    format!("\\shortstack[{align}]{{{}}}", lines.join("\\\\"))
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let height = self
            .headings
            .iter()
            .map(|heading| heading.lines().count())
            .max()
            .unwrap_or(0);
        let heading_line = |from_bottom| {
            let parts = self
                .headings
                .iter()
                .map(|heading| heading.lines().nth_back(from_bottom));
            parts.map(Option::unwrap_or_default).collect()
        };
        let mut rows: Vec<Vec<&str>> = (0..height).rev().map(heading_line).collect();
        for row in &self.rows {
            if let Row::Cells(cells) = row {
                rows.push(cells.iter().map(String::as_str).collect());
            }
        }
        let mut lines = align_columns(&rows, &self.alignments(false, true)).into_iter();
        lines
            .by_ref()
            .take(height)
            .try_for_each(|line| writeln!(f, "{line}"))?;
        for row in &self.rows {
            match row {
                Row::Cells(_) => writeln!(f, "{}", lines.next().unwrap_or_default())?,
                Row::Section(title) => writeln!(f, "\n{}", printable(title))?,
            }
        }
        if !self.notes.is_empty() {
            writeln!(f)?;
        }
        let mut notes = self.notes.iter();
        notes.try_for_each(|note| writeln!(f, "{}", printable(note)))
    }
}
