//! The one bridge from bytes to the methods of [`crate::service`], whatever the protocol.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, future::BoxFuture};

use super::wire::Encoding;
use crate::{
    access::Caller,
    error::Result,
    limits::{IDLE, REQUEST_BYTES},
    pb, refusal,
    service::{Answers, App, Method, Streaming, Unary, with_methods},
};

pub const PACKAGE: &str = "/campaignledger.v1.";

pub struct Call {
    pub app: Arc<App>,
    pub caller: Caller,
    pub encoding: Encoding,
    pub messages: Answers<Bytes>,
}

pub enum Reply {
    One(Bytes),
    Many(Answers<Bytes>),
}

#[derive(Clone, Copy)]
pub struct Route {
    pub is_unary: bool,
    /// The most bytes in one message of its request.
    pub largest: usize,
    pub run: fn(Call) -> BoxFuture<'static, Result<Reply>>,
}

impl Call {
    async fn request<M: Method>(&mut self) -> Result<M> {
        let first = tokio::time::timeout(IDLE, self.messages.next()).await;
        self.encoding
            .decode(first.ok().flatten().ok_or_else(|| refusal!(MalformedRequest, "the request did not arrive"))??)
    }
}

fn unary<M: Unary>() -> Route {
    let run = |mut call: Call| -> BoxFuture<'static, _> {
        Box::pin(async move {
            let request: M = call.request().await?;
            call.encoding.encode(&call.app.call(&call.caller, request).await?).map(Reply::One)
        })
    };
    Route { is_unary: true, largest: M::LARGEST, run }
}

fn streaming<M: Streaming>() -> Route {
    let run = |mut call: Call| -> BoxFuture<'static, _> {
        Box::pin(async move {
            let (request, encoding): (M, _) = (call.request().await?, call.encoding);
            Ok(Reply::Many(
                call.app.stream(&call.caller, request).await?.map(move |answer| encoding.encode(&answer?)).boxed(),
            ))
        })
    };
    Route { is_unary: false, largest: REQUEST_BYTES, run }
}

/// ImportArchive is the one method that takes a stream.
fn upload<M: Method + Into<pb::ImportArchiveRequest>>() -> Route {
    let run = |Call { app, caller, encoding, messages }: Call| -> BoxFuture<'static, _> {
        Box::pin(async move {
            let pieces = messages.map(move |message| encoding.decode::<M>(message?).map(Into::into));
            encoding.encode(&app.import_archive(&caller, pieces).await?).map(Reply::One)
        })
    };
    Route { is_unary: false, largest: REQUEST_BYTES, run }
}

pub fn find(path: &str) -> Result<Route> {
    macro_rules! route {
        ($($shape:ident $service:ident $method:ident $request:ident $answer:ident $($campaign:ident)?;)+) => {
            match path.strip_prefix(PACKAGE) {
                $(Some(pb::$request::NAME) => Ok($shape::<pb::$request>()),)+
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
            assert_eq!(
                route.is_unary,
                !method.is_client_streaming() && !method.is_server_streaming(),
                "{}",
                method.name()
            );
        }
    }
}
