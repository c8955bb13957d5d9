//! The server's side of our handshakes. A child of upstream's `server::tls13::client_hello`.
//!
//! Upstream checks the ClientHello, asks for a retry and accepts a ticket. [`answer`] takes over
//! from there, and hands back at the client's Finished, or in KEMTLS after the server's.
#![warn(clippy::all)]

mod client_certificate;
mod flight;
mod hello;
mod kemtls;
mod proof;

use std::sync::Arc;

use optls_algorithms::{Kind, SecretKey, SharedSecret};

use super::CompleteClientHelloHandling;
use crate::crypto::SupportedKxGroup;
use crate::hash_hs::HandshakeHash;
use crate::msgs::handshake::{ClientHelloPayload, KeyShareEntry};
use crate::msgs::persist::ServerSessionValue;
use crate::server::hs::{NextStateOrError, ServerContext};
use crate::tls13::key_schedule::{KeyScheduleEarly, KeySchedulePreHandshake};
use crate::work::Job;
use crate::{
    kem_authentication, HandshakeError, HandshakeKind, Identity, ServerConfig, Tls13CipherSuite,
};

type Next = NextStateOrError<'static>;

/// A ClientHello that we have decided to answer.
struct Answer {
    upstream: CompleteClientHelloHandling,
    hello: ClientHelloPayload,
    identity: Identity,
    /// The accepted ticket, with its place in the client's offer.
    resumed: Option<(usize, ServerSessionValue)>,
    pdk: bool,
    /// Present in a full OPTLS handshake, once the key exchange has begun.
    optls: Option<OptlsSecrets>,
}

struct OptlsSecrets {
    /// SS.
    server_static: Job<SharedSecret>,
    /// Our ephemeral key, which SC needs.
    ephemeral: Job<SecretKey>,
}

/// What the states after the server's first flight carry.
struct Session {
    config: Arc<ServerConfig>,
    suite: &'static Tls13CipherSuite,
    transcript: HandshakeHash,
    send_tickets: usize,
}

/// The ClientHello is in the transcript, and nothing is sent yet.
pub(super) fn answer(
    upstream: CompleteClientHelloHandling,
    cx: &mut ServerContext<'_>,
    hello: &ClientHelloPayload,
    (share, group): (&KeyShareEntry, &'static dyn SupportedKxGroup),
    identity: Identity,
    resumed: Option<(usize, ServerSessionValue)>,
) -> Next {
    cx.common.optls.negotiated.authentication = Some(identity.algorithm());
    let kind = cx.common.handshake_kind.get_or_insert(HandshakeKind::Full);
    if resumed.is_some() {
        *kind = HandshakeKind::Resumed;
    }
    cx.data.early_data.reject();

    let exchange = hello::Exchange::check(cx, share, group)?;
    let slow_identity = resumed.is_none() && identity.algorithm().is_slow();
    if (exchange.is_slow() || slow_identity) && cx.common.optls.workers.is_full() {
        return Err(HandshakeError::Overloaded.alert(cx.common));
    }

    let pdk_offer = hello.pdk.as_ref().filter(|offer| {
        identity.algorithm().kind() == Kind::Kem
            && offer.fingerprint == identity.fingerprint()
            && hello.preshared_key_offer.is_none()
            && !upstream.config.verifier.offer_client_auth()
    });
    let suite = upstream.suite;
    let answer = Answer {
        upstream,
        hello: hello.clone(),
        identity,
        resumed,
        pdk: pdk_offer.is_some(),
        optls: None,
    };

    let Some(offer) = pdk_offer else {
        let early = match &answer.resumed {
            Some((_, ticket)) => KeyScheduleEarly::new(suite, &ticket.master_secret.0).into(),
            None => KeySchedulePreHandshake::new(suite),
        };
        return exchange.run(cx, answer, early);
    };
    cx.common.optls.negotiated.pdk = true;
    let key = answer.identity.key().clone();
    kem_authentication::decapsulate(cx, &key, &offer.ciphertext.0, move |cx, secret| {
        exchange.run(cx, answer, KeyScheduleEarly::new(suite, secret).into())
    })
}
