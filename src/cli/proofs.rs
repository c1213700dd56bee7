//! `verify`, `checkpoint` and `prove`. What can be checked here is checked here, not taken from the server.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use clap::Subcommand;

use super::{
    client::{Client, Connection},
    context::current_campaign,
    files,
    help::example,
    input, out,
};
use crate::{
    audit::proofs::bytes_of,
    error::{Refusal, blocking},
    exchange::archive::Archive,
    pb,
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
        Verb::Verify { file, checkpoint } => {
            let kept = checkpoint
                .map(|path| anyhow::Ok(Checkpoint::parse(&encoding_rs::UTF_8.decode(&input::read(&path)?).0)?))
                .transpose()?;
            let mut answer = pb::VerifyCampaignResponse::default();
            let mut lines = Vec::new();
            match file {
                Some(path) => verify_file(&path, kept.as_ref(), &mut answer, &mut lines).await?,
                None => {
                    let (client, campaign) = online().await?;
                    let progress = out::progress("Replaying", None);
                    answer = client
                        .call(pb::VerifyCampaignRequest { campaign: campaign.clone(), since_last: false })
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
            ensure!(answer.ok, "verification failed: {}", answer.problems.join("; "));
            Ok(())
        }
        Verb::Checkpoint { output } => {
            let (client, campaign) = online().await?;
            let answer = client.call(pb::GetCheckpointRequest { campaign }).await?;
            if connection.json {
                out::json(&answer)
            } else {
                files::Output::save(&output, answer.checkpoint.as_bytes())
            }
        }
        Verb::Prove { event } => {
            let (client, campaign) = online().await?;
            let signed = client.call(pb::GetCheckpointRequest { campaign: campaign.clone() }).await?;
            let head = Checkpoint::parse(&signed.checkpoint)?;
            let proof =
                client.call(pb::ProveInclusionRequest { campaign, sequence: event, tree_size: head.size }).await?;
            let path =
                proof.hashes.iter().map(|hash| Ok(Hash(hash[..].try_into()?))).collect::<anyhow::Result<Vec<_>>>()?;
            let holds = check_record(&path, head.size, head.root, event - 1, record_hash(&proof.leaf)).is_ok();
            let body = pb::Salted { data: proof.body.clone(), salt: proof.salt.clone(), ..Default::default() };
            let has_body = body.is_withheld() || body.digest().is_some_and(|digest| proof.leaf.starts_with(&digest));
            ensure!(
                holds && has_body && head.is_signed_by(&signed.verifier_key)?,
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

async fn verify_file(
    path: &Path,
    kept: Option<&Checkpoint>,
    answer: &mut pb::VerifyCampaignResponse,
    lines: &mut Vec<String>,
) -> anyhow::Result<()> {
    let file = File::open(path).with_context(|| format!("{} can't be read", path.display()))?;
    let old_size = kept.map_or(0, |kept| kept.size);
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
    kept.into_iter().for_each(|kept| compare(&archive, kept, answer, lines));
    Ok(())
}

/// Downloads every event that the caller may have, sealed ones as hashes, and takes the old root from those.
async fn verify_since(
    client: &Client,
    campaign: &str,
    kept: &Checkpoint,
    answer: &mut pb::VerifyCampaignResponse,
    lines: &mut Vec<String>,
) -> anyhow::Result<()> {
    let signed = client.call(pb::GetCheckpointRequest { campaign: campaign.into() }).await?;
    let is_this_servers = kept.is_signed_by(&signed.verifier_key)?;
    let mut file = tempfile::tempfile()?;
    files::download(client, campaign, true, |data| Ok(file.write_all(data)?)).await?;
    let old_size = kept.size;
    let archive = blocking(move || Archive::open(file, old_size)).await?;
    compare(&archive, kept, answer, lines);
    if !answer.problems.is_empty() && kept.campaign != campaign {
        bail!("the checkpoint is of the campaign {:?}, not {campaign:?}; pass --campaign", kept.campaign);
    }
    if !is_this_servers {
        out::warn("the checkpoint was not signed with this server's key, as happens when a campaign has moved");
    }
    Ok(())
}

fn compare(archive: &Archive, kept: &Checkpoint, answer: &mut pb::VerifyCampaignResponse, lines: &mut Vec<String>) {
    let size = kept.size;
    let head = archive.reader.head();
    match archive.survey.old_root {
        Some(root) if root == kept.root => lines.push(format!(
            "OK: the first {size} are as the checkpoint has them. Nothing was changed or removed since."
        )),
        Some(_) => answer
            .problems
            .push(format!("history was rewritten: the first {size} events are not those of the checkpoint")),
        None => answer.problems.push(format!(
            "history was rewritten or cut short: the checkpoint has {size} events, and the log only {head}"
        )),
    }
}
