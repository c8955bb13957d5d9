use netbench_report::chart::{Axis, Bars, Chart};
use netbench_report::{Page, Table};

use super::*;

/// Writes a page that has a chart and a table under each of `stems`.
fn write_page(lab: &Lab, title: &str, stems: &[&str]) {
    let mut page = Page::new(title);
    for &stem in stems {
        let bars = Bars::new(Axis::new("ms"), "time", Vec::new());
        page.chart(stem, Chart::bars(stem, bars));
        page.table(stem, Table::new([stem]));
    }
    page.write(&lab.path("out"), "150".parse().unwrap())
        .unwrap();
}

#[test]
fn a_stem_keeps_its_dots() {
    let lab = Lab::new();
    write_page(&lab, "Loss", &["loss-0.1", "loss-0.5"]);
    for stem in ["loss-0.1", "loss-0.5"] {
        assert_has(&lab.output(&format!("{stem}.svg")), stem);
        assert_has(&lab.output(&format!("{stem}.md")), stem);
    }
}
