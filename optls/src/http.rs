//! Just enough HTTP/1.1 to read one request or one response.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt};

const MAX_REQUEST_BYTES: usize = 32 << 10;
const MAX_REQUEST_HEADERS: usize = 128;
const MAX_RESPONSE_BYTES: usize = 16 << 20;
const MAX_RESPONSE_HEADERS: usize = 256;

#[derive(Debug, PartialEq)]
pub enum Request {
    Page {
        with_body: bool,
    },
    Refused {
        status: &'static str,
        with_body: bool,
    },
}

/// `None` if the stream ends before the request's head does.
pub async fn read_request(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Option<Request>> {
    let mut received = Vec::new();
    while stream.read_buf(&mut received).await? > 0 {
        if let Some(request) = parse_request(&received) {
            return Ok(Some(request));
        }
    }
    Ok(None)
}

/// `None` while more of the request's head is to come.
fn parse_request(received: &[u8]) -> Option<Request> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_REQUEST_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let allowed = &received[..received.len().min(MAX_REQUEST_BYTES)];
    let parsed = request.parse(allowed);
    let with_body = request.method != Some("HEAD");
    let status = match parsed {
        Err(_) => "400 Bad Request",
        Ok(head) if head.is_partial() && allowed.len() < MAX_REQUEST_BYTES => return None,
        Ok(head) if head.is_partial() => "431 Request Header Fields Too Large",
        Ok(_) => match (request.method?, request.path?.split('?').next()?) {
            ("GET" | "HEAD", "/") => return Some(Request::Page { with_body }),
            (_, "/") => "405 Method Not Allowed",
            _ => "404 Not Found",
        },
    };
    Some(Request::Refused { status, with_body })
}

/// The status and the body, which ends at its Content-Length or else with the stream.
pub async fn read_response(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<(u16, Vec<u8>)> {
    let invalid = |cause: String| io::Error::new(io::ErrorKind::InvalidData, cause);
    let mut received = Vec::new();
    let mut head = None;
    loop {
        let ended = stream.read_buf(&mut received).await? == 0;
        if received.len() > MAX_RESPONSE_BYTES {
            return Err(invalid(format!(
                "the response is over {} MiB",
                MAX_RESPONSE_BYTES >> 20
            )));
        }
        if head.is_none() {
            head = Head::parse(&received)
                .map_err(|error| invalid(format!("the response is not HTTP: {error}")))?;
        }
        match &head {
            Some(head)
                if head
                    .body_bytes
                    .map_or(ended, |n| received.len() - head.bytes >= n) =>
            {
                let mut body = received.split_off(head.bytes);
                body.truncate(head.body_bytes.unwrap_or(usize::MAX));
                return Ok((head.status, body));
            }
            _ if ended => return Err(invalid("the response is cut off".into())),
            _ => {}
        }
    }
}

struct Head {
    status: u16,
    bytes: usize,
    body_bytes: Option<usize>,
}

impl Head {
    /// `None` while `received` is only a part of it.
    fn parse(received: &[u8]) -> Result<Option<Self>, httparse::Error> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_RESPONSE_HEADERS];
        let mut response = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(bytes) = response.parse(received)? else {
            return Ok(None);
        };
        let mut headers = response.headers.iter();
        let length = headers.find(|header| header.name.eq_ignore_ascii_case("content-length"));
        Ok(Some(Self {
            status: response.code.ok_or(httparse::Error::Status)?,
            bytes,
            body_bytes: length.and_then(|header| str::from_utf8(header.value).ok()?.parse().ok()),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::{Request, parse_request};

    fn refused(status: &'static str, with_body: bool) -> Option<Request> {
        Some(Request::Refused { status, with_body })
    }

    #[test]
    fn limit_on_a_requests_head_is_exact_even_if_it_arrives_whole() {
        let of_length = |bytes: usize| {
            let head = format!("{:x<1$}\r\n\r\n", "GET / HTTP/1.1\r\nX: ", bytes - 4);
            parse_request(head.as_bytes())
        };
        assert_eq!(of_length(32_768), Some(Request::Page { with_body: true }));
        assert_eq!(
            of_length(32_769),
            refused("431 Request Header Fields Too Large", true)
        );
    }

    #[test]
    fn head_request_gets_no_body_even_when_refused() {
        let request = parse_request(b"HEAD /other HTTP/1.1\r\n\r\n");
        assert_eq!(request, refused("404 Not Found", false));
    }

    #[tokio::test]
    async fn body_ends_at_its_content_length() {
        let mut response = &b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npage and more"[..];
        let read = super::read_response(&mut response).await.unwrap();
        assert_eq!(read, (200, b"page".to_vec()));
    }
}
