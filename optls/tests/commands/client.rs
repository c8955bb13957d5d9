//! The client's options and output.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use certgen::{Passphrase, WriteOptions};

use crate::support::{Folder, SERVER};

#[test]
fn every_protocol_reports_what_was_negotiated() {
    for (leaf, handshakes) in [
        (
            "ctidh-512",
            &[
                "optls/ctidh-512",
                "optls/ctidh-512+pregen+cached",
                "optls/ctidh-512+reuse+resumed",
                "optls/mlkem768/ctidh-512+pregen+cached",
                "pdk/ctidh-512",
                "pdk/mlkem768/ctidh-512",
            ][..],
        ),
        ("kyber512", &["kemtls/kyber512", "pdk/x25519/kyber512"]),
        (
            "falcon512",
            &["tls/kyber512/falcon512", "tls/ctidh-512/falcon512+pregen"],
        ),
    ] {
        let folder = Folder::new(leaf);
        let server = folder.serve(match leaf {
            "falcon512" => "--key-exchange kyber512 --key-exchange ctidh-512",
            _ => "",
        });
        for handshake in handshakes {
            let cached = handshake.contains("cached") || handshake.contains("pdk");
            let extra = if cached { "--cached-cert cert.pem" } else { "" };
            let report = server.fetch(&format!("--handshake {} {extra}", handshake.to_uppercase()));
            assert_eq!(report["handshake"], *handshake);
            assert_eq!(report["cipher_suite"], "TLS_AES_256_GCM_SHA384");
            let base = handshake.split('+').next().unwrap();
            assert!(
                report["body"]
                    .as_str()
                    .unwrap()
                    .starts_with(&format!("handshake: {base}"))
            );

            let [server, client, response] =
                ["server_finished_ms", "client_finished_ms", "response_ms"]
                    .map(|field| report[field].as_f64().unwrap());
            assert!(0.0 < server.min(client) && server.max(client) <= response);
            assert_eq!(client < server, handshake.starts_with("kemtls"));
        }
    }
}

#[test]
fn split_optls_takes_every_option() {
    let folder = Folder::new("x25519");
    for mode in ["fresh", "pregen", "reuse"] {
        let server = folder.serve(&format!(
            "--ephemeral {mode} --key-exchange mlkem512 --client-root root.pem --allow-anonymous"
        ));
        for options in [
            "",
            "+pregen",
            "+reuse+cached",
            "+pregen+mutual",
            "+mutual+resumed",
        ] {
            let handshake = format!("optls/mlkem512/x25519{options}");
            let mut arguments = format!("--handshake {handshake}");
            if options.contains("cached") {
                arguments += " --cached-cert cert.pem";
            }
            if options.contains("mutual") {
                arguments += " --cert client.pem --key client.key";
            }
            assert_eq!(server.fetch(&arguments)["handshake"], handshake);
        }
        let retried =
            server.fetch("--handshake optls/kyber512/x25519 --handshake optls/mlkem512/x25519");
        assert_eq!(retried["handshake"], "optls/mlkem512/x25519");
        assert_eq!(retried["hello_retry"], true);
    }
}

#[test]
fn without_a_handshake_the_client_reaches_csidh_by_split_optls() {
    let folder = Folder::new("sided-p2048");
    let report = folder
        .serve("--alpn http/1.1")
        .fetch("--alpn http/1.1 --cipher-suite tls_chacha20_poly1305_sha256");
    assert_eq!(report["handshake"], "optls/x25519mlkem768/sided-p2048");
    assert_eq!(report["hello_retry"], true);
    assert_eq!(report["alpn"], "http/1.1");
    assert_eq!(report["cipher_suite"], "TLS_CHACHA20_POLY1305_SHA256");
}

#[test]
fn refusal_names_a_handshake_that_works() {
    for (leaf, server_options, refused) in [
        ("ctidh-512", "", ""),
        ("kyber512", "", ""),
        ("ed25519", "--key-exchange kyber512", ""),
        ("mlkem768", "", "--handshake optls/x25519"),
    ] {
        let folder = Folder::new(leaf);
        let server = folder.serve(server_options);
        let error = server.refuses(refused);
        let advice = error.split_once("help: pass ").expect(&error).1;
        let negotiated = &server.fetch(advice)["handshake"];
        assert!(negotiated.as_str().unwrap().ends_with(leaf), "{negotiated}");
        assert_eq!(server.stop().matches("request method=").count(), 1);
    }
}

#[test]
fn wrong_name_and_missing_key_each_name_their_fix() {
    let folder = Folder::new("x25519");
    let server = folder.serve("");
    let line = format!(
        "client {} --root root.pem --name other.example",
        server.address
    );
    let error = folder.fails(1, &line);
    assert!(error.contains("pass --name one of"), "{error}");

    let error = folder.fails(1, "server --listen 127.0.0.1:0 --cert cert.pem");
    assert!(error.contains("name the key's file too"), "{error}");
}

#[test]
fn json_carries_a_peers_control_characters_only_as_escapes() {
    let folder = Folder::new("x25519");
    let alpn = "--alpn \u{9b}2J\u{202e}";
    let server = folder.serve(alpn);
    let mut client = folder.command(&server.client(alpn));
    let json = String::from_utf8(client.arg("--json").output().unwrap().stdout).unwrap();
    assert!(json.contains(r#""alpn": "\u009b2J\u202e""#), "{json}");
}

#[test]
fn trace_shows_messages_and_computations_in_order() {
    let folder = Folder::new("x25519");
    let server = folder.serve("");
    let output = folder
        .command(&server.client("--handshake optls/x25519 --trace"))
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let (connected, sent) = (text.find("connected TCP\n"), text.find("ClientHello"));
    assert!(connected.is_some() && connected < sent, "{text}");
    let mut lines = text.lines().filter(|line| !line.ends_with("TCP"));
    for (step, unit) in [
        ("computed  generate key", "ms"),
        ("sent      ClientHello", "bytes"),
        ("received  ServerHello", "bytes"),
        ("computed  validate and derive ES", "ms"),
        ("received  EncryptedExtensions", "bytes"),
        ("received  Certificate", "bytes"),
        ("computed  verify chain", "ms"),
        ("computed  validate and derive SS", "ms"),
        ("received  CertificateVerify", "56 bytes"),
        ("received  Finished", "52 bytes"),
        ("sent      Finished", "52 bytes"),
    ] {
        let line = lines.next().unwrap();
        assert!(line.contains(step) && line.ends_with(unit), "{line}");
    }
    assert_eq!(
        server.fetch("--handshake optls/x25519 --trace")["trace"][11]["bytes"],
        52
    );
}

#[test]
fn ticket_file_carries_a_session_to_the_next_run() {
    let folder = Folder::new("mlkem512");
    let server = folder.serve("");
    for expected in [
        "kemtls/mlkem512",
        "kemtls/mlkem512+resumed",
        "kemtls/mlkem512+resumed",
    ] {
        let report = server.fetch("--handshake kemtls/mlkem512+resumed --ticket ticket");
        assert_eq!(report["handshake"], expected);
    }
    assert_eq!(
        fs::metadata(folder.path("ticket"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );

    // A ticket is no way around the roots.
    fs::copy(
        Folder::new("mlkem512").path("root.pem"),
        folder.path("root.pem"),
    )
    .unwrap();
    assert!(
        server
            .refuses("--handshake kemtls/mlkem512+resumed --ticket ticket")
            .contains("unknown issuer")
    );
}

#[test]
fn ticket_that_went_into_a_failed_connection_is_not_offered_again() {
    let folder = Folder::new("x25519");
    let server = folder.serve("");
    let options = "--handshake optls/x25519+resumed --ticket ticket";
    server.fetch(options);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = server
        .client(options)
        .replace(&server.address, &silent.local_addr().unwrap().to_string());
    folder.fails(1, &format!("{client} --timeout 0.1"));
    assert_eq!(server.fetch(options)["handshake"], "optls/x25519");
}

#[test]
fn ticket_is_offered_neither_by_two_runs_at_once_nor_under_two_names() {
    let folder = Folder::new("x25519");
    let server = folder.serve("");
    let fetch = |file: &str| {
        let options = format!("--handshake optls/x25519+resumed --ticket {file}");
        server.fetch(&options)["handshake"].clone()
    };
    fetch("ticket");
    let other_run = fs::File::open(folder.path("ticket")).unwrap();
    other_run.lock().unwrap();
    assert_eq!(fetch("ticket"), "optls/x25519");

    fs::hard_link(folder.path("ticket"), folder.path("link")).unwrap();
    assert_eq!(fetch("link"), "optls/x25519+resumed");
    assert_eq!(fs::read(folder.path("ticket")).unwrap(), b"");
}

#[test]
fn ticket_of_another_cipher_suite_gives_way_to_a_full_handshake() {
    let folder = Folder::new("x25519");
    let server = folder.serve("");
    for suite in ["TLS_AES_256_GCM_SHA384", "TLS_AES_128_GCM_SHA256"] {
        let report = server.fetch(&format!("--ticket ticket --cipher-suite {suite}"));
        assert_eq!(report["handshake"], "optls/x25519mlkem768/x25519");
    }
}

#[test]
fn ticket_that_could_not_be_saved_is_refused_before_any_request() {
    let folder = Folder::new("x25519");
    let server = folder.serve("");
    let error = server.refuses("--ticket missing/ticket --output page");
    assert!(error.contains("cannot write missing/ticket"), "{error}");
    assert!(!folder.path("page").exists());
    assert!(!server.stop().contains("connection"));
}

#[test]
fn file_that_is_no_ticket_is_left_alone() {
    let folder = Folder::new("x25519");
    let before = fs::read(folder.path("key.pem")).unwrap();
    assert!(
        folder
            .serve("")
            .refuses("--ticket key.pem")
            .contains("not a saved ticket")
    );
    assert_eq!(fs::read(folder.path("key.pem")).unwrap(), before);
}

#[test]
fn revoked_certificates_are_refused_on_both_sides() {
    let folder = Folder::new("x25519");
    folder.revoke("server.crl", &[&folder.chain.certificates]);
    folder.revoke("client.crl", &[&folder.client.certificates]);
    let mutual = "--handshake optls/x25519+mutual --cert client.pem --key client.key";
    let server = folder.serve("--client-root root.pem --crl server.crl");
    server.fetch(&format!("{mutual} --crl client.crl"));
    assert!(
        server
            .refuses(&format!("{mutual} --crl server.crl"))
            .contains("was revoked")
    );
    let server = folder.serve("--client-root root.pem --crl client.crl");
    assert!(server.refuses(mutual).contains("certificate_revoked"));
}

#[test]
fn encrypted_keys_work_on_both_sides() {
    let folder = Folder::new("mlkem512");
    fs::write(folder.path("right"), "correct horse\n").unwrap();
    fs::write(folder.path("wrong"), "battery staple\n").unwrap();
    let mut options = WriteOptions::default();
    options.passphrase = Passphrase::file_or_prompt(Some(folder.path("right")));
    folder.add(&options, |files| {
        files.key("server.locked", &folder.chain.key).unwrap();
        files.key("client.locked", &folder.client.key).unwrap();
    });

    let serve = format!(
        "{SERVER} --cert cert.pem --key server.locked --client-root root.pem --passphrase-file"
    );
    assert!(
        folder
            .fails(1, &format!("{serve} wrong"))
            .contains("passphrase")
    );
    let server = folder.start(&mut folder.command(&format!("{serve} right")));
    let report = server.fetch("--handshake kemtls/mlkem512+mutual --cert client.pem --key client.locked --passphrase-file right");
    assert!(
        report["body"]
            .as_str()
            .unwrap()
            .contains("client: CN=laptop")
    );
    assert!(
        server
            .refuses("--handshake kemtls/mlkem512")
            .contains("pass --cert and --key")
    );
}

#[test]
fn both_sides_log_the_same_secrets() {
    let folder = Folder::new("mlkem512");
    let mut command = folder.command(&format!("{SERVER} --cert cert.pem --key key.pem"));
    let server = folder.start(command.env("SSLKEYLOGFILE", "server.log"));
    let mut client = folder.command(&server.client(""));
    assert!(
        client
            .env("SSLKEYLOGFILE", "client.log")
            .output()
            .unwrap()
            .status
            .success()
    );
    let [ours, theirs] =
        ["client.log", "server.log"].map(|name| fs::read_to_string(folder.path(name)).unwrap());
    assert_eq!(ours.lines().count(), 7);
    assert_eq!(ours, theirs);

    let output = client.env("SSLKEYLOGFILE", "missing/log").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the key log"));
}

#[test]
fn wrong_usage_exits_with_2_and_the_reason() {
    let folder = Folder::new("x25519");
    for (options, reason) in [
        (
            "--handshake optls/ctidh-p204",
            "the nearest are ctidh-p2048",
        ),
        ("--handshake pdk/kyber512+mutual", "neither"),
        ("--handshake optls/x25519+mutual", "--cert and --key"),
        ("--handshake optls/x25519+cached", "--cached-cert"),
        ("--handshake pdk/kyber512 --ticket ticket", "never resumes"),
        (
            "--cipher-suite TLS_AES_128_GCM",
            "the nearest are TLS_AES_128_GCM_SHA256",
        ),
        ("--timeout 0", "above 0"),
        ("--name a..b", "neither a DNS name nor an IP address"),
    ] {
        let error = folder.fails(2, &format!("client 127.0.0.1:0 --root root.pem {options}"));
        assert!(error.contains(reason), "{error}");
    }
    assert!(
        folder
            .fails(2, "client localhost --root root.pem")
            .contains("HOST:PORT")
    );
}

#[test]
fn silent_server_is_given_up_on() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = format!(
        "client {} --root root.pem --timeout 0.1",
        listener.local_addr().unwrap()
    );
    assert!(
        Folder::new("x25519")
            .fails(1, &client)
            .contains("no complete response within 100ms")
    );
}

#[test]
fn closed_standard_output_is_no_panic() {
    let folder = Folder::new("x25519");
    let server = folder.serve("");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder
        .command(&server.client(""))
        .stdout(writer)
        .output()
        .unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
