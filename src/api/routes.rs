//! The one bridge from bytes to the methods of [`crate::service`], whatever the protocol.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, future::BoxFuture, stream};

use super::deadline::Deadline;
use crate::{
    access::Caller,
    error::{Result, blocking_if},
    limits::{ANSWER_BYTES, REQUEST_BYTES},
    paging::{Encoding, Room},
    pb, refusal, require,
    service::{Answers, App, Method, Streamed, Streaming, Unary, Upload, with_methods},
};

pub const PACKAGE: &str = "/campaignledger.v1.";
/// A larger request is decoded off the threads that serve calls.
const SHORT_BYTES: usize = 64 << 10;

pub struct Call {
    pub app: Arc<App>,
    pub caller: Caller,
    pub encoding: Encoding,
    pub messages: Messages,
}

/// Of a request or of an answer.
pub enum Messages {
    One(Bytes),
    Many(Answers<Bytes>),
}

impl Messages {
    pub fn into_stream(self) -> Answers<Bytes> {
        match self {
            Self::One(message) => stream::iter([Ok(message)]).boxed(),
            Self::Many(messages) => messages,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Route {
    pub is_unary: bool,
    /// Its request is a stream of any length.
    pub is_upload: bool,
    /// The most bytes in one message of its request.
    pub largest: usize,
    run: fn(Call) -> BoxFuture<'static, Result<Messages>>,
}

impl Route {
    pub fn takes_file(self) -> bool {
        self.largest > REQUEST_BYTES
    }

    pub async fn run(self, call: Call, deadline: Deadline) -> Result<Messages> {
        Ok(match deadline.bound((self.run)(call)).await? {
            Messages::Many(answers) => Messages::Many(deadline.bound_stream(answers)),
            one => one,
        })
    }
}

impl Call {
    async fn request<M: Method>(&mut self) -> Result<M> {
        let Messages::One(bytes) = &mut self.messages else {
            return Err(refusal!(Internal, "only an upload is a stream"));
        };
        let (bytes, encoding) = (std::mem::take(bytes), self.encoding);
        blocking_if(bytes.len() > SHORT_BYTES, move || encoding.decode(bytes)).await
    }
}

fn unary<M: Unary>() -> Route {
    let run = |mut call: Call| -> BoxFuture<'static, _> {
        Box::pin(async move {
            let request: M = call.request().await?;
            let Call { app, caller, encoding, .. } = call;
            let answer = app.call(&caller, request).await?;

            let bytes = blocking_if(!Room::surely_fits(&answer), move || encoding.encode(&answer)).await?;
            if M::WRITES {
                caller.seat.hold_answer(bytes.len()).await;
            } else {
                // Each method keeps itself within the limit. This is for one row that is past it alone.
                require!(
                    bytes.len() <= ANSWER_BYTES,
                    TooLarge,
                    "the answer is past 4 MiB as JSON; ask for it as protobuf"
                );
                caller.seat.hold_answer_or_refuse(bytes.len()).await?;
            }
            Ok(Messages::One(bytes))
        })
    };
    Route { is_unary: true, is_upload: false, largest: M::LARGEST, run }
}

fn streaming<M: Streaming>() -> Route {
    let run = |mut call: Call| -> BoxFuture<'static, _> {
        Box::pin(async move {
            let (request, encoding): (M, _) = (call.request().await?, call.encoding);
            Ok(Messages::Many(
                call.app
                    .call(&call.caller, Streamed(request))
                    .await?
                    .map(move |answer| encoding.encode(&answer?))
                    .boxed(),
            ))
        })
    };
    Route { is_unary: false, is_upload: false, largest: REQUEST_BYTES, run }
}

/// ImportArchive is the one method that takes a stream.
fn upload<M: Method + Into<pb::ImportArchiveRequest>>() -> Route {
    let run = |Call { app, caller, encoding, messages }: Call| -> BoxFuture<'static, _> {
        Box::pin(async move {
            let pieces = messages.into_stream().map(move |message| encoding.decode::<M>(message?).map(Into::into));
            encoding.encode(&app.call(&caller, Upload::of(pieces)).await?).map(Messages::One)
        })
    };
    Route { is_unary: false, is_upload: true, largest: REQUEST_BYTES, run }
}

pub fn find(path: &str) -> Result<Route> {
    macro_rules! route {
        ($($shape:ident $service:ident $method:ident $request:ident $answer:ident $($campaign:ident)?;)+) => {
            match path.strip_prefix(PACKAGE) {
                $(Some(pb::$request::PATH) => Ok($shape::<pb::$request>()),)+
                _ => Err(refusal!(UnknownMethod, "there is no such method; the .proto files list them")),
            }
        };
    }
    with_methods!(route)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_method_of_the_descriptors_has_a_route_of_its_shape() {
        for method in crate::pb::POOL.services().flat_map(|service| service.methods().collect::<Vec<_>>()) {
            let route = super::find(&format!("/{}/{}", method.parent_service().full_name(), method.name())).unwrap();
            let is_unary = !method.is_client_streaming() && !method.is_server_streaming();
            assert_eq!(
                (route.is_unary, route.is_upload),
                (is_unary, method.is_client_streaming()),
                "{}",
                method.name()
            );
        }
    }
}
