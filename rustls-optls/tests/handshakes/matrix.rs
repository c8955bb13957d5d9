//! Every protocol with every family of algorithms, option and issuer.

use optls_testing::support::{algorithm, with_every_option, Pair, Setup};
use rustls_optls::algorithms::{self, Kind};
use rustls_optls::{Handshake, Protocol};

/// Runs `setup` as its name says, and checks that both sides saw exactly that.
fn check(setup: &Setup) -> Pair {
    let asked = setup.handshake;
    let (client, server) = setup.acquainted();
    client.pregenerate(1).unwrap();
    server.pregenerate(asked.key_exchange(), 1).unwrap();
    let server_has_share = asked.is_split() && asked.is_mutual() && !asked.is_resumed();
    if server_has_share {
        server.pregenerate(asked.authentication(), 1).unwrap();
    }
    let pair = Pair::new(&client, &server).complete();

    assert_eq!(pair.client.negotiated_handshake(), Some(asked));
    // +cached is not on the wire, and a server has no ephemeral key in a KEM.
    let mut seen_by_server = asked.to_string().replace("+cached", "");
    if asked.key_exchange().kind() == Kind::Kem && !server_has_share {
        seen_by_server = seen_by_server.replace("+pregen", "").replace("+reuse", "");
    }
    assert_eq!(pair.served(), seen_by_server);
    assert_eq!(
        pair.client.peer_certificates().unwrap(),
        setup.chain.certificates
    );
    assert_eq!(pair.server.peer_certificates().is_some(), asked.is_mutual());

    let (ours, theirs) = (pair.client.trace(), pair.server.trace());
    assert_eq!(ours.bytes_sent, theirs.bytes_received, "{asked}");
    assert_eq!(ours.bytes_received, theirs.bytes_sent, "{asked}");
    assert_eq!(ours.kex_bytes, theirs.kex_bytes, "{asked}");
    assert_eq!(ours.auth_bytes, theirs.auth_bytes, "{asked}");
    pair
}

#[test]
fn every_protocol_completes_with_every_family_and_option() {
    // Each with the number of sets of options that apply to it.
    let table = [
        ("tls/x25519/ed25519", 16),
        ("tls/x25519mlkem768/ecdsa-p256", 16),
        ("tls/kyber512/falcon512", 16),
        ("tls/kyber768/dilithium2", 16),
        ("tls/mlkem768/mldsa44", 16),
        ("tls/ctidh-512/ed25519", 16),
        ("optls/x25519", 22),
        ("optls/ctidh-512", 22),
        ("optls/mlkem768/x25519", 22),
        ("optls/x25519/ctidh-512", 22),
        ("kemtls/kyber512", 16),
        ("kemtls/mlkem768", 16),
        ("kemtls/x25519mlkem768/mlkem512", 16),
        ("kemtls/ctidh-512/kyber512", 16),
        ("pdk/kyber512", 5),
        ("pdk/mlkem1024", 5),
        ("pdk/x25519/mlkem768", 5),
        ("pdk/x25519", 5),
        ("pdk/ctidh-512", 5),
        ("pdk/mlkem768/ctidh-512", 5),
    ];
    for (base, expected) in table {
        let mut setup = Setup::new(base);
        let mut completed = 0;
        for (_, handshake) in with_every_option(base) {
            setup.handshake = handshake;
            check(&setup);
            completed += 1;
        }
        assert_eq!(completed, expected, "{base}");
    }
}

/// A handshake in which `algorithm` has every role that it can have.
fn starring(algorithm: &algorithms::Algorithm) -> String {
    match Protocol::for_certificate(algorithm) {
        Protocol::Tls => format!("tls/x25519/{algorithm}"),
        _ if algorithm.signature_scheme().is_none() => format!("tls/{algorithm}/ed25519"),
        protocol => format!("{protocol}/{algorithm}"),
    }
}

/// Whether a handshake takes seconds: CSIDH past 2048 bits.
fn is_large(algorithm: &algorithms::Algorithm) -> bool {
    algorithm.is_slow() && algorithm.public_key_bytes() > 300
}

fn check_algorithms(large: bool) {
    let built_in = |row: &&algorithms::Algorithm| !row.name().starts_with("gated");
    for algorithm in algorithms::all()
        .into_iter()
        .filter(built_in)
        .filter(|row| is_large(row) == large)
    {
        check(&Setup::new(&starring(algorithm)));
    }
}

#[test]
fn every_algorithm_up_to_2048_bits_completes() {
    check_algorithms(false);
}

#[test]
#[ignore = "CSIDH at 4096 bits and more takes minutes in all"]
fn every_large_csidh_scheme_completes() {
    check_algorithms(true);
}

#[test]
fn every_leaf_family_works_under_every_issuer_with_and_without_an_intermediate() {
    let leaves = [
        "x25519",
        "ctidh-512",
        "kyber512",
        "mlkem768",
        "falcon512",
        "dilithium2",
        "mldsa44",
        "ed25519",
        "ecdsa-p256",
    ];
    let mut issuers = algorithms::all();
    // RSA keys take too long to make so many, and certgen's tests have RSA issuers.
    issuers.retain(|row| row.kind() == Kind::Signature && !row.name().starts_with("rsa"));
    assert!(issuers.len() >= 7);
    for issuer in issuers {
        for leaf in leaves.map(algorithm).map(starring) {
            check(&Setup::issued(&leaf, |spec| spec.root(issuer)));
            let deep = Setup::issued(&leaf, |spec| spec.root(issuer).intermediate(issuer));
            assert_eq!(check(&deep).client.peer_certificates().unwrap().len(), 2);
        }
    }
}

#[test]
fn longest_chain_of_the_largest_signatures_fits() {
    let largest = algorithm("mldsa65");
    let setup = Setup::issued("tls/mlkem1024/mldsa65+mutual", |spec| {
        (0..certgen::MAX_INTERMEDIATES)
            .fold(spec.root(largest), |spec, _| spec.intermediate(largest))
    });
    assert!(check(&setup).client.trace().bytes_received > 40_000);
}

/// The figures are those of Table 6 in "Optimizations and Practicality of High-Security CSIDH",
/// except that our CSIDH keys are half the size of its.
#[test]
fn public_key_bytes_are_those_of_the_paper() {
    for (name, kex, auth) in [
        ("tls/kyber512/falcon512", 1568, 2229),
        ("tls/kyber512/dilithium2", 1568, 4398),
        ("tls/kyber768/falcon1024", 2272, 3739),
        ("kemtls/kyber512", 1568, 2234),
        ("kemtls/kyber768", 2272, 2938),
        ("pdk/kyber512", 1568, 768),
        ("optls/ctidh-p2048", 512, 922),
        // These are not in the paper: a share counts as a ciphertext to the certified key does.
        ("optls/kyber512/ctidh-512", 1568, 64 + 666 + 64),
        ("optls/kyber512/ctidh-512+mutual", 1568, 2 * (64 + 666 + 64)),
        ("pdk/kyber512/ctidh-512", 1568, 64),
        ("pdk/ctidh-512", 128, 0),
    ] {
        let trace = check(&Setup::issued(name, |spec| spec)).client.trace();
        assert_eq!((trace.kex_bytes, trace.auth_bytes), (kex, auth), "{name}");
    }
}

#[test]
fn names_are_read_in_any_case_and_written_in_one_form() {
    for (typed, canonical) in [
        (
            "OPTLS/X25519/x25519+Cached+PREGEN",
            "optls/x25519+pregen+cached",
        ),
        (
            " kemtls/x25519/kyber512+resumed+mutual\n",
            "kemtls/x25519/kyber512+mutual+resumed",
        ),
    ] {
        assert_eq!(typed.parse::<Handshake>().unwrap().to_string(), canonical);
    }
}

#[test]
fn senseless_names_are_refused_with_the_reason() {
    for (name, reason) in [
        ("", "PROTOCOL/KEY-EXCHANGE"),
        ("optls", "PROTOCOL/KEY-EXCHANGE"),
        ("tls/x25519/ed25519/ed25519", "PROTOCOL/KEY-EXCHANGE"),
        ("optsl/x25519", "the nearest are optls"),
        ("kemtls/kybr512", "the nearest are kyber512"),
        ("optls/x25519+pregn", "the nearest are pregen"),
        ("optls/mlkem768/CSIDH", "use sided-p2048"),
        ("optls/mlkem768", "try optls/mlkem768/sided-p2048"),
        ("tls/mlkem768", "try tls/mlkem768/mldsa44"),
        ("optls/x25519+", "unknown option"),
        ("optls/x25519+cached+cached", "twice"),
        ("optls/x25519+pregen+reuse", "choose one"),
        ("optls/x25519+cached+resumed", "no SS"),
        ("optls/kyber512", "authenticates with a NIKE"),
        ("pdk/x25519/ed25519", "authenticates with a KEM or a NIKE"),
        ("optls/x25519+early", "use pdk, or add +resumed"),
        ("pdk/x25519+early+reuse", "excludes +reuse"),
        ("pdk/x25519+cached", "optls only"),
        ("pdk/x25519+mutual", "optls takes both"),
        ("tls/kyber512", "authenticates with a signature"),
        ("tls/falcon512", "cannot exchange keys"),
        ("kemtls/x25519", "authenticates with a KEM"),
        ("kemtls/x25519mlkem768", "no certificate can hold"),
        ("kemtls/kyber512+cached", "optls only"),
        ("pdk/kyber512+mutual", "neither"),
        ("pdk/kyber512+resumed", "neither"),
    ] {
        let error = name.parse::<Handshake>().unwrap_err().to_string();
        assert!(error.contains(reason), "{name}: {error}");
    }
}
