//! Leave to make one call. Only the gate makes a pass, and only a pass reaches a campaign.

use std::sync::Arc;

use super::{Caller, View, quota::Hold, share::Share};
use crate::{
    error::{Result, blocking},
    ledger::{Campaign, History, Leash, Reader},
    pb::{self, Role},
    refusal, require,
};

/// A read that needs more of the log than this starts again in the slow lane.
const QUICK_READ_BYTES: usize = 2 << 20;

#[derive(Clone)]
pub struct Pass {
    pub caller: Caller,
    pub(super) campaign: Option<Arc<Campaign>>,
    /// The token's, but the admin has one for each campaign, so that one campaign's frontend can't hold up another's.
    pub(super) share: Arc<Share>,
}

/// A campaign as it is stored and as it is served, with nothing hidden. Neither may leave the server.
pub struct Unverified {
    pub history: History,
    pub head: u64,
    /// The reason, if it can't be served.
    pub served: Result<Reader>,
}

impl Pass {
    pub(super) fn opened(&self) -> Result<&Arc<Campaign>> {
        let campaign = self.campaign.as_ref().ok_or_else(|| refusal!(NotAllowed, "this call opens no campaign"))?;
        campaign.check_is_current().map(|()| campaign)
    }

    /// The campaign with nothing hidden, and leave to write to it.
    pub fn as_gm(&self) -> Result<&Arc<Campaign>> {
        require!(self.caller.is_gm(), NotAllowed, "that is the GM's; ask them");
        self.opened()
    }

    pub fn campaign(&self) -> Result<&pb::Campaign> {
        Ok(&self.opened()?.listing.campaign)
    }

    /// For a write beside the log. Until what it gives is dropped, no revocation of the caller is answered.
    pub(super) async fn begin_commit(&self) -> Result<impl Send> {
        let committing = match &self.campaign {
            Some(campaign) => Some(campaign.committing().await),
            None => None,
        };
        self.caller.validity.check().await?;
        self.campaign.as_ref().map_or(Ok(()), |campaign| campaign.check_is_current())?;
        Ok(committing)
    }

    /// The same pass, seeing only what the table sees.
    pub fn for_table(&self) -> Self {
        let token = Arc::new(pb::Token { role: Role::Viewer.into(), ..pb::Token::clone(&self.caller.token) });
        Self { caller: Caller { token, ..self.caller.clone() }, ..self.clone() }
    }

    pub fn watch_head(&self) -> Result<tokio::sync::watch::Receiver<u64>> {
        Ok(self.opened()?.watch_head())
    }

    /// The campaign as of its durable head, as this caller may see it.
    pub async fn view(&self) -> Result<View> {
        let (reader, veil) = self.opened()?.shown().await?;
        Ok(View::new(reader, veil, &self.caller))
    }

    /// Reads through the caller's view, in their turn and off the threads that serve calls.
    ///
    /// The work ends soon after this future is dropped.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl Fn(&View) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        self.read_from(self.view().await?, read).await
    }

    /// As [`Self::read`], for a stream that keeps to one head.
    pub async fn read_from<T: Send + 'static>(
        &self,
        view: View,
        read: impl Fn(&View) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        self.quickly(move |leash| read(&view.on_leash(leash))).await
    }

    /// Runs work in the quick lane, and again in the slow one if it turns out to read much of the log.
    pub async fn quickly<T: Send + 'static>(
        &self,
        work: impl Fn(&Leash) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let work = Arc::new(work);
        let first_try = work.clone();
        self.caller.seat.end_turn();
        let leash = Leash::new(QUICK_READ_BYTES);
        let answer = self.in_turn(self.share.quick.take(1).await, &leash, move |leash| first_try(leash)).await;
        if leash.ran_out() { self.slowly(move |leash| work(leash)).await } else { answer }
    }

    /// Runs work on much of a log, or on a file, in the slow lane.
    pub async fn slowly<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Leash) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.caller.seat.end_turn();
        self.in_turn(self.share.slow.take(1).await, &Leash::new(usize::MAX), work).await
    }

    /// The work has the turn while it runs, so a caller who leaves frees it only once the thread is free too.
    async fn in_turn<T: Send + 'static>(
        &self,
        turn: Hold,
        leash: &Leash,
        work: impl FnOnce(&Leash) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _if_the_caller_leaves = leash.cut_on_drop();
        let leash = leash.clone();
        let (answer, turn) = blocking(move || Ok((work(&leash)?, turn))).await?;
        self.keep_turn(turn);
        Ok(answer)
    }

    /// Takes a turn for a large answer that is not read from the log.
    pub async fn wait_for_turn(&self) {
        self.keep_turn(self.share.quick.take(1).await);
    }

    /// An answer for the wire keeps its turn until it is encoded and counted.
    pub(super) fn keep_turn(&self, turn: Hold) {
        if self.caller.encoding.is_some() {
            self.caller.seat.keep_turn(turn, &self.share);
        }
    }

    /// It gives the stored log even if the campaign can't be served, so that the damage can be found.
    pub async fn unverified(&self) -> Result<Unverified> {
        let campaign = self.opened()?;
        let served = campaign.whole().await;
        let head = match &served {
            Ok(reader) => reader.head(),
            Err(error) => campaign.stored_head().await.map_err(|_| error.clone())?,
        };
        Ok(Unverified { history: campaign.history(), head, served })
    }
}
