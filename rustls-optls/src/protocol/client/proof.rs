//! The client in TLS 1.3 and OPTLS, which differ in what a CertificateVerify holds.

use std::fmt;

use optls_algorithms::SharedSecret;

use super::super::ExpectFinished;
use super::{CertifiedServer, Next};
use crate::client::common::ClientAuthDetails;
use crate::client::danger::HandshakeSignatureValid;
use crate::client::hs::{ClientContext, NextState};
use crate::client::ClientConnectionData;
use crate::msgs::handshake::HandshakePayload;
use crate::msgs::message::{Message, MessagePayload};
use crate::offer::Offer;
use crate::operations::PeerKey;
use crate::proof::{check_mac, check_signature};
use crate::sign::Signer;
use crate::step::{after, Step};
use crate::tls13::construct_server_verify_message;
use crate::tls13::key_schedule::optls::certificate_verify_mac;
use crate::trace::{Computation, Secret};
use crate::work::Job;
use crate::{Error, HandshakeError, HandshakeType, SignatureScheme};

/// TLS 1.3.
pub(super) fn expect_signature(cx: &mut ClientContext<'_>, mut server: CertifiedServer) -> Next {
    let stopwatch = cx.common.optls.recorder.stopwatch.clone();
    cx.common.optls.negotiated.client_has_certificate = matches!(
        server.state.client_auth,
        Some(ClientAuthDetails::Verify { .. })
    );
    server.prove_with(move |signer, message| {
        stopwatch.time(Computation::Signing, || signer.sign(message))
    });
    Ok(Box::new(ExpectProof { server, mac: None }))
}

/// OPTLS. SS runs while the server's CertificateVerify is on its way, and SC beside it.
pub(super) fn expect_mac(
    cx: &mut ClientContext<'_>,
    mut server: CertifiedServer,
    offer: Offer,
) -> Next {
    let Offer {
        settings, share, ..
    } = offer;
    let group = share.key.algorithm();
    let Some(server_ephemeral) = share
        .server_key()
        .filter(|_| server.key.algorithm() == group)
    else {
        let error = HandshakeError::WrongCertificate {
            found: server.key.algorithm(),
            wanted: format!("{group}, the group of the key exchange"),
        };
        return Err(error.alert(cx.common));
    };

    let stopwatch = cx.common.optls.recorder.stopwatch.clone();
    let is_cached = |_: &_| {
        settings
            .cached
            .as_ref()
            .is_some_and(|it| it.key == server.key)
    };
    let early = share.early_static_secret.clone().filter(is_cached);
    cx.common.optls.negotiated.cached = early.is_some();
    let server_static = early.unwrap_or_else(|| {
        let own = Job::done(share.key.clone());
        PeerKey::new(server.key.clone()).derive(own, Secret::ServerStatic, &stopwatch)
    });

    let client_static = server
        .settle_client_identity(cx, &settings, |identity| identity.algorithm() == group)
        .map(|identity| {
            let own = Job::done(identity.key().clone());
            server_ephemeral.derive(own, Secret::ClientStatic, &stopwatch)
        });
    if let Some(client_static) = &client_static {
        cx.common.optls.workers.submit(&server_static);
        cx.common.optls.workers.submit(client_static);
    }

    after(cx, server_static.clone(), move |cx, outcome| {
        outcome.map_err(|error| HandshakeError::in_certificate(error).alert(cx.common))?;
        let mac = Some(MacSecrets {
            server_static,
            client_static,
        });
        Ok(Box::new(ExpectProof { server, mac }))
    })
}

struct MacSecrets {
    /// SS, which is done.
    server_static: Job<SharedSecret>,
    /// SC, if we authenticate too.
    client_static: Option<Job<SharedSecret>>,
}

struct ExpectProof {
    server: CertifiedServer,
    /// Present in OPTLS.
    mac: Option<MacSecrets>,
}

impl Step for ExpectProof {
    type Data = ClientConnectionData;

    fn receive(self, cx: &mut ClientContext<'_>, message: Message<'_>) -> Next {
        let proof = require_handshake_msg!(
            message,
            HandshakeType::CertificateVerify,
            HandshakePayload::CertificateVerify
        )?;
        let Self { mut server, mac } = self;
        let (state, algorithm) = (&mut server.state, server.key.algorithm());
        let (suite, hash) = (state.suite, state.transcript.current_hash());
        state.transcript.add_message(&message);

        let Some(mac) = mac else {
            let valid = check_signature(cx.common, algorithm, proof, || {
                let signed = construct_server_verify_message(&hash);
                let leaf = &state.server_cert.cert_chain[0];
                state
                    .config
                    .verifier
                    .verify_tls13_signature(signed.as_ref(), leaf, proof)
            })?;
            return Ok(server.expect_finished(cx, valid));
        };

        let secret = mac
            .server_static
            .wait()
            .map_err(HandshakeError::Computation)?;
        let valid = check_mac(cx.common, algorithm, proof, suite, secret, &hash)?;
        state.key_schedule.set_master_input(secret.as_bytes());

        let Some(client_static) = mac.client_static else {
            return Ok(server.expect_finished(cx, valid));
        };
        after(cx, client_static, move |cx, secret| {
            let secret = secret.map_err(|it| HandshakeError::in_key_share(it).alert(cx.common))?;
            let secret = SharedSecret::new(secret.as_bytes());
            server.prove_with(move |_, message| {
                // What upstream asks to have signed ends with the transcript hash.
                let hash = &message[message.len() - suite.common.hash_provider.output_len()..];
                Ok(certificate_verify_mac(suite, secret.as_bytes(), hash)
                    .as_ref()
                    .to_vec())
            });
            Ok(server.expect_finished(cx, valid))
        })
    }
}

impl CertifiedServer {
    /// Has `prove` fill our CertificateVerify, if we send one. It gets the resolver's signer.
    fn prove_with(
        &mut self,
        prove: impl Fn(&dyn Signer, &[u8]) -> Result<Vec<u8>, Error> + Send + Sync + 'static,
    ) {
        self.state.client_auth = self.state.client_auth.take().map(|answer| match answer {
            ClientAuthDetails::Verify {
                certkey,
                signer,
                auth_context_tls13,
                compressor,
            } => ClientAuthDetails::Verify {
                certkey,
                signer: Box::new(Prover { signer, prove }),
                auth_context_tls13,
                compressor,
            },
            empty => empty,
        });
    }

    /// Hands back to upstream, which checks the server's Finished and sends our flight.
    fn expect_finished(
        self,
        cx: &mut ClientContext<'_>,
        valid: HandshakeSignatureValid,
    ) -> NextState<'static> {
        let state = self.state;
        cx.common.peer_certificates = Some(state.server_cert.cert_chain);
        Box::new(ExpectFinished {
            config: state.config,
            server_name: state.server_name,
            randoms: state.randoms,
            suite: state.suite,
            transcript: state.transcript,
            key_schedule: state.key_schedule,
            kx_group: state.kx_group,
            client_auth: state.client_auth,
            cert_verified: self.verified,
            sig_verified: valid,
            ech_retry_configs: state.ech_retry_configs,
        })
    }
}

struct Prover<F> {
    signer: Box<dyn Signer>,
    prove: F,
}

impl<F: Fn(&dyn Signer, &[u8]) -> Result<Vec<u8>, Error> + Send + Sync> Signer for Prover<F> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        (self.prove)(&*self.signer, message)
    }

    fn scheme(&self) -> SignatureScheme {
        self.signer.scheme()
    }
}

impl<F> fmt::Debug for Prover<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.signer.fmt(f)
    }
}
