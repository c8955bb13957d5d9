//! The one page that the server has.

use std::io;

use optls_cli_support::printable;
use rustls_optls::ServerConnection;
use rustls_optls::tokio::TlsStream;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::http::{Request, read_request};
use crate::suites;

/// Answers one request, and closes.
pub async fn serve(mut stream: TlsStream<TcpStream, ServerConnection>) -> io::Result<()> {
    let Some(request) = read_request(&mut stream).await? else {
        return stream.shutdown().await;
    };
    let (status, body, with_body) = match request {
        Request::Page { with_body } => ("200 OK", describe(stream.get_ref().1), with_body),
        Request::Refused { status, with_body } => (status, format!("{status}\n"), with_body),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\nAllow: GET, HEAD\r\n\
         Content-Length: {}\r\nConnection: close\r\n\r\n{}",
        body.len(),
        if with_body { &body } else { "" }
    );
    stream.write_all(response.as_bytes()).await?;
    stream.shutdown().await
}

fn describe(connection: &ServerConnection) -> String {
    let handshake = match (
        connection.negotiated_handshake(),
        connection.negotiated_key_exchange_group(),
    ) {
        (Some(handshake), _) => handshake.to_string(),
        (None, Some(group)) => format!("tls/{:?}", group.name()),
        (None, None) => "tls".into(),
    };
    let client = connection.peer_certificates().and_then(|chain| {
        Some(
            certgen::Certificate::from_der(chain.first()?)
                .ok()?
                .subject()
                .to_string(),
        )
    });
    let lines = [
        ("handshake", Some(handshake)),
        (
            "cipher suite",
            Some(suites::name(connection.negotiated_cipher_suite()).into()),
        ),
        ("server name", connection.server_name().map(Into::into)),
        (
            "ALPN",
            connection
                .alpn_protocol()
                .map(|it| String::from_utf8_lossy(it).into()),
        ),
        ("client", client),
    ];
    let known = lines
        .into_iter()
        .filter_map(|(label, value)| Some((label, value?)));
    known
        .map(|(label, value)| format!("{label}: {}\n", printable(&value)))
        .collect()
}
