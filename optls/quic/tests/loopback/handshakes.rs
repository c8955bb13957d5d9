//! Handshakes that complete.

use optls_quic::{Congestion, why_not};
use optls_testing::gated::Gate;
use optls_testing::support::{PROTOCOLS, Setup, built, sent, with_every_option};
use rustls_optls::crypto::ring::cipher_suite::{
    TLS13_AES_128_GCM_SHA256, TLS13_AES_256_GCM_SHA384, TLS13_CHACHA20_POLY1305_SHA256,
};
use rustls_optls::{ClientConfig, Workers};

use crate::support::{Options, Pair, SMALL, Server, eventually, is_pending, soon};

#[tokio::test]
async fn every_protocol_completes_with_every_option() {
    let mut completed = 0;
    for base in PROTOCOLS {
        let mut setup = Setup::new(base);
        for (name, handshake) in with_every_option(base) {
            if why_not(handshake).is_some() {
                continue;
            }
            setup.handshake = handshake;
            let (client, server) = setup.configs();
            let mut server = Server::new(&server);
            if handshake.is_resumed() {
                // The tickets leave before the echo.
                server.pair(&client).await;
            }
            client.pregenerate(1).unwrap();
            let pair = server.pair(&client).await;
            assert_eq!(pair.negotiated(), name);
            let knows_client = pair.server.tls().peer_certificates().is_some();
            assert_eq!(knows_client, handshake.is_mutual(), "{name}");
            completed += 1;
        }
    }
    // TLS 1.3 has four sets of options, each OPTLS six, KEMTLS two, and each PDK one.
    assert_eq!(completed, 3 * (4 + 2 * 6 + 2 + 3));
}

#[tokio::test]
async fn csidh_completes_in_both_forms_and_closes_cleanly() {
    for name in ["optls/ctidh-512", "optls/mlkem768/ctidh-512"] {
        let pair = Pair::of(&Setup::new(name).isolated()).await;
        assert_eq!(pair.negotiated(), name);
        soon(pair.client.close()).await;
        soon(pair.server.closed()).await.unwrap();
    }
}

#[tokio::test]
async fn second_hello_brings_another_key_exchange_or_a_share_on_request() {
    let setup = Setup::new("optls/kyber512/x25519");
    let any = || ClientConfig::builder_for_any(setup.roots());
    for (client, group) in [
        (setup.client_or("optls/mlkem768/x25519"), "mlkem768"),
        (any(), "mlkem768"),
        (any(), "x25519mlkem768"),
    ] {
        let pair = Pair::of(&built(client, setup.server_in(group))).await;
        assert_eq!(pair.negotiated(), format!("optls/{group}/x25519"));
        assert_eq!(sent(&pair.client.tls())[..2], ["ClientHello"; 2]);
    }
}

#[tokio::test]
async fn every_cipher_suite_protects_packets() {
    for name in [SMALL, "kemtls/mlkem512"] {
        let setup = Setup::new(name);
        for suite in [
            TLS13_AES_128_GCM_SHA256,
            TLS13_AES_256_GCM_SHA384,
            TLS13_CHACHA20_POLY1305_SHA256,
        ] {
            // Initial packets always need the second.
            let suites = [suite, TLS13_AES_128_GCM_SHA256];
            let client = setup.client().with_cipher_suites(&suites);
            let pair = Pair::of(&built(client, setup.server().with_cipher_suites(&suites))).await;
            assert_eq!(pair.server.tls().negotiated_cipher_suite(), Some(suite));
        }
    }
}

#[tokio::test]
async fn transfer_far_beyond_the_buffers_arrives_whole_under_each_congestion_control() {
    let (client, server) = Setup::new(SMALL).configs();
    let bytes: Vec<u8> = (0..500_000u32).flat_map(u32::to_be_bytes).collect();
    for congestion in [Congestion::Cubic, Congestion::Bbr] {
        let options = Options::with(|options| {
            options.settings.congestion = congestion;
            options.settings.buffer_bytes = 128 << 10;
        });
        let mut pair = options.listen(&server).pair(&client).await;
        pair.echo(&bytes).await;
    }
}

#[tokio::test]
async fn both_sides_derive_at_once() {
    let (gate, setup) = Gate::setup("optls/mlkem512/{}");
    let (client, server) = setup.isolated();
    let mut server = Server::new(&server);
    let dialling = Options::default().dial(server.address, &client);
    // Neither derive can end while the gate is shut.
    eventually(|| gate.counts().derives == 2).await;
    gate.open();
    server.complete(dialling).await;
    assert_eq!(gate.counts().derives, 2);
}

#[tokio::test]
async fn held_derive_holds_up_no_other_connection() {
    let (gate, setup) = Gate::setup("optls/mlkem512/{}");
    let (client, config) = built(
        setup.client().with_workers(Workers::new(1)),
        setup.server().with_workers(Workers::new(2)),
    );
    let (other_client, other_config) = Setup::new("optls/ctidh-512").isolated();
    let mut server = Server::new(&other_config);
    let mut earlier = server.pair(&other_client).await;

    server.reload(&config);
    let dialling = Options::default().dial(server.address, &client);
    let mut held = Box::pin(soon(server.listener.accept()).await.unwrap().establish());
    eventually(|| gate.counts().derives == 2).await;

    // All of these share one thread with the held handshake.
    earlier.echo(b"still served").await;
    server.reload(&other_config);
    server.pair(&other_client).await;
    assert!(is_pending(&mut held).await);

    gate.open();
    let mut pair = Pair {
        server: soon(held).await.unwrap(),
        client: dialling.outcome().await.unwrap(),
    };
    pair.echo(b"at last").await;
}
