//! The one way of every call: through the gate, to its method, and into the log and the metrics.

use std::{sync::Arc, time::Duration};

use super::{Answers, App, Method, Streaming, Unary, streams, trace::Trace};
use crate::{
    access::{
        Caller, Pass, View,
        policy::{self, Need},
    },
    error::Result,
    paging::TokenSeal,
    pb::{self, CommonFields},
    require,
    wording::Namesakes,
};

/// How long a read may go on once the server is stopping.
const GRACE: Duration = Duration::from_secs(1);

/// A method's request, and the shape in which it is answered.
pub trait Call: Send {
    /// The method whose policy admits it, and under whose name it is traced.
    type Method: Method;
    type Output: Send;
    /// It changes something, so it is not stopped halfway, and is run as its caller whomever the answer is for.
    const WRITES: bool = false;

    fn request(&mut self) -> &mut Self::Method;

    fn request_id(&self) -> &str {
        ""
    }

    fn run(self, app: &Arc<App>, pass: Pass) -> impl Future<Output = Result<Self::Output>> + Send;
}

impl App {
    /// A read ends early when its token does, or when the server stops.
    pub async fn call<C: Call>(self: &Arc<Self>, caller: &Caller, mut call: C) -> Result<C::Output> {
        let trace = Trace::begin(call.request()).with_request_id(call.request_id());
        let answer = match self.admit(caller, &mut call).await {
            Ok(pass) if C::WRITES => call.run(self, pass).await,
            Ok(pass) => Box::pin(self.run_unless_ended(caller, pass, call)).await,
            Err(error) => Err(error),
        };
        trace.end(answer.as_ref().err());
        answer
    }

    async fn admit<C: Call>(&self, caller: &Caller, call: &mut C) -> Result<Pass> {
        let request = call.request();
        let as_table = !C::WRITES && request.as_table_mut().is_some_and(|is_set| *is_set);
        let pass = self.gate.admit(caller, C::Method::PATH, request.campaign()).await?;
        if !as_table {
            return Ok(pass);
        }
        require!(policy::of(C::Method::PATH) == Some(Need::Table), NotAllowed, "that is the GM's to do; ask them");
        Ok(pass.for_table())
    }

    async fn run_unless_ended<C: Call>(self: &Arc<Self>, caller: &Caller, pass: Pass, call: C) -> Result<C::Output> {
        let answer = tokio::select! {
            biased;
            answer = call.run(self, pass) => answer,
            error = streams::ending(self, caller, GRACE) => Err(error),
        };
        // It may have read what was written after the token ended.
        caller.validity.check().await.and(answer)
    }
}

impl<M: Unary> Call for M {
    type Method = M;
    type Output = M::Answer;
    const WRITES: bool = <M as Unary>::WRITES;

    fn request(&mut self) -> &mut M {
        self
    }

    fn request_id(&self) -> &str {
        Unary::request_id(self)
    }

    async fn run(mut self, app: &Arc<App>, pass: Pass) -> Result<M::Answer> {
        let is_on_the_wire = pass.caller.encoding.is_some();
        let identity = || pass.campaign().map_or("", |campaign| &campaign.identity);
        let seal = if is_on_the_wire { TokenSeal::open(&mut self, identity)? } else { None };
        let mut answer = self.answer(app, pass).await?;
        if let Some(seal) = seal {
            seal.put_on(&mut answer);
        }
        Ok(answer)
    }
}

/// Opens a stream. It ends with an error when its token does, or when the server stops.
pub struct Streamed<M>(pub M);

impl<M: Streaming> Call for Streamed<M> {
    type Method = M;
    type Output = Answers<M::Answer>;

    fn request(&mut self) -> &mut M {
        &mut self.0
    }

    async fn run(self, app: &Arc<App>, pass: Pass) -> Result<Self::Output> {
        let caller = pass.caller.clone();
        let permit = app.gate.open_stream(&caller)?;
        Ok(streams::guarded(app.clone(), caller, permit, self.0.answers(app, pass).await?))
    }
}

/// GetState, for a caller in this process: the state comes whole, and is shared with whoever else asks for it.
pub struct WholeState(pub pb::GetStateRequest);

impl Call for WholeState {
    type Method = pb::GetStateRequest;
    type Output = Arc<Namesakes>;

    fn request(&mut self) -> &mut Self::Method {
        &mut self.0
    }

    async fn run(self, _: &Arc<App>, pass: Pass) -> Result<Self::Output> {
        pass.read(move |view: &View| view.named_state(view.point(&self.0)?)).await
    }
}

/// WatchEvents without the events: it gives the head whenever there is something new that this caller can see, and
/// `None` to keep the connection alive.
pub struct News(pub pb::WatchEventsRequest);

impl Call for News {
    type Method = pb::WatchEventsRequest;
    type Output = Answers<Option<u64>>;

    fn request(&mut self) -> &mut Self::Method {
        &mut self.0
    }

    async fn run(self, app: &Arc<App>, pass: Pass) -> Result<Self::Output> {
        let permit = app.gate.open_stream(&pass.caller)?;
        Ok(streams::guarded(app.clone(), pass.caller.clone(), permit, streams::news(pass, self.0.after_sequence)))
    }
}
