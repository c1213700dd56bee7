//! ExchangeService.

use std::sync::Arc;

use async_stream::try_stream;
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use tokio::io::AsyncWriteExt;

use super::{Answers, App, Streaming, Unary, call::Call};
use crate::{
    access::Pass,
    audit::proofs::bytes_of,
    error::Result,
    exchange::{
        Entered,
        archive::{self, unreadable},
        backup::Round,
        chronicle, rolls, roster, sheet,
    },
    filter_of,
    limits::{ANSWER_BYTES, ARCHIVE_BYTES, FILE_BYTES, IDLE, REQUEST_BYTES},
    pb, refusal, require,
};

/// Room for a whole file in JSON's base64, and for the rest of the request.
const FILE_REQUEST_BYTES: usize = FILE_BYTES.div_ceil(3) * 4 + REQUEST_BYTES;
const PIECE_BYTES: usize = 512 << 10;

fn check_file(data: &[u8]) -> Result {
    require!(
        data.len() <= FILE_BYTES,
        TooLarge,
        "the file has {} bytes; the limit is {} MiB",
        data.len(),
        FILE_BYTES >> 20
    );
    Ok(())
}

impl Streaming for pb::ExportArchiveRequest {
    async fn answers(self, app: &Arc<App>, pass: Pass) -> Result<Answers<Self::Answer>> {
        let key = app.gate.ledger.notary.verifier_key.clone();
        let pass = if self.for_table { pass.for_table() } else { pass };
        let view = pass.view().await?;
        let campaign = pass.campaign()?.clone();
        Ok(Box::pin(try_stream! {
            let head = view.head();
            let mut sequence = 0;
            while sequence < head {
                let (campaign, key) = (campaign.clone(), key.clone());
                let (data, last) =
                    pass.read_from(view.clone(), move |view| archive::export_from(view, &campaign, &key, sequence + 1)).await?;
                pass.caller.seat.hold_answer(data.len().min(ANSWER_BYTES)).await;
                sequence = last;
                let mut data = Bytes::from(data);
                while !data.is_empty() {
                    yield pb::ExportArchiveResponse { data: data.split_to(data.len().min(PIECE_BYTES)), sequence, head };
                }
            }
        }))
    }
}

/// ImportArchive. It keeps the upload in a file, and checks and replays all of it there before anyone sees the campaign.
pub struct Upload<S> {
    pieces: S,
    /// It is admitted before any piece is read, so as a request that names nothing.
    request: pb::ImportArchiveRequest,
}

impl<S> Upload<S> {
    pub fn of(pieces: S) -> Self {
        Self { pieces, request: Default::default() }
    }
}

impl<S: Stream<Item = Result<pb::ImportArchiveRequest>> + Send> Call for Upload<S> {
    type Method = pb::ImportArchiveRequest;
    type Output = pb::ImportArchiveResponse;
    const WRITES: bool = true;

    fn request(&mut self) -> &mut Self::Method {
        &mut self.request
    }

    async fn run(self, app: &Arc<App>, pass: Pass) -> Result<Self::Output> {
        let (options, file) = app.receive(self.pieces).await?;
        pass.caller.validity.check().await?;
        let ledger = app.gate.ledger.clone();
        // It goes on if the caller leaves, so that no half-written log stays behind.
        let imported = async move { archive::import(file, &ledger, options.campaign, options.dry_run).await };
        let (campaign, root) = tokio::spawn(imported).await??;
        Ok(pb::ImportArchiveResponse { campaign: Some(campaign), root: bytes_of(root) })
    }
}

impl App {
    async fn receive(
        &self,
        pieces: impl Stream<Item = Result<pb::ImportArchiveRequest>>,
    ) -> Result<(pb::ImportArchiveRequest, std::fs::File)> {
        let mut file = tokio::fs::File::from_std(tempfile::tempfile_in(&self.scratch).map_err(unreadable)?);
        let mut pieces = std::pin::pin!(pieces);
        let mut first = None;
        let mut start = Vec::new();
        let mut size = 0;
        let stalled = |_| refusal!(MalformedRequest, "the upload stopped arriving");
        while let Some(piece) = tokio::time::timeout(IDLE, pieces.next()).await.map_err(stalled)?.transpose()? {
            size += piece.data.len() as u64;
            require!(size <= ARCHIVE_BYTES, TooLarge, "the archive is larger than {} GiB", ARCHIVE_BYTES >> 30);
            start.extend(piece.data.iter().take(archive::MAGIC.len() - start.len()));
            if start.len() == archive::MAGIC.len() {
                archive::check_magic(&start)?;
            }
            file.write_all(&piece.data).await.map_err(unreadable)?;
            first.get_or_insert(piece);
        }
        file.flush().await.map_err(unreadable)?;
        Ok((first.unwrap_or_default(), file.into_std().await))
    }
}

impl Unary for pb::ImportRosterRequest {
    const LARGEST: usize = FILE_REQUEST_BYTES;
    const WRITES: bool = true;

    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        check_file(&self.data)?;
        let Entered { changes, warnings, kept, sequence, .. } = roster::import(&pass, self).await?;
        Ok(pb::ImportRosterResponse { changes, warnings, kept, sequence })
    }
}

impl Unary for pb::ExportRosterRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        pass.read(move |view| roster::export_page(view, &self.page_token)).await
    }
}

impl Streaming for pb::ExportRollsRequest {
    async fn answers(self, _: &Arc<App>, pass: Pass) -> Result<Answers<Self::Answer>> {
        let filter = filter_of!(self)?;
        let view = pass.view().await?;
        Ok(Box::pin(try_stream! {
            let mut next = Some(String::new());
            while let Some(token) = next {
                let filter = filter.clone();
                let (data, token) = pass.read_from(view.clone(), move |view| rolls::page(view, &filter, &token)).await?;
                pass.caller.seat.hold_answer(data.len().min(ANSWER_BYTES)).await;
                next = Some(token).filter(|token| !token.is_empty());
                yield pb::ExportRollsResponse { data: data.into() };
            }
        }))
    }
}

impl Unary for pb::ImportSheetRequest {
    const LARGEST: usize = FILE_REQUEST_BYTES;
    const WRITES: bool = true;

    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        check_file(&self.data)?;
        let Entered { changes, workings, warnings, kept, sequence } = sheet::import(&pass, self).await?;
        Ok(pb::ImportSheetResponse { changes, workings, warnings, kept, sequence })
    }
}

impl Unary for pb::GetChronicleRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let pass = if self.with_secrets { pass.as_gm().map(|_| pass.clone())? } else { pass.for_table() };
        pass.read(move |view| chronicle::tell(view, &self)).await
    }
}

impl Unary for pb::BackUpRequest {
    const WRITES: bool = true;
    async fn answer(self, app: &Arc<App>, _: Pass) -> Result<Self::Answer> {
        app.backups.run(Round { rereads: true, starts_afresh: self.start_afresh }).await
    }
}

impl Unary for pb::GetBackupStatusRequest {
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        Ok(app.backups.status(pass.caller.role() == pb::Role::Admin))
    }
}
