//! The way of every call: through the gate, to its method, and into the log and the metrics.

use std::{sync::Arc, time::Duration};

use prost::Message;

use super::{Answers, App, Method, Streaming, Unary, streams, trace::Trace};
use crate::{
    access::{
        Caller, Pass, View,
        policy::{self, Need},
    },
    error::{Error, Result, blocking_if},
    pb, require,
    wording::Namesakes,
};

/// A larger one is blanked off the threads that serve calls.
const SMALL_ANSWER: usize = 32 << 10;

/// How long a read may go on once the server is stopping.
const GRACE: Duration = Duration::from_secs(1);

impl App {
    /// A read ends early when its token does, or when the server stops. A command always runs to its end.
    pub async fn call<M: Unary>(self: &Arc<Self>, caller: &Caller, mut request: M) -> Result<M::Answer> {
        let trace = Trace::begin(&request, request.request_id());
        // A command is run by the caller, whomever its answer is for.
        let as_table = !M::WRITES && request.as_table_mut().is_some_and(|is_set| *is_set);
        let answer = match self.admit::<M>(caller, request.campaign(), as_table).await {
            Ok(pass) if M::WRITES => self.answer_blanked(pass, request).await,
            Ok(pass) => Box::pin(self.answer_unless_ended(caller, pass, request)).await,
            Err(error) => Err(error),
        };
        trace.end(answer.as_ref().err());
        answer
    }

    async fn answer_unless_ended<M: Unary>(
        self: &Arc<Self>,
        caller: &Caller,
        pass: Pass,
        request: M,
    ) -> Result<M::Answer> {
        tokio::select! {
            biased;
            answer = self.answer_blanked(pass, request) => answer,
            error = streams::ending(self, caller, GRACE) => Err(error),
        }
    }

    async fn admit<M: Method>(&self, caller: &Caller, campaign: &str, as_table: bool) -> Result<Pass> {
        let pass = self.gate.admit(caller, M::PATH, campaign).await?;
        if !as_table {
            return Ok(pass);
        }
        require!(policy::of(M::PATH) == Some(Need::Table), NotAllowed, "that is the GM's to do; ask them");
        Ok(pass.for_table())
    }

    /// No method can show redacted words, since every answer and error passes through here.
    async fn answer_blanked<M: Unary>(self: &Arc<Self>, pass: Pass, request: M) -> Result<M::Answer> {
        // Tokens are no part of the log, and need no campaign read into memory.
        let found = if M::PATH.starts_with("AccessService/") { None } else { pass.redactions().await };
        let may_change = M::WRITES && found.is_some();
        let before = found.unwrap_or_default();
        let answer = before.restore(request).answer(self, pass.clone()).await;
        // The call may itself have been a redaction.
        let redactions = if may_change { pass.redactions().await.unwrap_or(before) } else { before };
        if redactions.count() == 0 {
            return answer;
        }
        match answer {
            Ok(answer) => blocking_if(answer.encoded_len() > SMALL_ANSWER, move || Ok(redactions.blank(answer))).await,
            Err(error) => Err(Error { message: redactions.blank_text(&error.message).into_owned(), ..error }),
        }
    }

    /// GetState, for a caller in this process: the state comes whole, and is shared with whoever else asks for it.
    pub async fn state(&self, caller: &Caller, request: pb::GetStateRequest) -> Result<Arc<Namesakes>> {
        let pass = self.admit::<pb::GetStateRequest>(caller, &request.campaign, request.as_table).await?;
        pass.read(move |view: &View| view.shown(view.point(&request)?)).await
    }

    /// Opens a stream. It ends with an error when its token does, or when the server stops.
    pub async fn stream<M: Streaming>(self: &Arc<Self>, caller: &Caller, mut request: M) -> Result<Answers<M::Answer>> {
        let trace = Trace::begin(&request, "");
        let opened = async {
            let as_table = request.as_table_mut().is_some_and(|is_set| *is_set);
            let pass = self.admit::<M>(caller, request.campaign(), as_table).await?;
            let permit = self.gate.open_stream(caller)?;
            // Each stream blanks its own pieces, by the redactions that there are when it reads them.
            let request = pass.redactions().await.unwrap_or_default().restore(request);
            Ok(streams::guarded(self.clone(), caller.clone(), permit, request.answers(self, pass).await?))
        };
        let opened = opened.await;
        trace.end(opened.as_ref().err());
        opened
    }

    /// WatchEvents without the events: it gives the head whenever there is something new that this caller can see,
    /// and `None` to keep the connection alive.
    pub async fn news(self: &Arc<Self>, caller: &Caller, campaign: &str, after: u64) -> Result<Answers<Option<u64>>> {
        let pass = self.gate.admit(caller, pb::WatchEventsRequest::PATH, campaign).await?;
        let permit = self.gate.open_stream(caller)?;
        Ok(streams::guarded(self.clone(), caller.clone(), permit, streams::news(pass, after)))
    }
}
