use super::*;

fn gate(after: &[Sample]) -> Result<String, String> {
    let lab = Lab::new();
    let before = lab.results("before", &around(&continental("a"), 100.0));
    lab.run(&[
        "compare",
        &before,
        &lab.results("after", after),
        "--fail-above",
        "5",
    ])
}

#[test]
fn ratios_are_against_the_first_source_and_have_intervals() {
    let lab = Lab::new();
    let ours = lab.results(
        "ours",
        &around(&continental("optls/ctidh-p2048+reuse"), 735.0),
    );
    let printed = lab.run(&["compare", "paper", &ours]).unwrap();
    assert_has(&printed, "25 of the 26 cells of paper have no counterpart");
    let [row] = &lab.rows("ratios.csv")[..] else {
        panic!("one cell has a counterpart");
    };
    let ratio = |end| {
        row[&format!("server_finished_ratio{end}")]
            .parse::<f64>()
            .unwrap()
    };
    assert_eq!((&*row["baseline_source"], ratio("")), ("paper", 0.1));
    assert!((0.0998..0.1).contains(&ratio("_low")) && (0.10001..0.1002).contains(&ratio("_high")));
    assert_eq!(lab.rows("summary.csv").len(), 26 + 1);
}

#[test]
fn the_papers_times_alone_are_called_means() {
    let lab = Lab::new();
    let options = ["report", "paper", "--baseline", "kemtls/kyber512"];
    let printed = lab.run(&options).unwrap();
    assert_has(&printed, "Means in ms");
    let page = lab.output("report.html");
    assert_has(&page, "Means. Lower left is better.");
    assert_has(&page, "ratio of means");
    for text in [printed, page] {
        let text = text.to_lowercase().replace("not medians but means", "");
        let is_untrue =
            |line: &&str| line.contains("median") || line.contains("with 95% intervals");
        assert_eq!(text.lines().find(is_untrue), None);
    }
}

#[test]
fn a_baseline_handshake_is_taken_on_each_link() {
    let lab = Lab::new();
    let at = |handshake, rtt, time| around(&Cell::new(handshake, rtt, 10.0, 0.0), time);
    let samples = [
        at("a", 9.0, 50.0),
        at("b", 9.0, 75.0),
        at("a", 90.0, 200.0),
        at("b", 90.0, 100.0),
    ];
    lab.run(&[
        "report",
        &lab.results("in", &samples.concat()),
        "--baseline",
        "A",
    ])
    .unwrap();
    assert_eq!(
        lab.column("ratios.csv", "server_finished_ratio"),
        ["1.5", "0.5"]
    );
}

#[test]
fn the_gate_passes_what_is_faster_or_within_the_limit() {
    for median in [50.0, 100.0, 104.5] {
        gate(&around(&continental("a"), median)).unwrap();
    }
}

#[test]
fn the_gate_stops_slowness_failures_and_an_empty_comparison() {
    let cell = continental("a");
    assert_has(&gate(&around(&cell, 106.0)).unwrap_err(), "6.0% slower");
    let mut failing = around(&cell, 100.0);
    failing[..7]
        .iter_mut()
        .for_each(|sample| sample.status = "decrypt_error".into());
    assert_has(&gate(&failing).unwrap_err(), "33% failed");
    assert_has(
        &gate(&around(&continental("b"), 100.0)).unwrap_err(),
        "nothing to judge",
    );
}

#[test]
fn unlike_machines_emulators_and_chains_are_named() {
    let lab = Lab::new();
    let run = |backend, model, emulator| {
        format!(
            r#"{{"csidh_backend": "{backend}", "cpu": "EPYC", "cpu_family": "25", "cpu_model": "{model}", "emulator": "{emulator}"}}"#
        )
    };
    let cell = continental("a");
    let before = lab.results("before", &around(&cell, 100.0));
    lab.file("before/run.json", run("ifma", 17, "netem"));
    assert!(
        !lab.run(&["compare", &before, &before])
            .unwrap()
            .contains("differ")
    );

    let after = lab.results("after", &around(&cell.with("root", "mldsa44"), 100.0));
    lab.file("after/run.json", run("avx2", 1, "delay-line"));
    let printed = lab.run(&["compare", &before, &after]).unwrap();
    for warning in [
        "back ends differ: ifma in",
        "families and models differ: 25/17 in",
        "emulators differ: netem in",
        "chains differ: root mldsa44 in",
    ] {
        assert_has(&printed, warning);
        assert_has(&lab.output("report.html"), warning);
    }
}

#[test]
fn compared_rows_are_neighbours_and_a_protocol_keeps_its_colour() {
    let lab = Lab::new();
    let at = |rtt| {
        ["kemtls/x", "optls/x"]
            .map(|name| around(&Cell::new(name, rtt, 10.0, 0.0), 60.0))
            .concat()
    };
    let (one, two) = (lab.results("1", &at(30.9)), lab.results("2", &at(31.0)));
    // How many shapes have KEMTLS's blue: a swatch in the legend, and each bar.
    let blue = || {
        lab.output("latency.svg")
            .matches("fill=\"#0072b2\"")
            .count()
    };
    lab.run(&["report", &one]).unwrap();
    let alone = blue();
    let labels = [format!("--label={one}=1"), format!("--label={two}=2")];
    lab.run(&["compare", &one, &two, &labels[0], &labels[1]])
        .unwrap();
    assert_eq!(
        lab.column("latency.csv", "label"),
        ["kemtls/x [1]", "kemtls/x [2]", "optls/x [1]", "optls/x [2]"]
    );
    assert_eq!(blue() - 1, 2 * (alone - 1));
}

#[test]
fn the_papers_figures_are_called_means_wherever_they_stand() {
    let lab = Lab::new();
    let ours = lab.results("ours", &around(&continental("kemtls/kyber512"), 93.0));
    assert_has(&lab.run(&["report", &ours]).unwrap(), "means under load");
    lab.run(&[
        "compare",
        "paper",
        &ours,
        "--only",
        "kemtls/kyber512",
        "--bare",
    ])
    .unwrap();
    for file in [
        "latency.caption.txt",
        "plots/ratios.caption.txt",
        "tables/ratios.md",
        "tables/table6.tex",
    ] {
        assert_has(&lab.output(file), "means under load");
    }
    assert_eq!(
        lab.column("summary.csv", "statistic"),
        ["mean under load", "mean under load", "median"]
    );
}

#[test]
fn a_ratios_interval_is_the_quotient_of_two_wider_ones() {
    let counted = |name, first: u8| timed(&continental(name), (first..first + 9).map(f64::from));
    let (lab, _) = report(
        &[counted("a", 10), counted("b", 20)].concat(),
        &["--baseline", "a"],
    );
    // Of nine samples, the second and the eighth hold the median 96.1% of the time.
    assert_eq!(
        lab.column("summary.csv", "server_finished_low_ms"),
        ["11", "21"]
    );
    let row = &lab.rows("ratios.csv")[0];
    assert_eq!(
        [
            &row["server_finished_ratio_low"],
            &row["server_finished_ratio_high"]
        ],
        ["1.111111", "2.8"]
    );
}

#[test]
fn without_an_interval_the_gate_judges_by_the_medians() {
    let cell = continental("a");
    let noisy = [90.0, 95.0, 110.0, 110.0, 130.0, 140.0, 150.0];
    gate(&timed(&cell, noisy)).unwrap();
    assert_has(
        &gate(&timed(&cell, noisy[..6].to_vec())).unwrap_err(),
        "10.0% slower",
    );
    gate(&timed(&cell, [104.0])).unwrap();
}

#[test]
fn a_baseline_that_meets_nothing_is_refused() {
    let elsewhere = Cell::new("b", 90.0, 10.0, 0.0);
    let samples = [around(&continental("a"), 60.0), around(&elsewhere, 200.0)].concat();
    assert_has(
        &refusal(&samples, &["--baseline", "a"]),
        "nothing else ran under the conditions of a",
    );
}
