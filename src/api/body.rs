//! Taking in a call: who sends it, and its body, within that caller's share of the server.

use std::time::Duration;

use axum::body::Body;
use bytes::{Bytes, BytesMut};
use futures_util::{TryStreamExt, future};
use http::HeaderMap;

use super::{
    headers::authenticate,
    packing::Packing,
    routes::{Messages, Route},
    wire::{self, too_large},
};
use crate::{
    access::Caller,
    error::{Error, Refusal, Result},
    limits::{FILE_BYTES, IDLE, REQUEST_BYTES},
    paging::Encoding,
    require,
    service::App,
};

/// The flags and the length before each message of a stream.
pub const FRAME_BYTES: usize = 5;
/// A client that streams its request may wait for an answer before it ends it.
const BRIEFLY: Duration = Duration::from_secs(1);

pub async fn caller(
    app: &App,
    headers: &HeaderMap,
    route: Route,
    encoding: Encoding,
    packing: Packing,
) -> Result<Caller> {
    let caller = Caller { encoding: Some(encoding), ..authenticate(app, headers).await? };
    // The gate would say so too, but only once the file was in memory.
    require!(caller.is_gm() || !route.takes_file(), NotAllowed, "only the GM brings in files; ask them");
    packing.check()?;
    Ok(caller)
}

/// Reads a whole body. Once the call is refused it keeps nothing but reads on for a while, since a client that is cut
/// off while it sends never sees the answer.
pub async fn read(body: Body, route: Route, limit: usize, mut caller: Result<Caller>) -> Result<(Caller, Bytes)> {
    let mut pieces = body.into_data_stream();
    let mut bytes = BytesMut::new();
    let mut size = 0;
    let read = async {
        while let Some(piece) = pieces.try_next().await.ok()?.filter(|_| size <= limit + 2 * FILE_BYTES) {
            size += piece.len();
            let Ok(known) = &caller else { continue };
            let kept = match size <= limit {
                true => known.seat.hold_request(piece.len(), route.takes_file()),
                false => Err(too_large(limit)),
            };
            match kept {
                Ok(()) => bytes.extend_from_slice(&piece),
                Err(error) => (caller, bytes) = (Err(error), BytesMut::new()),
            }
        }
        Some(())
    };
    let is_whole = tokio::time::timeout(IDLE, read).await.ok().flatten().is_some();
    let caller = caller?;
    if is_whole {
        Ok((caller, bytes.freeze()))
    } else {
        Err(Refusal::MalformedRequest.because("the request stopped arriving"))
    }
}

/// Gives a refusal back once the request has arrived. Over HTTP/1.1 an earlier answer would close the connection.
pub async fn after_reading(body: Body, error: Error) -> Error {
    let mut size = 0;
    let pieces = body.into_data_stream().try_take_while(|piece| {
        size += piece.len();
        future::ok(size <= REQUEST_BYTES)
    });
    let _may_never_end = tokio::time::timeout(BRIEFLY, pieces.try_for_each(|_| future::ok(()))).await;
    error
}

/// The refusal of a call that reaches no method. A caller with no valid token is told only that.
pub async fn turned_away(app: &App, headers: &HeaderMap, body: Body, error: Error) -> Error {
    after_reading(body, authenticate(app, headers).await.err().unwrap_or(error)).await
}

/// The messages in a stream of frames. An upload is left to arrive while its method runs.
pub async fn framed(body: Body, route: Route, packing: Packing, caller: Result<Caller>) -> Result<(Caller, Messages)> {
    if route.is_upload {
        return match caller {
            Ok(caller) => Ok((caller, Messages::Many(wire::messages(body, route, packing.is_packed)))),
            Err(error) => Err(after_reading(body, error).await),
        };
    }
    let (caller, bytes) = read(body, route, route.largest + FRAME_BYTES, caller).await?;
    let (is_packed, mut message) = wire::only_message(bytes, route)?;
    if is_packed {
        require!(packing.is_packed, MalformedRequest, "the message is marked as packed, but no header says how");
        message = packing.unpack(message, route, &caller.seat).await?;
    }
    Ok((caller, Messages::One(message)))
}
