//! Our handshakes through rustls's interface for QUIC.

use std::future::Future;
use std::pin::pin;

use optls_testing::extensions::{self, EARLY_DATA, SENT_AT};
use optls_testing::gated::Gate;
use optls_testing::quic::{layout, End, QuicPair, CLIENT_PARAMETERS, SERVER_PARAMETERS};
use optls_testing::support::{
    built, computations, localhost, with_every_option, Pair, Setup, PROTOCOLS,
};
use rustls_optls::quic::{ClientConnection, Space, Version};
use rustls_optls::trace::Computation::KeyGeneration;
use rustls_optls::{AlertDescription as Alert, ClientConfig, ServerConfig, Workers};

use crate::early_data::EARLY;
use crate::first_window::web;
use crate::overlap::{await_computation, wait_for};
use crate::refusals::ordinary_curve;

fn layouts(configs: &(ClientConfig, ServerConfig)) -> String {
    let flights = QuicPair::new(configs).run().unwrap();
    flights.iter().map(layout).collect::<Vec<_>>().join(" / ")
}

fn in_background(configs: &(ClientConfig, ServerConfig)) -> QuicPair {
    let mut pair = QuicPair::new(configs);
    pair.client.tls.set_compute_in_background(true);
    pair.server.tls.set_compute_in_background(true);
    pair
}

#[test]
fn each_message_leaves_at_its_level() {
    const FULL: &str = "I1 / I2 H8 H11 H15 H20 / H20 / A4 A4";
    const MUTUAL: &str = "I1 / I2 H8 H13 H11 H15 H20 / H11 H15 H20 / A4 A4";
    const SHORT: &str = "I1 / I2 H8 H20 / H20 / A4 A4";
    for (name, expected) in [
        ("tls/x25519/ed25519", FULL),
        ("optls/ctidh-512", FULL),
        ("optls/mlkem512/ctidh-512", FULL),
        ("tls/x25519/ed25519+mutual", MUTUAL),
        ("optls/x25519+mutual", MUTUAL),
        ("optls/mlkem512/x25519+mutual", MUTUAL),
        ("pdk/mlkem512", SHORT),
        ("pdk/mlkem512/x25519", SHORT),
        ("kemtls/mlkem512+resumed", SHORT),
        ("kemtls/mlkem512", "I1 / I2 H8 H11 / H30 H20 / A20 A4 A4"),
    ] {
        assert_eq!(layouts(&Setup::new(name).acquainted()), expected, "{name}");
    }
}

#[test]
fn every_protocol_completes_with_every_option() {
    let mut completed = 0;
    for base in PROTOCOLS.into_iter().chain(["optls/ctidh-512"]) {
        let mut setup = Setup::new(base);
        for (name, handshake) in with_every_option(base) {
            if handshake.is_early() || (base.starts_with("kemtls") && handshake.is_mutual()) {
                continue;
            }
            setup.handshake = handshake;
            let configs = setup.configs();
            if handshake.is_resumed() {
                QuicPair::new(&configs).complete();
            }
            configs.0.pregenerate(1).unwrap();
            let pair = QuicPair::new(&configs).complete();
            assert_eq!(pair.negotiated(), name);
            let (client, server) = (pair.client.tls, pair.server.tls);
            assert_eq!(server.peer_certificates().is_some(), handshake.is_mutual());
            assert_eq!(client.quic_transport_parameters(), Some(SERVER_PARAMETERS));
            assert_eq!(server.quic_transport_parameters(), Some(CLIENT_PARAMETERS));
            completed += 1;
        }
    }
    // TLS 1.3 has four sets of options, each OPTLS six, KEMTLS two, and each PDK one.
    assert_eq!(completed, 3 * (4 + 3 * 6 + 2 + 3));
}

#[test]
fn messages_that_arrive_byte_by_byte_are_joined_and_traced() {
    for name in PROTOCOLS {
        let mut pair = QuicPair::new(&Setup::new(name).configs());
        let (mut up, mut down) = (0, 0);
        for _ in 0..2 {
            for (space, message) in pair.client.take() {
                up += message.len();
                for byte in message {
                    pair.server.give(&[(space, vec![byte])]).unwrap();
                }
            }
            for (space, message) in pair.server.take() {
                let is_ticket = message[0] == 4;
                down += if is_ticket { 0 } else { message.len() };
                for byte in message {
                    pair.client.give(&[(space, vec![byte])]).unwrap();
                }
            }
        }
        let trace = pair.complete().client.tls.trace();
        assert_eq!(
            (trace.bytes_sent, trace.bytes_received),
            (up, down),
            "{name}"
        );
        assert!(trace.client_finished.is_some() && trace.server_finished.is_some());
    }
}

#[test]
fn retry_and_share_on_request_stay_at_the_initial_level() {
    const RETRIED: &str = "I1 / I2 / I1 / I2 H8 H11 H15 H20 / H20 / A4 A4";
    let setup = Setup::new("optls/kyber512/x25519");
    let any = || ClientConfig::builder_for_any(setup.roots());
    for (client, group) in [
        (setup.client_or("optls/mlkem768/x25519"), "mlkem768"),
        (any(), "mlkem768"),
        (any(), "x25519mlkem768"),
    ] {
        let configs = built(client, setup.server_in(group));
        assert_eq!(layouts(&configs), RETRIED);
        let pair = QuicPair::new(&configs).complete();
        assert_eq!(pair.negotiated(), format!("optls/{group}/x25519"));
    }
}

#[test]
fn no_early_data_is_offered_accepted_or_allowed_by_a_ticket() {
    for name in EARLY.into_iter().filter(|name| !name.contains("mutual")) {
        // Any ticket comes from TCP, and allows early data.
        let configs = Setup::new(name).acquainted();
        let mut pair = QuicPair::new(&configs);
        let hello = pair.client.take();
        for kind in [EARLY_DATA, SENT_AT] {
            assert_eq!(extensions::get(&hello[0].1, kind), None, "{name}");
        }
        pair.server.give(&hello).unwrap();
        let pair = pair.complete();
        assert!(pair.client.tls.zero_rtt_keys().is_none());
        assert_eq!(pair.negotiated(), name.replace("+early", ""));
        // The newest ticket comes from QUIC.
        let mut over_tcp = Pair::new(&configs.0, &configs.1).client;
        assert_eq!(over_tcp.early_data().is_some(), name.starts_with("pdk"));
    }
}

#[test]
fn server_gives_no_keys_for_early_data_that_comes_with_pdk() {
    const TRANSPORT_PARAMETERS: u16 = 57;
    let setup = Setup::new("pdk/mlkem512+early");
    let mut pair = QuicPair::new(&setup.configs());
    let mut hello = pair.client.take().remove(0).1;
    assert!(extensions::get(&hello, TRANSPORT_PARAMETERS).is_some());
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    hello = extensions::set(&hello, EARLY_DATA, Some(&[]));
    hello = extensions::set(&hello, SENT_AT, Some(&now.to_be_bytes()));
    pair.server.give(&[(Space::Initial, hello)]).unwrap();
    let flight = pair.server.take();
    assert_eq!(layout(&flight), "I2 H8 H20");
    assert_eq!(extensions::get(&flight[1].1, EARLY_DATA), None);
    assert!(pair.server.tls.zero_rtt_keys().is_none());
}

#[test]
fn joint_server_sends_what_it_has_before_each_computation_and_the_client_keeps_up() {
    let (gate, setup) = Gate::setup("optls/{}+pregen");
    let configs = setup.isolated();
    configs
        .1
        .pregenerate(setup.handshake.key_exchange(), 1)
        .unwrap();
    let mut pair = in_background(&configs);
    let hello = pair.answer();
    assert_eq!(layout(&hello), "I2");
    pair.client.give(&hello).unwrap();
    assert!(pair.client.take().is_empty() && pair.client.keys.is_empty());

    for (derives, expected) in [(2, "H8 H11"), (4, "H15 H20")] {
        // Both sides are at work on the same secret.
        gate.wait_for_derives(derives);
        gate.allow(derives);
        await_computation(&pair.server.tls);
        pair.server.tls.resume_handshake().unwrap();
        await_computation(&pair.client.tls);
        pair.client.tls.resume_handshake().unwrap();
        let flight = pair.server.take();
        assert_eq!(layout(&flight), expected);
        pair.client.give(&flight).unwrap();
    }
    pair.complete();
}

#[test]
fn client_makes_its_key_on_a_worker_and_keeps_what_comes_while_it_computes() {
    let (gate, setup) = Gate::setup("optls/mlkem512/{}");
    let configs = setup.isolated();
    let mut busy = in_background(&configs);
    gate.allow(1);
    busy.server.tls.set_compute_in_background(false);
    let flight = busy.answer();
    busy.client.give(&flight).unwrap();
    gate.wait_for_derives(2);
    assert!(busy.client.tls.is_computing() && !busy.client.tls.may_send_streams());

    // The client's one worker is taken, so a second connection must wait for its key.
    let config = configs.0.clone().into();
    let mut starting = pin!(ClientConnection::new_in_background(
        config,
        Version::V1,
        localhost(),
        vec![1]
    ));
    let mut idle = std::task::Context::from_waker(std::task::Waker::noop());
    assert!(starting.as_mut().poll(&mut idle).is_pending());
    gate.open();
    let mut second = End::new(wait_for(|cx| starting.as_mut().poll(cx)).unwrap());
    assert_eq!(layout(&second.take()), "I1");
    assert_eq!(computations(&second.tls), [KeyGeneration; 2]);

    await_computation(&busy.client.tls);
    busy.client.tls.resume_handshake().unwrap();
    busy.complete();
}

#[test]
fn client_starts_on_ss_from_a_leaf_that_is_cut_after_its_key() {
    for (template, is_trusted) in [
        ("optls/mlkem768/{}", true),
        ("optls/{}", true),
        ("optls/mlkem768/{}", false),
    ] {
        let (gate, setup) = web(template);
        gate.open();
        let stranger = Setup::new(&setup.handshake.to_string());
        let client = if is_trusted { &setup } else { &stranger }.client();
        let mut pair = QuicPair::new(&built(client.with_workers(Workers::new(1)), setup.server()));
        let mut flight = pair.answer();
        // Nothing is held back, as it would be over TCP.
        assert_eq!(layout(&flight), "I2 H8 H11 H15 H20");
        let key = setup.chain.key.public_key().as_bytes();
        let cut = flight[2]
            .1
            .windows(32)
            .position(|bytes| bytes == key)
            .unwrap()
            + 32;
        let rest = flight[2].1.split_off(cut);

        pair.client.give(&flight[..2]).unwrap();
        let before = gate.counts().derives;
        pair.client.give(&flight[2..3]).unwrap();
        gate.wait_for_derives(before + 1);
        flight[2].1 = rest;
        if is_trusted {
            pair.client.give(&flight[2..]).unwrap();
            pair.complete();
            assert_eq!(gate.counts().derives, before + 1);
        } else {
            pair.client.give(&flight[2..]).unwrap_err();
            assert_eq!(pair.client.tls.alert(), Some(Alert::UnknownCA));
        }
    }
}

#[test]
fn invalid_share_is_an_illegal_parameter() {
    let mut pair = QuicPair::new(&Setup::new("optls/mlkem512/ctidh-512").configs());
    let body = extensions::shares(&[(0xFE11, ordinary_curve().as_bytes())]);
    let mut hello = pair.client.take();
    hello[0].1 = extensions::set(&hello[0].1, extensions::AUTHENTICATION_SHARES, Some(&body));
    pair.server.give(&hello).unwrap_err();
    assert_eq!(pair.server.tls.alert(), Some(Alert::IllegalParameter));
}

#[test]
fn initial_data_that_comes_during_es_is_not_taken_for_the_encrypted_flight() {
    let (gate, setup) = Gate::setup("optls/{}");
    let mut pair = QuicPair::new(&setup.isolated());
    pair.client.tls.set_compute_in_background(true);
    gate.allow(2);
    let flight = pair.answer();
    pair.client.give(&flight[..1]).unwrap();
    pair.client
        .give(&[(Space::Initial, flight[1].1.clone())])
        .unwrap();
    gate.open();
    await_computation(&pair.client.tls);
    pair.client.tls.resume_handshake().unwrap_err();
    assert_eq!(pair.client.tls.alert(), Some(Alert::UnexpectedMessage));
}

#[test]
fn flood_during_a_computation_ends_the_connection() {
    let (gate, setup) = Gate::setup("optls/mlkem512/{}");
    let mut pair = in_background(&setup.isolated());
    pair.answer();
    let junk = [(Space::Handshake, [&[20, 0, 4, 0][..], &[0; 1024]].concat())];
    let taken = (0..1000)
        .take_while(|_| pair.server.give(&junk).is_ok())
        .count();
    assert_eq!(taken, (1 << 17) / 1028);
    assert_eq!(pair.server.tls.alert(), Some(Alert::DecodeError));
    assert!(!pair.server.tls.is_computing());
    pair.server.tls.resume_handshake().unwrap_err();
    gate.open();
}

#[test]
fn endless_tickets_that_never_end_with_a_frame_fill_no_memory() {
    let mut pair = QuicPair::new(&Setup::new("optls/x25519+resumed").configs());
    let flights = pair.run().unwrap();
    let (space, ticket) = flights.last().unwrap().last().unwrap();
    assert_eq!(*space, Space::ApplicationData);
    let client = &mut pair.client.tls;
    client.read_hs_in_space(&ticket[..1], *space).unwrap();
    let straddling = [&ticket[1..], &ticket[..1]].concat();
    let frames = 2 * (1 << 17) / ticket.len();
    assert!((0..frames).any(|_| client.read_hs_in_space(&straddling, *space).is_err()));
}
