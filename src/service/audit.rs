//! AuditService.

use std::sync::Arc;

use super::{App, Unary};
use crate::{
    access::Pass,
    audit::{checkpoints, explain, last, luck, odds, pages, preview, proofs, relationship, states, verify},
    error::Result,
    filter_of,
    limits::page_size,
    pb,
};

impl Unary for pb::ListRollsRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let filter =
            filter_of!(self, after: self.after_sequence, as_of: self.as_of_sequence, newest_first: self.newest_first)?;
        pass.read(move |view| pages::rolls(view, &filter, &self.page_token, page_size(self.page_size)?)).await
    }
}

impl Unary for pb::ExplainEventRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| explain::event(view, self.sequence)).await
    }
}

impl Unary for pb::ExplainRelationshipRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| relationship::explain(view, &self)).await
    }
}

impl Unary for pb::DiffStatesRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| states::diff(view, &self)).await
    }
}

impl Unary for pb::GetOddsRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| odds::of(&view.as_gm()?.projection.game, self.clone())).await
    }
}

impl Unary for pb::GetForecastRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| crate::audit::forecast::page(view, &self)).await
    }
}

impl Unary for pb::GetLuckRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| luck::report(view, &self)).await
    }
}

impl Unary for pb::GetLastCommandRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(last::last_command).await
    }
}

impl Unary for pb::PreviewAmendmentRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let author = pass.caller.author();
        pass.read(move |view| preview::amendment(view, &self, &author)).await
    }
}

impl Unary for pb::VerifyCampaignRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        verify::verify(&pass, self.since_last).await
    }
}

impl Unary for pb::GetCheckpointRequest {
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let view = pass.view().await?;
        let notary = &app.gate.ledger.notary;
        let branch = view.restores().last().map_or("", |restore| &restore.event.branch);
        Ok(pb::GetCheckpointResponse {
            checkpoint: notary.sign(pass.campaign()?, branch, view.head(), view.root())?,
            verifier_key: notary.verifier_key.clone(),
            sequence: view.head(),
            root: proofs::bytes_of(view.root()),
        })
    }
}

impl Unary for pb::CheckCheckpointRequest {
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let key = app.gate.ledger.notary.verifier_key.clone();
        let text = crate::limits::required_text("checkpoint", &self.checkpoint)?;
        pass.read(move |view| checkpoints::check(view, &self.campaign, &key, &text)).await
    }
}

impl Unary for pb::ProveInclusionRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| proofs::inclusion(view, &self)).await
    }
}

impl Unary for pb::ProveConsistencyRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| proofs::consistency(view, &self)).await
    }
}
