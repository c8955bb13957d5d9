//! The server's encrypted flight, from EncryptedExtensions on.

use std::mem;

use optls_algorithms::Kind;

use super::super::{
    emit_certificate_tls13, emit_certificate_verify_tls13, emit_encrypted_extensions,
    emit_finished_tls13, max_early_data_size, EarlyDataDecision,
};
use super::client_certificate::Wanted;
use super::hello::refuse_share;
use super::{kemtls, proof, Answer, Next, Session};
use crate::common_state::HandshakeFlightTls13;
use crate::msgs::handshake::{HandshakeMessagePayload, HandshakePayload};
use crate::server::hs::ServerContext;
use crate::step::after;
use crate::tls13::key_schedule::optls::{certificate_verify_mac, Log};
use crate::tls13::key_schedule::KeyScheduleHandshake;
use crate::trace::Computation;
use crate::DigitallySignedStruct;

impl Answer {
    pub(super) fn send_flight(
        self,
        cx: &mut ServerContext<'_>,
        mut keys: KeyScheduleHandshake,
    ) -> Next {
        let Self {
            mut upstream,
            identity,
            ..
        } = self;
        let randoms = upstream.randoms;
        let mut session = Session {
            config: upstream.config,
            suite: upstream.suite,
            transcript: upstream.transcript,
            send_tickets: upstream.send_tickets,
        };
        let config = session.config.clone();

        let mut flight = HandshakeFlightTls13::new(&mut session.transcript);
        let early_data = emit_encrypted_extensions(
            &mut flight,
            session.suite,
            cx,
            &mut None,
            &self.hello,
            self.resumed
                .as_ref()
                .map(|(index, ticket)| (*index, ticket)),
            mem::take(&mut upstream.extra_exts),
            &config,
            session.send_tickets,
        )?;
        let skip = (early_data == EarlyDataDecision::RequestedButRejected)
            .then(|| max_early_data_size(config.max_early_data_size));
        keys.set_handshake_decrypter(skip, cx.common);

        if self.resumed.is_some() || self.pdk {
            let keys = emit_finished_tls13(flight, &randoms, cx, keys, &config);
            return Ok(proof::expect_client(cx, session, keys, None, None));
        }

        let algorithm = identity.algorithm();
        let wanted = config
            .verifier
            .offer_client_auth()
            .then(|| Wanted::like(algorithm));
        if let Some(wanted) = wanted {
            flight.add(wanted.request(&config));
        }
        emit_certificate_tls13(&mut flight, identity.chain(), None);

        if let Some(optls) = self.optls {
            // The client needs our certificate to start on SS: send it before we wait for ours.
            flight.finish(cx.common);
            return after(cx, optls.server_static, move |cx, outcome| {
                let secret = outcome.map_err(|error| refuse_share(cx, error))?.as_bytes();
                let hash = session.transcript.current_hash();
                let mac = certificate_verify_mac(session.suite, secret, hash.as_ref());
                keys.set_master_input(secret);

                let mut flight = HandshakeFlightTls13::new(&mut session.transcript);
                flight.add(HandshakeMessagePayload(
                    HandshakePayload::CertificateVerify(DigitallySignedStruct::new(
                        identity.scheme(),
                        mac.as_ref().to_vec(),
                    )),
                ));
                let keys = emit_finished_tls13(flight, &randoms, cx, keys, &config);
                let ephemeral = Some(optls.ephemeral);
                Ok(proof::expect_client(cx, session, keys, wanted, ephemeral))
            });
        }

        if algorithm.kind() == Kind::Kem {
            flight.finish(cx.common);
            let log = Log {
                sink: config.key_log.clone(),
                client_random: randoms.client,
            };
            return Ok(kemtls::expect_encapsulation(
                session, keys, log, identity, wanted,
            ));
        }

        let stopwatch = cx.common.optls.recorder.stopwatch.clone();
        stopwatch.time(Computation::Signing, || {
            let key = &*identity.certified_key().key;
            emit_certificate_verify_tls13(&mut flight, cx.common, key, &[identity.scheme()])
        })?;
        let keys = emit_finished_tls13(flight, &randoms, cx, keys, &config);
        Ok(proof::expect_client(cx, session, keys, wanted, None))
    }
}
