//! Peers and credentials that must not get through.

use std::io::{self, Write};

use optls_testing::extensions::{get_in_hello, set_in_hello, KEY_SHARE};
use optls_testing::support::{algorithm, deliver, plaintext, sent, take, Pair, Setup, PROTOCOLS};
use rustls_optls::algorithms::{Kind, PublicKey, SecretKey};
use rustls_optls::certgen::{self, KeyUse, Profile, Reason, Role, Validity};
use rustls_optls::{
    explain, AlertDescription as Alert, ClientConfig, ConfigError, Error, HandshakeError, Identity,
    ServerAuthentication,
};

pub fn explained(error: Option<Error>) -> String {
    explain(&io::Error::other(error.unwrap()))
}

/// The certificate of `real`, with a secret key that only claims to match it.
pub fn impostor(real: certgen::Identity) -> Identity {
    let (algorithm, public) = (real.key.algorithm(), real.key.public_key().as_bytes());
    let mut private = algorithm.generate().unwrap().private_bytes().to_vec();
    if algorithm.name() == "kyber512" {
        // Past its secret vector, a Kyber key holds the public key.
        private[768..].copy_from_slice(&real.key.private_bytes()[768..]);
    }
    let key = SecretKey::from_parts(algorithm, &private, Some(public)).unwrap();
    Identity::new(real.certificates, key).unwrap()
}

#[test]
fn server_without_its_secret_key_fails_in_every_protocol() {
    for (name, alert) in [
        ("tls/x25519/falcon512", Some(Alert::DecryptError)),
        ("optls/ctidh-512", Some(Alert::DecryptError)),
        ("optls/ctidh-512+cached", Some(Alert::DecryptError)),
        ("optls/mlkem512/ctidh-512", Some(Alert::DecryptError)),
        ("optls/mlkem512/ctidh-512+cached", Some(Alert::DecryptError)),
        // Neither side can open the other's records, alerts included.
        ("kemtls/kyber512", None),
        ("pdk/kyber512", None),
        ("pdk/ctidh-512", None),
        ("pdk/mlkem512/ctidh-512", None),
    ] {
        let setup = Setup::new(name);
        let mut pair = Pair::of(
            setup.client(),
            setup.server_as(impostor(setup.chain.identity())),
        );
        pair.client.writer().write_all(b"secret").unwrap();
        let failed = pair.run().unwrap_err();
        assert_eq!(failed.alert(), alert, "{name}");
        assert!(failed.client.is_some(), "{name}");
        assert_ne!(
            pair.client.server_authentication(),
            ServerAuthentication::Explicit
        );
        assert!(plaintext(&mut pair.server).is_empty());
    }
}

#[test]
fn client_without_its_secret_key_fails_in_every_protocol() {
    for name in [
        "tls/x25519/falcon512+mutual",
        "optls/ctidh-512+mutual",
        "optls/mlkem512/ctidh-512+mutual",
        "kemtls/kyber512+mutual",
    ] {
        let setup = Setup::new(name);
        let real = setup
            .chain
            .issue_client(setup.handshake.authentication(), "client")
            .unwrap();
        let mut pair = Pair::of(setup.client().with_identity(impostor(real)), setup.server());
        assert_eq!(pair.alert(), Some(Alert::DecryptError), "{name}");
        assert_eq!(pair.server.peer_certificates(), None);
    }
}

#[test]
fn client_with_no_certificate_or_a_strangers_is_refused() {
    for name in [
        "tls/x25519/ed25519",
        "optls/x25519",
        "optls/mlkem512/x25519",
        "kemtls/mlkem512",
    ] {
        let setup = Setup::new(name);
        let stranger = Setup::new(name).client_identity(setup.handshake.authentication());
        for (client, alert) in [
            (setup.client(), Alert::CertificateRequired),
            (setup.client().with_identity(stranger), Alert::UnknownCA),
            (
                setup.client().with_identity(setup.identity()),
                Alert::UnsupportedCertificate,
            ),
        ] {
            let server = setup.server().with_client_roots(setup.roots());
            assert_eq!(
                Pair::of(client, server).refused().alert(),
                Some(alert),
                "{name}"
            );
        }
    }
}

#[test]
fn bad_chain_gets_its_alert_before_anything_is_encapsulated() {
    let good = || Profile::new(Role::Server).name("localhost").unwrap();
    let mut expired = good();
    expired.validity = Validity::starting(certgen::parse_time("2020-01-01").unwrap(), 1);
    let other_name = Profile::new(Role::Server).name("example.com").unwrap();

    for name in PROTOCOLS.into_iter().chain(["optls/x25519+cached"]) {
        let setup = Setup::new(name);
        let (issuer, key) = (
            setup.chain.issuer().clone(),
            setup.handshake.authentication(),
        );
        let mut wrong_usage = good();
        wrong_usage.key_use = Some(match key.kind() == Kind::Nike {
            true => KeyUse::DigitalSignature,
            false => KeyUse::KeyAgreement,
        });
        let revoked = issuer.issue(key, &good()).unwrap();
        let listed = [certgen::Certificate::from_der(&revoked.certificates[0]).unwrap()];
        let crl = issuer
            .revoke(None, &listed, Reason::default(), Validity::days(7))
            .unwrap();
        let roots = setup.roots().with_crls(&[crl.der().clone()]).unwrap();

        for (identity, alert, cause) in [
            (
                Setup::new(name).chain.identity(),
                Alert::UnknownCA,
                "unknown issuer",
            ),
            (
                issuer.issue(key, &expired).unwrap(),
                Alert::CertificateExpired,
                "expired at 2020",
            ),
            (
                issuer.issue(key, &other_name).unwrap(),
                Alert::BadCertificate,
                "but for example.com",
            ),
            (
                issuer.issue(key, &wrong_usage).unwrap(),
                Alert::UnsupportedCertificate,
                "key usage",
            ),
            (revoked, Alert::CertificateRevoked, "was revoked"),
        ] {
            // Having cached the bad chain must not help it.
            let mut client = ClientConfig::builder_for(setup.handshake, roots.clone());
            if setup.handshake.needs_cached_certificate() {
                client = client.with_cached_certificate(identity.certificates.clone());
            }
            let mut pair = Pair::of(client, setup.server_as(identity.try_into().unwrap()));
            let failed = pair.run().unwrap_err();
            assert_eq!(failed.alert(), Some(alert), "{name}");
            assert!(explained(failed.client).contains(cause), "{name}: {cause}");
            assert_eq!(sent(&pair.client), ["ClientHello"]);
        }
    }
}

/// A ctidh-512 key that passes the cheap checks, and is not supersingular.
pub fn ordinary_curve() -> PublicKey {
    let candidates = (3..=u8::MAX).filter_map(|a| {
        let mut bytes = [0; 64];
        bytes[0] = a;
        PublicKey::from_bytes(algorithm("ctidh-512"), &bytes).ok()
    });
    candidates
        .into_iter()
        .find(|key| key.validate().is_err())
        .unwrap()
}

/// `real`, but with `public` as its public key.
pub fn claiming(real: &SecretKey, public: &PublicKey) -> SecretKey {
    let public = Some(public.as_bytes());
    SecretKey::from_parts(real.algorithm(), real.private_bytes(), public).unwrap()
}

/// `hello`, a ClientHello or a ServerHello, with `share` as its ctidh-512 key share.
fn with_share(hello: Vec<u8>, share: &[u8]) -> Vec<u8> {
    let honest = get_in_hello(&hello, KEY_SHARE).unwrap();
    let body = [&honest[..honest.len() - share.len()], share].concat();
    set_in_hello(&hello, KEY_SHARE, Some(&body))
}

pub const ILLEGAL_PARAMETER_IN_THE_CLEAR: [u8; 7] = [21, 3, 3, 0, 2, 2, 47];

#[test]
fn cheaply_invalid_share_costs_the_server_no_computation() {
    let mut pair = Setup::new("optls/ctidh-512").pair();
    let hello = with_share(take(&mut pair.client), &[0; 64]);
    deliver(&hello, &mut pair.server).unwrap_err();
    assert_eq!(take(&mut pair.server), ILLEGAL_PARAMETER_IN_THE_CLEAR);
    assert_eq!(optls_testing::support::computations(&pair.server), []);
}

#[test]
fn ordinary_curve_from_a_client_gets_an_unencrypted_alert_after_server_hello() {
    let mut pair = Setup::new("optls/ctidh-512").pair();
    let hello = with_share(take(&mut pair.client), ordinary_curve().as_bytes());
    deliver(&hello, &mut pair.server).unwrap();
    let reply = take(&mut pair.server);
    let error = pair.server.process_new_packets().unwrap_err();
    assert!(matches!(
        HandshakeError::of(&error),
        Some(HandshakeError::InvalidKeyShare(_))
    ));
    assert_eq!(sent(&pair.server), ["ServerHello"]);

    assert!(reply.ends_with(&ILLEGAL_PARAMETER_IN_THE_CLEAR));
    let error = deliver(&reply, &mut pair.client).unwrap_err();
    assert_eq!(error, Error::AlertReceived(Alert::IllegalParameter));
}

#[test]
fn invalid_share_from_a_server_is_an_illegal_parameter() {
    for share in [&[0; 64], ordinary_curve().as_bytes()] {
        let mut pair = Setup::new("optls/ctidh-512").pair();
        deliver(&take(&mut pair.client), &mut pair.server).unwrap();
        deliver(&with_share(take(&mut pair.server), share), &mut pair.client).unwrap_err();
        assert_eq!(take(&mut pair.client), ILLEGAL_PARAMETER_IN_THE_CLEAR);
    }
}

#[test]
fn ordinary_curve_in_a_certificate_is_a_bad_certificate() {
    let setup = Setup::new("optls/ctidh-512+mutual");
    let (curve, real) = (ordinary_curve(), &setup.chain.key);
    let certify = |role| {
        let profile = Profile::new(role).name("localhost").unwrap();
        let leaf = setup
            .chain
            .issuer()
            .certify_unchecked(&curve.to_spki_der().unwrap(), &profile);
        Identity::new(vec![leaf.unwrap().der().clone()], claiming(real, &curve)).unwrap()
    };
    for pair in [
        Pair::of(setup.client(), setup.server_as(certify(Role::Server))),
        Pair::of(
            setup.client().with_identity(certify(Role::Client)),
            setup.server(),
        ),
    ] {
        assert_eq!(pair.refused().alert(), Some(Alert::BadCertificate));
    }
    let cached = setup
        .client()
        .with_cached_certificate(certify(Role::Server).chain().to_vec());
    assert!(matches!(
        cached.build(),
        Err(ConfigError::BadCertificate(_))
    ));
}

#[test]
fn nothing_in_common_names_both_offers() {
    let failed = Pair::of(
        Setup::new("optls/x25519").client(),
        Setup::new("optls/ctidh-512").server(),
    )
    .refused();
    assert_eq!(failed.alert(), Some(Alert::HandshakeFailure));
    let message = explained(failed.server);
    assert!(
        message.contains("the client offers key exchange by x25519 and"),
        "{message}"
    );
    assert!(
        message.contains(
            "key exchange by ctidh-512 and certificates for ctidh-512, \
             and more groups for split OPTLS;"
        ),
        "{message}"
    );
}

#[test]
fn second_client_hello_cannot_change_the_group() {
    let mut setup = Setup::new("optls/x25519");
    let other = Setup::new("optls/ctidh-512");
    let server = setup.server().with_identity(other.identity());
    setup.handshake = "kemtls/mlkem512".parse().unwrap();
    let mut pair = Pair::of(setup.client_or("optls/x25519"), server);
    deliver(&take(&mut pair.client), &mut pair.server).unwrap();
    take(&mut pair.server);
    assert_eq!(sent(&pair.server), ["HelloRetryRequest"]);

    deliver(&take(&mut other.pair().client), &mut pair.server).unwrap_err();
    assert_eq!(take(&mut pair.server), ILLEGAL_PARAMETER_IN_THE_CLEAR);
}

#[test]
fn leaf_of_an_unknown_algorithm_is_an_unsupported_certificate() {
    // An Ed448 key, which is not in the table.
    let spki = [
        &hex::decode("3043300506032b6571033a00").unwrap()[..],
        &[7; 57],
    ]
    .concat();
    let setup = Setup::new("tls/x25519/ed25519+mutual");
    let mut profile = Profile::new(Role::Client).name("client").unwrap();
    profile.key_use = Some(KeyUse::DigitalSignature);
    let leaf = setup
        .chain
        .issuer()
        .certify_unchecked(&spki, &profile)
        .unwrap();

    let (mut client, server) = setup.configs();
    let ed25519 = [rustls_optls::SignatureScheme::ED25519];
    let mut certified = (*client
        .client_auth_cert_resolver
        .resolve(&[], &ed25519)
        .unwrap())
    .clone();
    certified.cert = vec![leaf.der().clone()];
    client.client_auth_cert_resolver =
        std::sync::Arc::new(rustls_optls::sign::SingleCertAndKey::from(certified));
    assert_eq!(
        Pair::new(&client, &server).refused().alert(),
        Some(Alert::UnsupportedCertificate)
    );
}

#[test]
fn server_that_signs_is_refused_by_a_client_that_asked_for_optls() {
    let mut setup = Setup::new("tls/x25519/ed25519");
    setup.handshake = "optls/x25519".parse().unwrap();
    let failed = setup.pair().refused();
    assert_eq!(failed.alert(), Some(Alert::UnsupportedCertificate));
    assert!(explained(failed.client).ends_with("is for ed25519, but we asked for x25519"));
}

#[test]
fn plain_http_is_named_on_both_sides() {
    let mut pair = Setup::new("optls/x25519").pair();
    let request = deliver(b"GET / HTTP/1.1\r\n\r\n", &mut pair.server);
    let response = deliver(b"HTTP/1.1 400 Bad Request\r\n\r\n", &mut pair.client);
    for outcome in [request, response] {
        assert!(explained(outcome.err()).contains("plain HTTP"));
    }
}

#[test]
fn configuration_that_cannot_work_is_refused_with_the_mismatch() {
    let setup = Setup::new("optls/x25519");
    let kem = Setup::new("kemtls/mlkem512");
    let asking = |name: &str| ClientConfig::builder_for(name.parse().unwrap(), setup.roots());
    let chain = || setup.chain.certificates.clone();
    fn check<T>(outcome: Result<T, ConfigError>, cause: &str) {
        let message = outcome.err().expect(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
    let identity = |chain, key: &SecretKey| Identity::new(chain, key.clone());
    let (kem_key, stranger) = (&kem.chain.key, algorithm("x25519").generate().unwrap());
    check(
        identity(chain(), kem_key),
        "mlkem512 secret key does not belong",
    );
    check(identity(chain(), &stranger), "does not belong");
    check(identity(Vec::new(), kem_key), "no certificate");
    let long = vec![chain()[0].clone(); 500];
    check(identity(long, &setup.chain.key), "60000 at most");

    check(asking("optls/x25519+mutual").build(), "needs a certificate");
    let pdk = || asking("pdk/mlkem512");
    check(pdk().build(), "needs the server's certificate");
    check(
        pdk().with_cached_certificate(chain()).build(),
        "is for x25519",
    );
    let other_kind = setup.client().with_identity(kem.identity());
    check(other_kind.build(), "is for mlkem512");
    check(setup.server_in("ed25519").build(), "fits the x25519");
}

#[test]
fn every_error_of_ours_is_a_standard_error() {
    fn boxed(error: impl std::error::Error + Send + Sync + 'static) -> String {
        Box::<dyn std::error::Error + Send + Sync>::from(error).to_string()
    }
    let name = "optls".parse::<rustls_optls::Handshake>().unwrap_err();
    assert!(boxed(name).contains("PROTOCOL"));
    assert!(boxed(ConfigError::EmptyChain).contains("no certificate"));
    assert!(boxed(HandshakeError::Overloaded).contains("too many"));
    assert!(boxed(rustls_optls::TicketError::Malformed).contains("cut off"));
}
