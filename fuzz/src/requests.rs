//! HTTP. What is read must not depend on how the bytes are divided on their way.

use std::io::Read;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use tokio::io::{AsyncRead, ReadBuf};

use crate::Target;
use crate::http::{read_request, read_response};
use crate::input::chosen;

/// The requests that `optls server` reads, and the responses that `optls client` does.
pub const HTTP: Target = Target {
    name: "http",
    run,
    seeds,
};

/// A stream that gives at most `step` bytes at a time.
struct Trickle<'a> {
    bytes: &'a [u8],
    step: usize,
}

impl AsyncRead for Trickle<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<std::io::Result<()>> {
        let room = buffer.initialize_unfilled_to(self.step.min(buffer.remaining()));
        let read = self.bytes.read(room);
        Poll::Ready(read.map(|count| buffer.advance(count)))
    }
}

fn at_once<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("it waits on a stream that is always ready"),
    }
}

fn run(input: &[u8]) -> bool {
    let Some((&step, bytes)) = input.split_first() else {
        return false;
    };
    let read = |step| {
        (
            at_once(read_request(&mut Trickle { bytes, step })).unwrap(),
            at_once(read_response(&mut Trickle { bytes, step })).ok(),
        )
    };
    let whole = read(usize::MAX);
    assert_eq!(read(usize::from(step) + 1), whole);
    matches!(
        whole,
        (Some(crate::http::Request::Page { .. }), _) | (_, Some(_))
    )
}

fn seeds() -> Vec<Vec<u8>> {
    let messages = [
        "GET /?a=b HTTP/1.1\r\nHost: localhost\r\n\r\n",
        "HEAD / HTTP/1.0\n\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npage",
        "HTTP/1.0 404 Not Found\r\n\r\nuntil the end",
    ];
    messages.map(|message| chosen(6, message)).into()
}
