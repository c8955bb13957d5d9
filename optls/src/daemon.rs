//! What the server and the tunnel do to start, to reload and to stop.

use std::io;
use std::net::UdpSocket;
use std::time::Duration;

use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
use optls::address::Address;
use optls_support::{Failure, print};
use tokio::net::{TcpListener, TcpSocket, lookup_host};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::credentials::{Credentials, Files};

/// How often the files are checked for changes.
const WATCH_PERIOD: Duration = Duration::from_millis(500);
const BACKLOG: u32 = 1024;
/// How many free ports of TCP we try, to find one that is free for UDP too.
const PORT_TRIES: u32 = 10;

/// Listens on TCP and, if `with_udp`, on the same port of UDP.
pub async fn bind(
    address: &Address,
    with_udp: bool,
) -> Result<(TcpListener, Option<UdpSocket>), Failure> {
    // A relayed connection takes two descriptors, and the usual soft limit is 1,024.
    let _ = getrlimit(RLIMIT_NOFILE).and_then(|(_, hard)| setrlimit(RLIMIT_NOFILE, hard, hard));
    let failure = |protocol, error| {
        Failure::new(format!("cannot listen on {protocol}{address}: {error}"))
            .help("pass --listen another address; port 0 takes a free one")
    };
    let mut tries = 1..PORT_TRIES;
    loop {
        let listener = bind_tcp(address)
            .await
            .map_err(|error| failure("", error))?;
        let bound = listener.local_addr()?;
        match with_udp.then(|| UdpSocket::bind(bound)).transpose() {
            Ok(datagrams) => return Ok((listener, datagrams)),
            Err(_) if address.port == 0 && tries.next().is_some() => {}
            Err(error) => return Err(failure("UDP ", error)),
        }
    }
}

/// Says on standard output that we are ready.
pub fn announce(listener: &TcpListener) -> Result<(), Failure> {
    print(format!("listening on {}\n", listener.local_addr()?))
}

async fn bind_tcp(address: &Address) -> io::Result<TcpListener> {
    let mut found = lookup_host((address.host.as_str(), address.port)).await?;
    let address = found.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = match address.is_ipv4() {
        true => TcpSocket::new_v4()?,
        false => TcpSocket::new_v6()?,
    };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Resolves at SIGTERM or SIGINT. The handlers are in place when this returns.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// From now on, has `install` take up `files` whenever they change, and on SIGHUP.
pub fn keep_reloading(
    mut files: Files,
    mut install: impl FnMut(&Credentials) -> Result<(), Failure> + Send + 'static,
) -> io::Result<()> {
    keep_calling(move |is_asked| files.refresh(is_asked, &mut install))
}

/// Calls `refresh`, which may block, with `false` after each period and with `true` on SIGHUP.
fn keep_calling(mut refresh: impl FnMut(bool) + Send + 'static) -> io::Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    tokio::spawn(async move {
        loop {
            let is_asked = timeout(WATCH_PERIOD, hangup.recv()).await.is_ok();
            // After `block_in_place`, this task could run on in a stopped runtime, whose timers panic.
            let refreshing = spawn_blocking(move || {
                refresh(is_asked);
                refresh
            });
            let Ok(returned) = refreshing.await else {
                return;
            };
            refresh = returned;
        }
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};
    use std::thread;

    use super::*;

    /// Tells whether it was dropped by a panic.
    struct Witness(Sender<bool>);

    impl Drop for Witness {
        fn drop(&mut self) {
            let _ = self.0.send(thread::panicking());
        }
    }

    #[test]
    fn stopping_during_a_reload_does_not_panic() {
        let ((begin, begun), (finish, finished)) = (channel(), channel());
        let (report, panicked) = channel();
        let witness = Witness(report);
        let reload = move |_| {
            let _held = &witness;
            begin.send(()).unwrap();
            finished.recv().unwrap()
        };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        runtime.block_on(async { keep_calling(reload) }).unwrap();
        begun.recv().unwrap();

        // This waits in vain for the reload, while the rest of the runtime stops.
        runtime.shutdown_timeout(WATCH_PERIOD);
        finish.send(()).unwrap();
        assert!(!panicked.recv().unwrap());
    }
}
