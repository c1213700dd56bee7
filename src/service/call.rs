//! The way of every call: through the gate, to its method, and into the log and the metrics.

use std::sync::Arc;

use super::{Answers, App, Streaming, Unary, streams, trace::Trace};
use crate::{access::Caller, error::Result};

impl App {
    pub async fn call<M: Unary>(self: &Arc<Self>, caller: &Caller, request: M) -> Result<M::Answer> {
        let trace = Trace::begin(&request, request.request_id());
        let answer = match self.gate.admit(caller, M::NAME, request.campaign()).await {
            Ok(pass) => request.answer(self, pass).await,
            Err(error) => Err(error),
        };
        trace.end(answer.as_ref().err());
        answer
    }

    /// Opens a stream. It ends with an error when its token does, or when the server stops.
    pub async fn stream<M: Streaming>(self: &Arc<Self>, caller: &Caller, request: M) -> Result<Answers<M::Answer>> {
        let trace = Trace::begin(&request, "");
        let opened = async {
            let pass = self.gate.admit(caller, M::NAME, request.campaign()).await?;
            let permit = self.gate.open_stream(caller)?;
            Ok(streams::guarded(self.clone(), caller.clone(), permit, request.answers(self, pass).await?))
        };
        let opened = opened.await;
        trace.end(opened.as_ref().err());
        opened
    }
}
