//! `verify`, `checkpoint` and `prove`. What can be checked here is checked here, not taken from the server.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use clap::Subcommand;

use super::{connection::Connection, context::current_campaign, files, help::example, input, out};
use crate::{
    audit::{
        checkpoints::{Log, judge},
        proofs::bytes_of,
    },
    client::Client,
    error::{Refusal, blocking},
    exchange::archive::Archive,
    pb::{self, CheckpointVerdict},
    proof::{Checkpoint, Hash, check_record, record_hash},
    wording::phrases::count,
};

#[derive(Subcommand)]
pub enum Verb {
    /// Check the Merkle tree, and that replaying the log gives the served state
    #[command(after_help = example("verify\nverify --checkpoint session-4.checkpoint\nverify harbour.ledger"))]
    Verify {
        /// An archive to check instead, with no server
        file: Option<PathBuf>,
        /// Also check that history was not rewritten since this was saved
        #[arg(long, value_name = "FILE")]
        checkpoint: Option<PathBuf>,
        /// The server's key, as you got it from a source that you trust; repeat it for a campaign that has moved
        #[arg(long, requires = "checkpoint")]
        key: Vec<String>,
    },
    /// Save the server's signed word on the log as it is now
    #[command(after_help = example("checkpoint --output session-4.checkpoint"))]
    Checkpoint {
        #[arg(short, long, default_value = "-", value_name = "FILE")]
        output: PathBuf,
    },
    /// Check that an event is in the tree that the server signs
    #[command(after_help = example("prove 57"))]
    Prove { event: u64 },
}

pub async fn run(verb: Verb, connection: &Connection) -> anyhow::Result<()> {
    let online = async || {
        let client = connection.client()?;
        let campaign = current_campaign(&client, connection).await?;
        anyhow::Ok((client, campaign))
    };
    match verb {
        Verb::Verify { file, checkpoint, key } => {
            let read =
                |path: PathBuf| anyhow::Ok(Checkpoint::parse(&encoding_rs::UTF_8.decode(&input::read(&path)?).0)?);
            let kept = checkpoint.map(read).transpose()?.map(|checkpoint| Kept { checkpoint, pinned: key });
            let mut answer = pb::VerifyCampaignResponse::default();
            let mut lines = Vec::new();
            match file {
                Some(path) => verify_file(&path, kept.as_ref(), &mut answer, &mut lines).await?,
                None => {
                    let (client, campaign) = online().await?;
                    let progress = out::progress("Replaying", None);
                    answer = client
                        .call(pb::VerifyCampaignRequest {
                            campaign: campaign.clone(),
                            since_last: false,
                            ..Default::default()
                        })
                        .await?;
                    drop(progress);
                    lines.push(format!(
                        "OK: {} hash to the signed root, and replay to the served state.",
                        count(answer.sequence as i64, "event")
                    ));
                    if let Some(kept) = kept.filter(|_| answer.ok) {
                        verify_since(&client, &campaign, &kept, &mut answer, &mut lines).await?;
                    }
                }
            }
            answer.ok = answer.problems.is_empty();
            if connection.json {
                out::json(&answer)?
            } else {
                out::lines(lines.iter().filter(|_| answer.ok))?
            }
            let is_declared = answer.checkpoint() == CheckpointVerdict::Restored;
            ensure!(
                answer.ok,
                "{}{}",
                if is_declared { "" } else { "verification failed: " },
                answer.problems.join("; ")
            );
            Ok(())
        }
        Verb::Checkpoint { output } => {
            let (client, campaign) = online().await?;
            let answer = client.call(pb::GetCheckpointRequest { campaign, ..Default::default() }).await?;
            if connection.json {
                out::json(&answer)
            } else {
                files::Output::save(&output, answer.checkpoint.as_bytes())
            }
        }
        Verb::Prove { event } => {
            let (client, campaign) = online().await?;
            let signed =
                client.call(pb::GetCheckpointRequest { campaign: campaign.clone(), ..Default::default() }).await?;
            let head = Checkpoint::parse(&signed.checkpoint)?;
            let proof = client
                .call(pb::ProveInclusionRequest {
                    campaign,
                    sequence: event,
                    tree_size: head.size,
                    ..Default::default()
                })
                .await?;
            let path =
                proof.hashes.iter().map(|hash| Ok(Hash(hash[..].try_into()?))).collect::<anyhow::Result<Vec<_>>>()?;
            let holds = check_record(&path, head.size, head.root, event - 1, record_hash(&proof.leaf)).is_ok();
            let body = pb::Salted { data: proof.body.clone(), salt: proof.salt.clone(), ..Default::default() };
            let has_body = body.is_withheld() || body.digest().is_some_and(|digest| proof.leaf.starts_with(&digest));
            ensure!(
                holds && has_body && head.is_signed_by_any(&[&signed.verifier_key])?,
                "the proof of event {event} does not hold"
            );
            let line = format!(
                "OK: event {event} is in the signed tree of {} with the root {}.",
                head.size,
                BASE64_STANDARD.encode(head.root.0)
            );
            if connection.json { out::json(&proof) } else { out::line(&line) }
        }
    }
}

/// A saved checkpoint, and the keys that its holder trusts.
struct Kept {
    checkpoint: Checkpoint,
    pinned: Vec<String>,
}

async fn verify_file(
    path: &Path,
    kept: Option<&Kept>,
    answer: &mut pb::VerifyCampaignResponse,
    lines: &mut Vec<String>,
) -> anyhow::Result<()> {
    let file = File::open(path).with_context(|| format!("{} can't be read", path.display()))?;
    let old_size = kept.map_or(0, |kept| kept.checkpoint.size);
    let _progress = out::progress("Replaying", None);
    let archive = match blocking(move || Archive::open(file, old_size)).await {
        Err(error) if error.refusal == Refusal::InvalidFile => {
            answer.problems.push(error.message);
            return Ok(());
        }
        opened => opened?,
    };
    let table = archive.reader.projection.game.for_table();
    let root = archive.reader.projection.tree.root();
    answer.sequence = archive.reader.head();
    answer.root = bytes_of(root);
    let sealed = if archive.survey.withholds { ", with the GM's sealed" } else { "" };
    let events = count(answer.sequence as i64, "event");
    lines.push(format!(
        "OK: {} has {events}{sealed}. They hash to the root {}, and replay to {}.",
        table.name(),
        BASE64_STANDARD.encode(root.0),
        table.names().date(table.day())
    ));
    let Some(kept) = kept else { return Ok(()) };
    // Nothing signs an archive's word on its key, so a pinned one comes before it.
    let key = Some(archive.survey.header.verifier_key.as_str()).filter(|key| !key.is_empty() && kept.pinned.is_empty());
    compare(&archive, key, kept, answer, lines)
}

/// Downloads every event that the caller may have, sealed ones as hashes, and takes the old root from those.
async fn verify_since(
    client: &Client,
    campaign: &str,
    kept: &Kept,
    answer: &mut pb::VerifyCampaignResponse,
    lines: &mut Vec<String>,
) -> anyhow::Result<()> {
    let signed = client.call(pb::GetCheckpointRequest { campaign: campaign.into(), ..Default::default() }).await?;
    let has_its_key = Checkpoint::parse(&signed.checkpoint)?.is_signed_by_any(&[&signed.verifier_key])?;
    ensure!(has_its_key, "verification failed: the server's own checkpoint has a bad signature");
    let mut file = tempfile::tempfile().context("there is no temporary folder for the log; name one in TMPDIR")?;
    files::download(client, campaign, true, |data| Ok(file.write_all(data)?)).await?;
    let old_size = kept.checkpoint.size;
    let archive = blocking(move || Archive::open(file, old_size)).await?;
    compare(&archive, Some(&signed.verifier_key), kept, answer, lines)
}

fn compare(
    archive: &Archive,
    key: Option<&str>,
    Kept { checkpoint, pinned }: &Kept,
    answer: &mut pb::VerifyCampaignResponse,
    lines: &mut Vec<String>,
) -> anyhow::Result<()> {
    let log = Log {
        campaign: &archive.campaign().id,
        first: archive.reader.history.entry_at(1)?,
        head: archive.reader.head(),
        has_root: archive.survey.old_root == Some(checkpoint.root),
        restores: &archive.reader.projection.restores,
        key,
    };
    let finding = judge(checkpoint, &log, pinned)?;
    answer.checkpoint = finding.verdict;
    match finding.verdict() {
        CheckpointVerdict::Holds => lines.push(format!("OK: {}.", finding.message)),
        _ => answer.problems.push(finding.message),
    }
    Ok(())
}
