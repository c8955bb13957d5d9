//! What a user can do about a connection that has failed.

use std::io;

use certgen::{Rule, VerifyError};
use rustls_optls::AlertDescription::{CertificateRequired, HandshakeFailure, UserCanceled};
use rustls_optls::Error::{AlertReceived, InvalidCertificate};
use rustls_optls::{CertificateError, HandshakeError};

pub const RAISE_TIMEOUT: &str = "check that a TLS server is listening there, or raise --timeout";

/// Whether the server has none of the algorithms that we offered.
pub fn is_mismatch(error: &io::Error) -> bool {
    tls_error(error).is_some_and(|error| match HandshakeError::of(error) {
        Some(cause) => matches!(cause, HandshakeError::WrongCertificate { .. }),
        None => *error == AlertReceived(HandshakeFailure),
    })
}

pub fn help(error: &io::Error) -> Option<&'static str> {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, TimedOut, UnexpectedEof};
    const CLOSED: &str = "the server's log has its reason, which may be its --handshake-timeout \
                          or --request-timeout";
    let Some(tls) = tls_error(error) else {
        return match error.kind() {
            BrokenPipe | ConnectionReset | UnexpectedEof => Some(CLOSED),
            TimedOut => Some(RAISE_TIMEOUT),
            _ => None,
        };
    };
    match (tls, HandshakeError::of(tls)) {
        _ if is_mismatch(error) => Some("an optls server's log names both offers"),
        (_, Some(HandshakeError::TimedOut(_))) => Some(RAISE_TIMEOUT),
        (AlertReceived(UserCanceled), _) => Some("raise the server's --handshake-timeout"),
        (AlertReceived(CertificateRequired), _) => Some("pass --cert and --key"),
        (InvalidCertificate(cause), _) if is_for_another_name(cause) => {
            Some("if this is the right server, pass --name one of its certificate's names")
        }
        (InvalidCertificate(_), _) => Some("check --root, or the server's certificate"),
        _ => None,
    }
}

fn is_for_another_name(error: &CertificateError) -> bool {
    let CertificateError::Other(cause) = error else {
        return false;
    };
    let refusal = cause.0.downcast_ref::<VerifyError>();
    refusal.is_some_and(|refusal| refusal.kind == Rule::WrongName)
}

fn tls_error(error: &io::Error) -> Option<&rustls_optls::Error> {
    error.get_ref()?.downcast_ref()
}
