//! gzip, both ways. Each protocol has its own two headers for it.

use std::{io::Read, sync::Arc};

use bytes::Bytes;
use flate2::{
    Compression,
    read::{GzEncoder, MultiGzDecoder},
};
use futures_util::{StreamExt, TryStreamExt};
use http::HeaderMap;

use super::{
    routes::Route,
    wire::{envelope, too_large},
};
use crate::{
    access::Seat,
    error::{Result, blocking_if},
    limits::REQUEST_BYTES,
    refusal, require,
    service::Answers,
};

pub const GZIP: &str = "gzip";
/// A smaller answer would gain less on the network than it costs to pack. A command's is smaller.
const WORTH_PACKING: usize = 4 << 10;
/// A larger one is packed off the threads that serve calls.
const SHORT_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub struct Headers {
    /// How this side's messages are packed.
    pub encoding: &'static str,
    /// What this side can unpack.
    pub accepted: &'static str,
}

pub const GRPC: Headers = Headers { encoding: "grpc-encoding", accepted: "grpc-accept-encoding" };
pub const CONNECT_UNARY: Headers = Headers { encoding: "content-encoding", accepted: "accept-encoding" };
pub const CONNECT_STREAM: Headers =
    Headers { encoding: "connect-content-encoding", accepted: "connect-accept-encoding" };

/// What one request says of itself and of its answer.
#[derive(Clone, Copy)]
pub struct Packing {
    pub is_packed: bool,
    pub takes_packed: bool,
    is_known: bool,
}

impl Packing {
    pub fn of(headers: &HeaderMap, names: Headers) -> Self {
        let sent = headers.get(names.encoding).map_or(&b"identity"[..], |value| value.as_bytes());
        let is_packed = sent.eq_ignore_ascii_case(GZIP.as_bytes());
        let is_gzip = |offer: &str| {
            let (name, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
            name.trim().eq_ignore_ascii_case(GZIP) && weight.trim().trim_start_matches("q=").parse() != Ok(0.0)
        };
        let offers = headers.get_all(names.accepted).iter().filter_map(|value| value.to_str().ok());
        let takes_packed = offers.flat_map(|offers| offers.split(',')).any(is_gzip);
        Self { is_packed, takes_packed, is_known: is_packed || sent.eq_ignore_ascii_case(b"identity") }
    }

    pub fn check(self) -> Result {
        require!(self.is_known, UnknownCompression, "send the request as it is, or packed with gzip");
        Ok(())
    }

    /// Unpacks a whole body, as far as the method's limit.
    pub async fn unpack(self, bytes: Bytes, route: Route, seat: &Arc<Seat>) -> Result<Bytes> {
        if !self.is_packed || bytes.is_empty() {
            return Ok(bytes);
        }
        let seat = seat.clone();
        blocking_if(route.takes_file(), move || {
            let mut unpacker = MultiGzDecoder::new(&bytes[..]);
            let mut unpacked = Vec::new();
            // Each part is counted before the next is made.
            loop {
                let part = unpacker.by_ref().take(REQUEST_BYTES as u64 / 4).read_to_end(&mut unpacked);
                match part.map_err(|error| refusal!(MalformedRequest, "the request's gzip is broken: {error}"))? {
                    0 => return Ok(unpacked.into()),
                    _ if unpacked.len() > route.largest => return Err(too_large(route.largest)),
                    size => seat.hold_request(size, route.takes_file())?,
                }
            }
        })
        .await
    }

    /// An answer as it is to be sent, and whether that is packed.
    pub async fn pack(self, answer: Bytes) -> Result<(bool, Bytes)> {
        if !self.takes_packed || answer.len() < WORTH_PACKING {
            return Ok((false, answer));
        }
        blocking_if(answer.len() > SHORT_BYTES, move || {
            let mut packed = Vec::new();
            let is_whole = GzEncoder::new(&answer[..], Compression::fast()).read_to_end(&mut packed).is_ok();
            Ok(if is_whole && packed.len() < answer.len() { (true, packed.into()) } else { (false, answer) })
        })
        .await
    }

    /// A message in its envelope, which keeps the caller's seat until it is sent.
    pub async fn envelope(self, answer: Bytes, seat: Arc<Seat>) -> Result<Bytes> {
        let (is_packed, answer) = self.pack(answer).await?;
        Ok(seat.until_sent(envelope(is_packed.into(), &answer)))
    }

    pub fn envelopes(self, answers: Answers<Bytes>, seat: Arc<Seat>) -> Answers<Bytes> {
        answers.and_then(move |answer| self.envelope(answer, seat.clone())).boxed()
    }
}
