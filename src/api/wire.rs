//! Messages as bytes, in either encoding, and the framing that gRPC and Connect streams share.

use std::cmp::Ordering;

use axum::body::Body;
use bytes::{Buf, Bytes};
use futures_util::{StreamExt, TryStreamExt};
use tonic::{
    Code, Status, Streaming,
    codec::{CompressionEncoding, DecodeBuf, Decoder},
};

use super::{json, routes::Route};
use crate::{
    error::{Error, Result},
    limits::FILE_BYTES,
    paging::Encoding,
    refusal, require,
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

/// The one message in a whole body, and whether it is packed.
pub fn only_message(mut body: Bytes, route: Route) -> Result<(bool, Bytes)> {
    require!(!body.is_empty(), MalformedRequest, "the request did not arrive");
    let cut_short = || refusal!(MalformedRequest, "the request's framing is wrong: it ends in the middle of a message");
    let flags = body.get_u8();
    require!(flags <= 1, MalformedRequest, "the request's framing is wrong: a message's flags are 0 or 1, not {flags}");
    let length = body.try_get_u32().map_err(|_| cut_short())? as usize;
    match length.cmp(&body.len()) {
        _ if length > route.largest => Err(too_large(route.largest)),
        Ordering::Greater => Err(cut_short()),
        Ordering::Less => Err(refusal!(MalformedRequest, "this method takes one message, and got more")),
        Ordering::Equal => Ok((flags == 1, body)),
    }
}

/// The messages of an upload, unpacked, as they arrive.
pub fn messages(body: Body, route: Route, is_packed: bool) -> Answers<Bytes> {
    let compression = is_packed.then_some(CompressionEncoding::Gzip);
    let messages = Streaming::new_request(Frames, body, compression, Some(route.largest));
    messages.map_err(move |status| bad_frame(&status, route.largest)).boxed()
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
}
