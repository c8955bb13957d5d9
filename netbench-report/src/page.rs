//! `report.html`: one page that needs no network, and the files of its plots and tables.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use optls_cli_support::Failure;

use crate::chart::{Chart, Width};
use crate::files::cannot;
use crate::folder::PAGE_FILE;
use crate::picture::font_faces;
use crate::text::xml;
use crate::{Table, read_limited, write_atomically};

/// Forbids the page to run or fetch anything.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; font-src data:";

/// Opens a line of links to files.
const FILES: &str = "<p class=\"files\">";
const LIMIT_MIB: u64 = 256;

/// A report, built from the top down. All text is shown as text.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
enum Block {
    Heading(String),
    Paragraph(String),
    Warning(String),
    Chart(String, Chart),
    Table(String, Table),
    /// A file's name and content.
    Data(String, String),
}

impl Page {
    /// An empty page.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            blocks: Vec::new(),
        }
    }

    /// Starts a section, which the top of the page links to.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    /// Adds a paragraph that stands out.
    pub fn warning(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Warning(text.into()));
    }

    /// Adds a chart, whose files are named by `stem`, such as `plots/cdf`.
    pub fn chart(&mut self, stem: impl Into<String>, chart: Chart) {
        self.blocks.push(Block::Chart(stem.into(), chart));
    }

    /// Adds a table, whose files are named by `stem`, such as `tables/latency`.
    pub fn table(&mut self, stem: impl Into<String>, table: Table) {
        self.blocks.push(Block::Table(stem.into(), table));
    }

    /// Adds a link to a file of text, which is written with the page.
    pub(crate) fn data(&mut self, name: &str, content: String) {
        self.blocks.push(Block::Data(name.into(), content));
    }

    /// Writes `report.html` in `folder`, and every chart and table in all its formats.
    ///
    /// If that replaces a page of the same title, the files that only the old page had are removed,
    /// unless they have changed since it was written.
    pub fn write(&self, folder: &Path, width: Width) -> Result<(), Failure> {
        let head = self.head();
        let earlier = own_files(folder, &head).unwrap_or_default();
        let (mut contents, mut body) = (String::new(), String::new());
        for (index, block) in self.blocks.iter().enumerate() {
            body += &match block {
                Block::Heading(text) => {
                    contents += &format!("<a href=\"#s{index}\">{}</a>", xml(text));
                    format!("<h2 id=\"s{index}\">{}</h2>\n", xml(text))
                }
                Block::Paragraph(text) => format!("<p>{}</p>\n", xml(text)),
                Block::Warning(text) => format!("<p class=\"warning\">{}</p>\n", xml(text)),
                Block::Chart(stem, chart) => {
                    let picture = chart.picture(width)?;
                    chart.write_picture(&folder.join(stem), &picture)?;
                    let files = links(stem, &["png", "svg", "pdf", "csv"]);
                    format!("<figure>{}{files}</figure>\n", picture.inline_svg())
                }
                Block::Table(stem, table) => {
                    table.write(&folder.join(stem))?;
                    table.html() + &links(stem, &["md", "tex"])
                }
                Block::Data(name, content) => {
                    write_atomically(&folder.join(name), content)?;
                    format!("{FILES}{}</p>\n", link(name, name))
                }
            };
        }
        let (title, fonts, style) = (xml(&self.title), font_faces(), include_str!("page.css"));
        let html = format!(
            "{head}<style>\n{fonts}{style}</style>\n</head>\n<body>\n\
             <h1>{title}</h1>\n<nav>{contents}</nav>\n{body}</body>\n</html>\n"
        );
        // The old page goes last, so that a write that fails leaves the list of its files.
        let current = linked_files(&html, folder);
        for stale in earlier.difference(&current) {
            fs::remove_file(stale).map_err(cannot("remove", stale))?;
        }
        write_atomically(&folder.join(PAGE_FILE), html)
    }

    /// How the page begins, which tells it from anybody else's and from one of another kind.
    fn head(&self) -> String {
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{}</title>\n",
            xml(&self.title)
        )
    }
}

fn link(file: &str, text: &str) -> String {
    format!("<a href=\"{}\">{}</a>", xml(file), xml(text))
}

fn links(stem: &str, extensions: &[&str]) -> String {
    let link = |extension: &&str| link(&format!("{stem}.{extension}"), extension);
    let links: String = extensions.iter().map(link).collect();
    format!("{FILES}{links}</p>\n")
}

/// Text is escaped, so none of it can pass for a link.
fn linked_files(html: &str, folder: &Path) -> BTreeSet<PathBuf> {
    let lines = html.lines().filter_map(|line| line.split_once(FILES));
    let links = lines.flat_map(|(_, links)| links.split("<a href=\"").skip(1));
    let path = |link: &str| Some(folder.join(link.split_once('"')?.0));
    links.filter_map(path).collect()
}

/// The files in `folder` that its page wrote and nobody has changed, if the page begins with `head`.
fn own_files(folder: &Path, head: &str) -> Option<BTreeSet<PathBuf>> {
    let page = folder.join(PAGE_FILE);
    let written = modified(&page)?;
    let html = String::from_utf8(read_limited(&page, LIMIT_MIB).ok()?).ok()?;
    let inside = folder.canonicalize().ok()?;
    let mut files = linked_files(html.strip_prefix(head)?, folder);
    files.retain(|path| {
        let is_inside = path.canonicalize().is_ok_and(|p| p.starts_with(&inside));
        is_inside && modified(path).is_some_and(|time| time <= written)
    });
    Some(files)
}

/// When a plain file was last written.
fn modified(path: &Path) -> Option<SystemTime> {
    let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    metadata.modified().ok()
}
