//! Leave to make one call. Only the gate makes a pass, and only a pass reaches a campaign.

use std::sync::Arc;

use super::{Caller, View};
use crate::{
    error::{Result, blocking},
    ledger::{Campaign, Reader},
    pb::{self, Role},
    refusal, require,
};

#[derive(Clone)]
pub struct Pass {
    pub caller: Caller,
    pub(super) campaign: Option<Arc<Campaign>>,
}

/// A campaign twice over, with nothing hidden. Neither may leave the server.
pub struct Replayed {
    /// Worked out from the stored log alone.
    pub stored: Reader,
    pub served: Reader,
}

impl Pass {
    pub(super) fn opened(&self) -> Result<&Arc<Campaign>> {
        self.campaign.as_ref().ok_or_else(|| refusal!(NotAllowed, "this call opens no campaign"))
    }

    /// The campaign with nothing hidden, and leave to write to it.
    pub fn as_gm(&self) -> Result<&Arc<Campaign>> {
        require!(self.caller.is_gm(), NotAllowed, "that is the GM's; ask them");
        self.opened()
    }

    pub fn campaign(&self) -> Result<&pb::Campaign> {
        Ok(&self.opened()?.listing.campaign)
    }

    /// The same pass, seeing only what the table sees.
    pub fn for_table(&self) -> Self {
        let token = Arc::new(pb::Token { role: Role::Viewer.into(), ..pb::Token::clone(&self.caller.token) });
        Self { caller: Caller { token, session: self.caller.session.clone() }, campaign: self.campaign.clone() }
    }

    pub fn watch_head(&self) -> Result<tokio::sync::watch::Receiver<u64>> {
        Ok(self.opened()?.watch_head())
    }

    /// The campaign as of its durable head, as this caller may see it.
    pub async fn view(&self) -> Result<View> {
        Ok(View::new(self.opened()?.reader().await?, self.caller.is_gm()))
    }

    /// Reads through the caller's view, off the threads that serve calls.
    pub async fn read<T: Send + 'static>(&self, read: impl FnOnce(&View) -> Result<T> + Send + 'static) -> Result<T> {
        let view = self.view().await?;
        blocking(move || read(&view)).await
    }

    /// Replays the stored log from its start. It does so even if the campaign can't be served, to find where it is damaged.
    pub async fn replay(&self) -> Result<Replayed> {
        let campaign = self.opened()?;
        let served = campaign.reader().await;
        let head = match &served {
            Ok(reader) => reader.head(),
            Err(error) => campaign.stored_head().await.map_err(|_| error.clone())?,
        };
        let history = campaign.history();
        let stored = blocking(move || Reader::replay(&history, head)).await?;
        Ok(Replayed { stored, served: served? })
    }
}
