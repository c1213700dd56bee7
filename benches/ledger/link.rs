//! One connection to a server. It is as lean as pgbench is, and the ledger and UmaDB get the same one.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use campaign_ledger::service::Method;
use http::{HeaderValue, header};
use prost::Message;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

pub const BEARER: &str = "Bearer the-admin-token-of-the-benchmark";
pub const TOKEN: &str = BEARER.split_at("Bearer ".len()).1;

async fn connect(address: &str) -> TcpStream {
    let socket = TcpStream::connect(address).await.expect("the server is up");
    socket.set_nodelay(true).expect("a TCP socket");
    socket
}

#[derive(Clone)]
pub struct Grpc {
    sender: h2::client::SendRequest<Bytes>,
    address: String,
    /// The last call's path and URI. A caller makes the same call again and again.
    last: (String, http::Uri),
}

pub struct Answers {
    body: h2::RecvStream,
    buffer: BytesMut,
}

impl Grpc {
    pub async fn new(address: &str) -> Self {
        let (sender, connection) = h2::client::handshake(connect(address).await).await.expect("HTTP/2");
        tokio::spawn(connection);
        Self { sender, address: address.into(), last: Default::default() }
    }

    /// A link for each caller, spread evenly over so many connections.
    pub async fn pool(address: &str, callers: usize, connections: usize) -> Vec<Self> {
        let mut links = Vec::new();
        for _ in 0..connections {
            links.push(Self::new(address).await);
        }
        links.into_iter().cycle().take(callers).collect()
    }

    pub async fn open(&mut self, path: &str, message: &impl Message) -> Answers {
        if self.last.0 != path {
            self.last = (path.into(), format!("http://{}/{path}", self.address).parse().expect("a URI"));
        }
        let mut request = http::Request::post(self.last.1.clone()).body(()).expect("a request");
        request.headers_mut().extend([
            (header::CONTENT_TYPE, const { HeaderValue::from_static("application/grpc") }),
            (header::TE, const { HeaderValue::from_static("trailers") }),
            (header::AUTHORIZATION, const { HeaderValue::from_static(BEARER) }),
        ]);
        let length = message.encoded_len();
        let mut frame = Vec::with_capacity(5 + length);
        frame.put_u8(0);
        frame.put_u32(length as u32);
        message.encode_raw(&mut frame);
        std::future::poll_fn(|context| self.sender.poll_ready(context)).await.expect("an open connection");
        let (response, mut stream) = self.sender.send_request(request, false).expect("an open connection");
        stream.send_data(frame.into(), true).expect("an open stream");
        let (head, body) = response.await.expect("an answer").into_parts();
        assert!(
            !head.headers.contains_key("grpc-status"),
            "{path} was refused: {:?}",
            head.headers.get("grpc-message")
        );
        Answers { body, buffer: BytesMut::new() }
    }

    pub async fn unary<A: Message + Default>(&mut self, path: &str, message: &impl Message) -> A {
        let mut answers = self.open(path, message).await;
        let answer = answers.next().await;
        assert_eq!(answers.body.trailers().await.expect("trailers").expect("trailers")["grpc-status"], "0");
        answer
    }

    pub async fn call<M: Method>(&mut self, request: M) -> M::Answer {
        self.unary(&format!("campaignledger.v1.{}", M::PATH), &request).await
    }
}

impl Answers {
    pub async fn next<A: Message + Default>(&mut self) -> A {
        while self.buffer.len() < 5 || self.buffer.len() < 5 + (&self.buffer[1..]).get_u32() as usize {
            let data = self.body.data().await.expect("more of the stream").expect("a sound stream");
            self.body.flow_control().release_capacity(data.len()).expect("an open stream");
            self.buffer.extend_from_slice(&data);
        }
        self.buffer.advance(1);
        let length = self.buffer.get_u32() as usize;
        A::decode(self.buffer.split_to(length)).expect("a sound message")
    }
}

/// HTTP/1.1, kept alive.
pub struct Http {
    socket: TcpStream,
    buffer: Vec<u8>,
}

impl Http {
    pub async fn new(address: &str) -> Self {
        Self { socket: connect(address).await, buffer: Vec::with_capacity(8 << 10) }
    }

    /// Signs in to the console, and gives the header that holds the cookie.
    pub async fn sign_in(&mut self, token: &str) -> String {
        let signed_in = self.send("POST /sign-in", "origin: http://ledger", &format!("secret={token}")).await;
        String::from_utf8_lossy(signed_in)
            .lines()
            .find_map(|line| line.strip_prefix("set-"))
            .expect("a cookie")
            .to_owned()
    }

    /// Gives the whole response, headers and all.
    pub async fn send(&mut self, line: &str, headers: &str, body: &str) -> &[u8] {
        let request =
            format!("{line} HTTP/1.1\r\nhost: ledger\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        self.socket.write_all(request.as_bytes()).await.expect("an open connection");
        self.buffer.clear();
        loop {
            assert!(self.socket.read_buf(&mut self.buffer).await.expect("an open connection") > 0);
            let Some(end) = self.buffer.windows(4).position(|bytes| bytes == b"\r\n\r\n") else { continue };
            let (head, body) = (std::str::from_utf8(&self.buffer[..end]).expect("text"), &self.buffer[end + 4..]);
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            if length.map_or(body.ends_with(b"\r\n0\r\n\r\n"), |length: usize| body.len() == length) {
                assert!(head.starts_with("HTTP/1.1 200"), "{line}: {head}{}", String::from_utf8_lossy(body));
                return &self.buffer;
            }
        }
    }
}
