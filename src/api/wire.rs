//! Messages as bytes, in either encoding, and the framing that gRPC and Connect streams share.

use bytes::{Buf, BufMut, Bytes};
use tonic::{
    Code, Status,
    codec::{BufferSettings, Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
};

use crate::{
    error::{Error, Result},
    limits::FILE_BYTES,
    paging::Encoding,
    refusal,
    service::Wire,
};

impl Encoding {
    pub fn decode<M: Wire>(self, bytes: Bytes) -> Result<M> {
        if self == Self::Proto {
            return M::decode(bytes).map_err(|error| refusal!(MalformedRequest, "{error}"));
        }
        // The second, slower reading only finds the field at fault.
        serde_json::from_slice(&bytes).map_err(|error| {
            let traced = serde_path_to_error::deserialize::<_, M>(&mut serde_json::Deserializer::from_slice(&bytes));
            explain_json(&traced.err().map(|error| error.path().to_string()).unwrap_or_default(), &error.to_string())
        })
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

pub fn explain_json(path: &str, problem: &str) -> Error {
    let problem = match problem {
        _ if problem.contains("untagged enum")
            || problem.contains("invalid digit")
            || problem.contains("to fit in target type") =>
        {
            "it must be a whole number, within the field's range"
        }
        _ => problem,
    };
    let place =
        if path.len() > 1 { format!("{path}: ") } else { "the request is not valid JSON for this method: ".to_owned() };
    refusal!(MalformedRequest, "{place}{problem}")
}

pub fn too_large(limit: usize) -> Error {
    refusal!(TooLarge, "the request is larger than the limit of {} MiB", limit.min(FILE_BYTES) >> 20)
}

/// What tonic found wrong with a stream of frames.
pub fn bad_frame(status: &Status, limit: usize) -> Error {
    if status.code() == Code::OutOfRange {
        too_large(limit)
    } else {
        refusal!(MalformedRequest, "the request's framing is wrong: {}", status.message())
    }
}

/// Leaves the encoding to [`Encoding`], so that one table of methods serves every protocol.
#[derive(Clone, Copy)]
pub struct Frames;

/// Most messages are a few hundred bytes, and tonic's buffers start at 8 KiB.
fn buffers() -> BufferSettings {
    BufferSettings::new(1 << 10, 16 << 10)
}

impl Codec for Frames {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Frames {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, item: Bytes, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put(item);
        Ok(())
    }

    fn buffer_settings(&self) -> BufferSettings {
        buffers()
    }
}

impl Decoder for Frames {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, frame: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(frame.copy_to_bytes(frame.remaining())))
    }

    fn buffer_settings(&self) -> BufferSettings {
        buffers()
    }
}
