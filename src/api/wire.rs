//! Messages as bytes, in either encoding, and the framing that gRPC and Connect streams share.

use std::sync::Arc;

use axum::body::Body;
use bytes::{Buf, Bytes};
use futures_util::StreamExt;
use tonic::{
    Code, Status, Streaming,
    codec::{BufferSettings, CompressionEncoding, DecodeBuf, Decoder},
};

use super::{json, routes::Route};
use crate::{
    access::Seat,
    error::{Error, Result},
    limits::FILE_BYTES,
    paging::Encoding,
    refusal,
    service::{Answers, Wire},
};

impl Encoding {
    pub fn decode<M: Wire>(self, bytes: Bytes) -> Result<M> {
        if self == Self::Proto {
            return M::decode(bytes).map_err(|error| refusal!(MalformedRequest, "{error}"));
        }
        serde_json::from_slice(&bytes).or_else(|error| json::read_again(&bytes, &error))
    }

    pub fn encode(self, message: &impl Wire) -> Result<Bytes> {
        match self {
            Self::Proto => Ok(message.encode_to_vec().into()),
            Self::Json => serde_json::to_vec(message)
                .map(Bytes::from)
                .map_err(|error| refusal!(Internal, "the answer has no JSON form: {error}")),
        }
    }
}

/// A message with the flags and the length that go before it in a stream.
pub fn envelope(flags: u8, message: &[u8]) -> Bytes {
    [&[flags][..], &(message.len() as u32).to_be_bytes(), message].concat().into()
}

/// The messages of a request's stream, unpacked. What that adds counts against the caller's share too.
pub fn messages(body: Body, route: Route, is_packed: bool, seat: Arc<Seat>) -> Answers<Bytes> {
    let compression = is_packed.then_some(CompressionEncoding::Gzip);
    let counted = move |message: Result<Bytes, Status>| {
        let message = message.map_err(|status| bad_frame(&status, route.largest))?;
        if is_packed && !route.is_upload {
            seat.hold_request(message.len(), route.takes_file())?;
        }
        Ok(message)
    };
    Streaming::new_request(Frames, body, compression, Some(route.largest)).map(counted).boxed()
}

pub fn too_large(limit: usize) -> Error {
    refusal!(TooLarge, "the request is larger than the limit of {} MiB", limit.min(FILE_BYTES) >> 20)
}

/// What tonic found wrong with a stream of frames.
fn bad_frame(status: &Status, limit: usize) -> Error {
    if matches!(status.code(), Code::OutOfRange | Code::ResourceExhausted) {
        too_large(limit)
    } else {
        refusal!(MalformedRequest, "the request's framing is wrong: {}", status.message())
    }
}

/// Leaves the encoding to [`Encoding`], so that one table of methods serves every protocol.
struct Frames;

impl Decoder for Frames {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, frame: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(frame.copy_to_bytes(frame.remaining())))
    }

    /// Most messages are a few hundred bytes, and tonic's buffers start at 8 KiB.
    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(1 << 10, 16 << 10)
    }
}
