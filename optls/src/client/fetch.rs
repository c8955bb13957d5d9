//! One connection: the handshake, `GET /` and its response.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use optls_cli_support::Failure;
use rustls_optls::pki_types::ServerName;
use rustls_optls::tokio::TlsConnector;
use rustls_optls::{ClientConfig, ClientConnection, Handshake, explain};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpStream, lookup_host};

use crate::address::Address;
use crate::http::read_response;

pub struct Target<'a> {
    pub address: &'a Address,
    pub name: ServerName<'static>,
    /// Empty if the client offers everything.
    pub offers: &'a [Handshake],
    pub timeout: Duration,
}

pub struct Fetched {
    /// Just before `connect`.
    pub started: Instant,
    pub responded: Instant,
    pub status: u16,
    pub body: Vec<u8>,
    pub connection: ClientConnection,
}

impl Target<'_> {
    pub fn fetch(&self, config: &Arc<ClientConfig>) -> Result<Fetched, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let outcome = runtime.block_on(async {
            tokio::time::timeout(self.timeout, self.exchange(config.clone().into())).await
        });
        // A name look-up that hangs must not outlast the time limit.
        runtime.shutdown_background();
        outcome.map_err(|_| {
            Failure::new(format!("no complete response within {:?}", self.timeout))
                .help("check that a TLS server is listening there, or raise --timeout")
        })?
    }

    async fn exchange(&self, connector: TlsConnector) -> Result<Fetched, Failure> {
        let Address { host, port } = self.address;
        let addresses: Vec<SocketAddr> = lookup_host((host.as_str(), *port))
            .await
            .map_err(|error| Failure::new(format!("cannot find the host {host}: {error}")))?
            .collect();

        let mut connected = false;
        let connecting = async {
            let socket = TcpStream::connect(&addresses[..]).await?;
            connected = true;
            socket.set_nodelay(true)?;
            Ok(socket)
        };
        let started = Instant::now();
        let stream = connector.connect_with(self.name.clone(), connecting).await;
        let mut stream = stream.map_err(|error| match connected {
            true => self.failure(&error),
            false => Failure::new(format!("cannot connect to {}: {error}", self.address)),
        })?;

        let request = format!(
            "GET / HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n",
            match &self.name {
                ServerName::IpAddress(ip) => SocketAddr::new((*ip).into(), *port).to_string(),
                name => format!("{}:{port}", name.to_str()),
            }
        );
        let sent = async {
            stream.write_all(request.as_bytes()).await?;
            stream.flush().await
        };
        // A server that refuses our certificate closes at once. Its alert says more than our
        // failed write does, so we read in any case.
        let sent = sent.await;
        let response = read_response(&mut stream)
            .await
            .and_then(|it| sent.map(|()| it));
        let (status, body) = response.map_err(|error| self.failure(&error))?;
        let responded = Instant::now();

        // The response is complete, whether or not the server waits for our close_notify.
        let _ = stream.shutdown().await;
        Ok(Fetched {
            started,
            responded,
            status,
            body,
            connection: stream.into_inner().1,
        })
    }

    fn failure(&self, error: &io::Error) -> Failure {
        let offers: Vec<String> = self.offers.iter().map(Handshake::to_string).collect();
        let failure = Failure::new(match offers.is_empty() {
            true => explain(error),
            false => format!("{} failed: {}", offers.join(" or "), explain(error)),
        });
        let tls = error.get_ref().and_then(|inner| inner.downcast_ref());
        match tls.and_then(help) {
            Some(help) => failure.help(help),
            None => failure,
        }
    }
}

fn help(error: &rustls_optls::Error) -> Option<&'static str> {
    use rustls_optls::AlertDescription::{CertificateRequired, HandshakeFailure};
    use rustls_optls::Error::{AlertReceived, InvalidCertificate};
    use rustls_optls::HandshakeError;
    const LOOK: &str =
        "leave out --handshake to see what the server does; its log names both offers";
    match (error, HandshakeError::of(error)) {
        (AlertReceived(HandshakeFailure), _) => Some(LOOK),
        (_, Some(HandshakeError::WrongCertificate { .. })) => Some(LOOK),
        (AlertReceived(CertificateRequired), _) => Some("pass --cert and --key"),
        (InvalidCertificate(_), _) => Some("check --root and --name, or the server's certificate"),
        _ => None,
    }
}
