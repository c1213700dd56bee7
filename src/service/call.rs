//! The way of every call: through the gate, to its method, and into the log and the metrics.

use std::{sync::Arc, time::Duration};

use super::{Answers, App, Method, Streaming, Unary, streams, trace::Trace};
use crate::{access::Caller, error::Result, pb};

/// How long a read may go on once the server is stopping.
const GRACE: Duration = Duration::from_secs(1);

impl App {
    /// A read ends early when its token does, or when the server stops. A command always runs to its end.
    pub async fn call<M: Unary>(self: &Arc<Self>, caller: &Caller, request: M) -> Result<M::Answer> {
        let trace = Trace::begin(&request, request.request_id());
        let answer = match self.gate.admit(caller, M::NAME, request.campaign()).await {
            Ok(pass) if M::WRITES => request.answer(self, pass).await,
            Ok(pass) => tokio::select! {
                biased;
                answer = request.answer(self, pass) => answer,
                error = streams::ending(self, caller, GRACE) => Err(error),
            },
            Err(error) => Err(error),
        };
        trace.end(answer.as_ref().err());
        answer
    }

    /// GetState, for a caller in this process: the state comes whole, and is shared with whoever else asks for it.
    pub async fn state(&self, caller: &Caller, request: pb::GetStateRequest) -> Result<Arc<pb::State>> {
        let pass = self.gate.admit(caller, pb::GetStateRequest::NAME, &request.campaign).await?;
        pass.read(move |view| view.state(view.point(&request)?)).await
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

    /// WatchEvents without the events: it gives the head whenever there is something new that this caller can see,
    /// and `None` to keep the connection alive.
    pub async fn news(self: &Arc<Self>, caller: &Caller, campaign: &str, after: u64) -> Result<Answers<Option<u64>>> {
        let pass = self.gate.admit(caller, pb::WatchEventsRequest::NAME, campaign).await?;
        let permit = self.gate.open_stream(caller)?;
        Ok(streams::guarded(self.clone(), caller.clone(), permit, streams::news(pass, after)))
    }
}
