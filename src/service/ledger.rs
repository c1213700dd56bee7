//! LedgerService.

use std::sync::Arc;

use super::{Answers, App, Streaming, Unary, streams};
use crate::{
    access::Pass,
    audit::{lookup, options, pages, search, states},
    error::{Result, blocking_if},
    filter_of,
    limits::page_size,
    paging::Room,
    pb::{self, Role},
    require,
    rulesets::PROFILES,
};

/// The answer to a command with more events is worded off the threads that serve calls.
const FEW_EVENTS: usize = 256;

impl Unary for pb::CreateCampaignRequest {
    const WRITES: bool = true;
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        Ok(pb::CreateCampaignResponse { campaign: Some(app.gate.ledger.create(self, &pass.caller.author()).await?) })
    }

    fn request_id(&self) -> &str {
        &self.request_id
    }
}

impl Unary for pb::ListCampaignsRequest {
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let size = page_size(self.page_size)?;
        let ledger = &app.gate.ledger;
        require!(
            self.page_token.is_empty() || crate::id::is_valid(&self.page_token),
            InvalidField,
            "pageToken is not one that this method gave"
        );
        let mut campaigns = match pass.caller.role() {
            Role::Admin => ledger.list().await?,
            _ => {
                let own = ledger.find(&pass.caller.token.campaign).await?.map(|listing| listing.campaign);
                Vec::from_iter(own.filter(|campaign| pass.caller.token.opens(campaign)))
            }
        };
        if !self.named.is_empty() {
            let deleted = Vec::from_iter(ledger.store.deleted().await?.into_iter().map(|(_, deleted)| deleted.id));
            let id = lookup::campaign(&self.named, &campaigns, &deleted, pass.caller.role() == Role::Admin)?;
            campaigns.retain(|campaign| campaign.id == id);
        }
        campaigns.retain(|campaign| campaign.id > self.page_token);
        let next_page_token = if campaigns.len() > size { campaigns[size - 1].id.clone() } else { String::new() };
        campaigns.truncate(size);
        Ok(pb::ListCampaignsResponse { campaigns, next_page_token })
    }
}

impl Unary for pb::CopyCampaignRequest {
    const WRITES: bool = true;
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let (ledger, original, author) = (app.gate.ledger.clone(), pass.as_gm()?.clone(), pass.caller.author());
        // It goes on if the caller leaves, so that no half-written log stays behind.
        let copied = tokio::spawn(async move { ledger.copy(&original, &self, author).await });
        Ok(pb::CopyCampaignResponse { campaign: Some(copied.await??) })
    }
}

impl Unary for pb::DeleteCampaignRequest {
    const WRITES: bool = true;
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        require!(self.confirm == self.campaign, InvalidField, "to delete the campaign, type its id: {}", self.campaign);
        let backup = app.backups.delete(pass.as_gm()?.clone()).await?;
        Ok(pb::DeleteCampaignResponse { backup: backup.display().to_string() })
    }
}

impl Unary for pb::SearchRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| search::search(view, &self)).await
    }
}

impl Unary for pb::ResolveNameRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| lookup::resolve(view, &self)).await
    }
}

impl Unary for pb::GetOptionsRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let caller = pass.caller.clone();
        pass.read(move |view| options::page(view, &caller, &self)).await
    }
}

/// Cuts an answer down to what its caller can take.
fn fit(answer: &mut pb::ExecuteResponse, mut room: Room) {
    if !Room::surely_fits(answer) {
        let lists =
            [room.cuts(&mut answer.skipped), room.cuts(&mut answer.warnings), room.cuts(&mut answer.unused_dice)];
        answer.cut = room.cuts(&mut answer.events) || lists.contains(&true);
    }
    answer.cut |= answer.events.last().is_some_and(|last| last.sequence < answer.sequence);
}

impl Unary for pb::ExecuteRequest {
    const WRITES: bool = true;
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let (narrate, as_table) = (self.narrate, self.as_table);
        let to_weigh =
            self.command.as_ref().filter(|_| narrate && self.validate_only).and_then(|command| command.kind.clone());
        let mut answer = pass.execute(self).await?;
        let pass = if as_table { pass.for_table() } else { pass };
        if let Some(command) = to_weigh {
            answer.stakes = Box::pin(pass.read(move |view| options::stakes(view, &command))).await?;
        }
        // The command is on disk by now, so a failure to tell it must not look like a failure to run it.
        let view = if narrate { pass.view().await.ok() } else { None };
        let room = Room::new(pass.caller.encoding);
        blocking_if(answer.events.len() > FEW_EVENTS, move || {
            view.inspect(|view| view.game().narrate(&mut answer.events));
            fit(&mut answer, room);
            Ok(answer)
        })
        .await
    }

    fn request_id(&self) -> &str {
        &self.request_id
    }
}

impl Unary for pb::GetStateRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| states::page(view, &self)).await
    }
}

impl Unary for pb::ListEventsRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let filter =
            filter_of!(self, after: self.after_sequence, as_of: self.as_of_sequence, newest_first: self.newest_first)?;
        let size = page_size(self.page_size)?;
        pass.read(move |view| pages::events(view, &filter, &self.page_token, size, pages::room(view), self.narrate))
            .await
    }
}

impl Streaming for pb::WatchEventsRequest {
    async fn answers(self, _: &Arc<App>, pass: Pass) -> Result<Answers<Self::Answer>> {
        let after = self.after_sequence;
        let head = *pass.watch_head()?.borrow();
        require!(
            after <= head,
            UnknownEvent,
            "there is no event {after}; the log ends at {head}, so watch from there or before"
        );
        Ok(streams::watch(pass, self))
    }
}

impl Unary for pb::ListTasksRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| pages::tasks(view, &self.page_token, page_size(self.page_size)?)).await
    }
}

impl Unary for pb::ListInquiriesRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| pages::inquiries(view, &self.page_token, page_size(self.page_size)?)).await
    }
}

impl Unary for pb::ListDisputesRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| pages::disputes(view, &self)).await
    }
}

impl Unary for pb::GetRuleTablesRequest {
    async fn answer(self, _: &Arc<App>, _: Pass) -> Result<Self::Answer> {
        let mut tables = pb::GetRuleTablesResponse::default();
        PROFILES.iter().for_each(|profile| (profile.add_tables)(&mut tables));
        Ok(tables)
    }
}
