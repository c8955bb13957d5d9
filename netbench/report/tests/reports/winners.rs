//! The map of who wins where, and the break-evens.

use super::*;

const OPTLS: &str = "optls/x/y";
const KEMTLS: &str = "kemtls/x";

/// OPTLS takes 2 RTT + 100 ms, and KEMTLS 3 RTT and 40 ms more at 1 Mbit/s.
fn sweep(rtts: &[f64], rates: &[f64]) -> Vec<Sample> {
    let mut samples = Vec::new();
    for (&rtt, &rate) in rtts
        .iter()
        .flat_map(|rtt| rates.iter().map(move |rate| (rtt, rate)))
    {
        let cell = |handshake| Cell::new(handshake, rtt, rate, 0.0);
        samples.extend(around(&cell(OPTLS), 2.0 * rtt + 100.0));
        samples.extend(around(&cell(KEMTLS), 3.0 * rtt + 40.0 / rate));
    }
    samples
}

#[test]
fn the_map_has_each_winner_with_its_margin_and_owns_up_to_ties() {
    let (lab, printed) = report(
        &sweep(&[20.0, 90.0, 200.0], &[1.0, 4.0]),
        &["--width", "600"],
    );
    assert_eq!(
        lab.output("winners.csv"),
        "rtt_ms,rate_mbit,loss_pct,winner,runner_up,margin_ms,decided,winner_retransmissions,runner_up_retransmissions\n\
         20,1,0,kemtls/x,optls/x/y,40,true,,\n\
         20,4,0,kemtls/x,optls/x/y,70,true,,\n\
         90,1,0,optls/x/y,kemtls/x,30,true,,\n\
         90,4,0,kemtls/x,optls/x/y,0,false,,\n\
         200,1,0,optls/x/y,kemtls/x,140,true,,\n\
         200,4,0,optls/x/y,kemtls/x,110,true,,\n"
    );
    let lines = printed
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    assert_eq!(
        Vec::from_iter(lines.skip(1).take(3)),
        [
            "rate (Mbit/s) 20 90 200",
            "4 A +70 A/B +0.0 B +110",
            "1 A +40 B +30 B +140"
        ]
    );
    assert!(!printed.contains("Medians in ms"), "{printed}");
    for text in [">A: kemtls/x<", ">B: optls/x/y<", ">undecided<", ">+140<"] {
        assert_has(&lab.output("plots/winners.svg"), text);
    }
}

#[test]
fn the_winner_follows_the_metric() {
    let mut samples = sweep(&[20.0], &[1.0]);
    for sample in &mut samples {
        sample.response_ms = Some(if sample.cell.handshake == OPTLS {
            150.0
        } else {
            160.0
        });
    }
    let (lab, _) = report(&samples, &["--metric", "response"]);
    assert_has(
        &lab.output("winners.csv"),
        "\n20,1,0,optls/x/y,kemtls/x,10,true,,\n",
    );
}

#[test]
fn noise_and_few_samples_decide_nothing() {
    let (a, b) = (continental("a"), continental("b"));
    let noisy =
        |cell, median: f64| timed(cell, (-5..=5).map(|step| median + 40.0 * f64::from(step)));
    for samples in [
        [noisy(&a, 1000.0), noisy(&b, 1030.0)],
        [timed(&a, [10.0]), timed(&b, [90.0])],
        [timed(&a, [10.0; 5]), timed(&b, [90.0; 5])],
        [
            around(&a, 10.0),
            vec![Sample::new(b.clone(), 0, "decrypt_error")],
        ],
    ] {
        let (lab, _) = report(&samples.concat(), &[]);
        let row = &lab.rows("winners.csv")[0];
        assert_eq!(
            [&row["winner"], &row["runner_up"], &row["decided"]],
            ["a", "b", "false"]
        );
    }
}

#[test]
fn break_evens_run_along_every_swept_number_and_stay_within_the_sweep() {
    let (lab, _) = report(
        &sweep(&[20.0, 80.0, 200.0], &[1.0, 4.0]),
        &["--baseline", KEMTLS],
    );
    let table = lab.output("tables/crossovers.md");
    let rows = table
        .lines()
        .filter_map(|line| line.strip_prefix("| optls/x/y | kemtls/x | "));
    let without_interval = |row: &str| {
        let fields = Vec::from_iter(row.split(" | "));
        format!("{}, {}", fields[0], fields[2])
    };
    assert_eq!(
        Vec::from_iter(rows.map(without_interval)),
        [
            "above 60.0, rtt\\_ms 20 to 200",
            "above 90.0, rtt\\_ms 20 to 200",
            "below 2.00, rate\\_mbit 1 to 4",
            "never, rate\\_mbit 1 to 4",
            "always, rate\\_mbit 1 to 4",
        ]
    );
}

#[test]
fn links_that_differ_in_two_ways_have_no_break_even() {
    let (lab, _) = report(
        &[sweep(&[20.0], &[1.0]), sweep(&[200.0], &[4.0])].concat(),
        &[],
    );
    assert!(!lab.path("out/tables/crossovers.md").exists());
}

#[test]
fn a_models_number_is_an_axis_and_a_real_handshake_meets_every_value() {
    let mut samples = Vec::new();
    for root in ["ed25519", "mldsa44"] {
        samples.extend(around(&continental(KEMTLS).with("root", root), 90.0));
        for ms in [5.0, 10.0, 50.0] {
            let cell = continental("optls/model-quick").with("root", root);
            samples.extend(around(&cell.with("quick_derive_ms", ms), 60.0 + ms));
        }
    }
    let (lab, _) = report(
        &samples,
        &["--map", "quick_derive_ms,root", "--baseline", KEMTLS],
    );
    assert_eq!(
        lab.column("winners.csv", "quick_derive_ms"),
        ["5", "5", "10", "10", "50", "50"]
    );
    assert_eq!(
        lab.column("plots/winners.csv", "margin_ms")[..3],
        ["25", "20", "20"]
    );
    assert_has(&lab.output("tables/crossovers.md"), "| below 30.0 | 29");
    assert_eq!(
        lab.column("plots/quick_derive_ms.csv", "server Finished (ms)")[..6],
        ["90", "90", "90", "65", "70", "110"]
    );
    assert_eq!(lab.rows("plots/root.csv").len(), 3 * 4);
}

#[test]
fn each_series_adds_one_break_even_and_a_plot_says_what_it_leaves_out() {
    let sized = |bytes| {
        let mut samples = sweep(&[20.0, 200.0], &[1.0]);
        samples
            .iter_mut()
            .for_each(|sample| sample.cell = sample.cell.clone().with("response_bytes", bytes));
        samples
    };
    let (lab, _) = report(&Vec::from_iter((1..=8).flat_map(sized)), &[]);
    // One along the round trip for each size, and one along the size for each round trip.
    assert_eq!(
        lab.output("tables/crossovers.md")
            .matches("kemtls/x")
            .count(),
        8 + 2
    );
    assert_has(&lab.output("plots/rtt.svg"), "6 of 8 panels are shown");
    assert_has(&lab.output("plots/cdf.svg"), "4 of 16 panels are shown");
}

#[test]
fn a_column_that_follows_an_axis_makes_no_diagonal() {
    let chained = |(root, scts)| {
        let mut samples = sweep(&[20.0, 200.0], &[1.0]);
        for sample in &mut samples {
            let cell = sample.cell.clone().with("root", root);
            sample.cell = cell.with("intermediate", root).with("scts", scts);
        }
        samples
    };
    let chains = [("mldsa44", 2), ("falcon512", 2), ("ed25519", 0)];
    let (_lab, printed) = report(&Vec::from_iter(chains.into_iter().flat_map(chained)), &[]);
    assert_eq!(
        printed.matches("Columns: round-trip time").count(),
        1,
        "{printed}"
    );
    assert_has(
        &printed,
        "intermediate changes along with root, and scts changes along with root",
    );
}

fn outcome(samples: &[Sample]) -> String {
    let row = &report(samples, &[]).0.rows("winners.csv")[0];
    ["winner", "margin_ms", "decided"]
        .map(|column| &*row[column])
        .join(" ")
}

#[test]
fn a_handshake_that_mostly_fails_loses() {
    let mut flaky = timed(&continental("flaky"), [60.0; 30]);
    flaky[3..]
        .iter_mut()
        .for_each(|sample| sample.status = "connection reset".into());
    let steady = timed(&continental("steady"), [90.0; 30]);
    assert_eq!(outcome(&[flaky, steady].concat()), "steady inf true");
}

#[test]
fn a_lead_that_the_emulators_lateness_explains_is_undecided() {
    // 68 ms hold four trips across this link.
    for (lateness_ms, decided) in [(0.05, true), (1.0, true), (1.5, false), (8.0, false)] {
        let mut late = timed(&continental("b"), [68.0; 10]);
        late.iter_mut()
            .for_each(|sample| sample.lateness_ms = Some(lateness_ms));
        let samples = [timed(&continental("a"), [63.0; 10]), late].concat();
        assert_eq!(outcome(&samples), format!("a 5 {decided}"), "{lateness_ms}");

        let (lab, _) = report(&samples, &[]);
        lab.run(&["report", &lab.file("copy.csv", lab.output("summary.csv"))])
            .unwrap();
        assert_eq!(lab.column("winners.csv", "decided"), [decided.to_string()]);
    }
}

#[test]
fn lateness_of_the_winner_or_of_one_sample_changes_nothing() {
    let mut samples = [("a", 63.0), ("b", 68.0)]
        .map(|(name, ms)| timed(&continental(name), [ms; 10]))
        .concat();
    samples[..11]
        .iter_mut()
        .for_each(|sample| sample.lateness_ms = Some(8.0));
    assert_eq!(outcome(&samples), "a 5 true");
}

#[test]
fn resends_stand_beside_the_winner() {
    let mut samples = sweep(&[20.0, 200.0], &[1.0, 4.0]);
    for sample in &mut samples {
        let is_resent = sample.cell == Cell::new(KEMTLS, 200.0, 1.0, 0.0);
        sample.retransmissions = Some(if is_resent { 4 } else { 0 });
    }
    let (lab, printed) = report(&samples, &[]);
    assert_has(&printed, "B +140 (resent 0:4)");
    assert_has(
        &lab.output("winners.csv"),
        "optls/x/y,kemtls/x,140,true,0,4\n",
    );
    assert_eq!(
        lab.output("plots/winners.svg")
            .matches(">resent 0:4<")
            .count(),
        1
    );
}
