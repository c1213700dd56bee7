//! One connection to a server. It is as lean as pgbench is, and the ledger and UmaDB get the same one.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use campaign_ledger::service::Method;
use prost::Message;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

pub const TOKEN: &str = "the-admin-token-of-the-benchmark";

async fn connect(address: &str) -> TcpStream {
    let socket = TcpStream::connect(address).await.expect("the server is up");
    socket.set_nodelay(true).expect("a TCP socket");
    socket
}

pub struct Grpc {
    sender: h2::client::SendRequest<Bytes>,
    address: String,
}

pub struct Answers {
    body: h2::RecvStream,
    buffer: BytesMut,
}

impl Grpc {
    pub async fn new(address: &str) -> Self {
        let (sender, connection) = h2::client::handshake(connect(address).await).await.expect("HTTP/2");
        tokio::spawn(connection);
        Self { sender, address: address.into() }
    }

    pub async fn open(&mut self, path: &str, message: &impl Message) -> Answers {
        let request =
            http::Request::post(format!("http://{}/{path}", self.address)).header("content-type", "application/grpc");
        let request = request
            .header("te", "trailers")
            .header("authorization", format!("Bearer {TOKEN}"))
            .body(())
            .expect("a request");
        let mut frame = Vec::with_capacity(5 + message.encoded_len());
        frame.put_u8(0);
        frame.put_u32(message.encoded_len() as u32);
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
        self.unary(&format!("campaignledger.v1.{}", M::NAME), &request).await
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

    /// Gives the whole response, headers and all.
    pub async fn send(&mut self, line: &str, headers: &str, body: &str) -> &str {
        let request =
            format!("{line} HTTP/1.1\r\nhost: ledger\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        self.socket.write_all(request.as_bytes()).await.expect("an open connection");
        self.buffer.clear();
        loop {
            assert!(self.socket.read_buf(&mut self.buffer).await.expect("an open connection") > 0);
            let Some((head, body)) =
                std::str::from_utf8(&self.buffer).ok().and_then(|text| text.split_once("\r\n\r\n"))
            else {
                continue;
            };
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            if Some(body.len()) == length {
                assert!(head.starts_with("HTTP/1.1 200"), "{line}: {head}{body}");
                return std::str::from_utf8(&self.buffer).expect("text");
            }
        }
    }
}
