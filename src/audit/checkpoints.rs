//! Holding a checkpoint that someone kept against a log.

use crate::{
    access::View,
    error::Result,
    identity,
    ledger::{Entry, Restore},
    pb::{CheckCheckpointResponse as Finding, CheckpointVerdict as Verdict},
    proof::{Checkpoint, check_tree},
    wording::phrases::{count, timestamp},
};

/// What is known of the log.
pub struct Log<'a> {
    pub campaign: &'a str,
    /// The campaign's creation.
    pub first: Entry,
    pub head: u64,
    /// Its first events, as many as the checkpoint has, hash to the checkpoint's root.
    pub has_root: bool,
    pub restores: &'a [Restore],
    /// The key of the server that it is from, as that server gives it.
    pub key: Option<&'a str>,
}

/// The first format whose servers name an identity in their checkpoints.
const FORMAT_OF_IDENTITIES: u32 = 3;

impl Log<'_> {
    /// It goes by the creation, since an import of the same history draws a new identity and must still answer for it.
    fn may_be_of(&self, kept: &Checkpoint) -> bool {
        match &kept.identity {
            Some(named) => identity::has_creation(named, &self.first.stored.root),
            None => self.first.stored.format < FORMAT_OF_IDENTITIES,
        }
    }
}

fn found(verdict: Verdict, message: impl Into<String>) -> Finding {
    Finding { verdict: verdict.into(), message: message.into() }
}

/// `pinned` are the keys that the checker trusts. With none, that is the checkpoint's own, or else the log's.
pub fn judge(kept: &Checkpoint, log: &Log, pinned: &[String]) -> Result<Finding> {
    let mut trusted: Vec<&str> = pinned.iter().map(String::as_str).collect();
    trusted.extend(kept.key.as_deref().or(log.key).filter(|_| pinned.is_empty()));
    if trusted.is_empty() {
        let advice = "pass --key with the server's, which `checkpoint --json` prints";
        return Ok(found(Verdict::OtherKey, format!("neither file has the key to check the signature with; {advice}")));
    }
    if !kept.is_signed_by_any(&trusted)? {
        let message = "the checkpoint's signature is bad: it was changed after it was signed, or another key signed it";
        return Ok(found(Verdict::BadSignature, message));
    }
    if !log.has_root && kept.campaign != log.campaign {
        return Ok(found(
            Verdict::OtherCampaign,
            format!("the checkpoint is of the campaign {:?}, not {:?}", kept.campaign, log.campaign),
        ));
    }
    if !log.has_root && !log.may_be_of(kept) {
        let message = format!(
            "the checkpoint is of another campaign with the id {:?}. This one was created at {}; if nobody deleted the other, its history was replaced",
            log.campaign,
            timestamp(log.first.header.record_time)
        );
        return Ok(found(Verdict::OtherCampaign, message));
    }
    // Anyone can make a key, and sign what they like with it. So only a trusted key can show a rewrite.
    let has_other_key = log.key.is_some_and(|key| !trusted.contains(&key));
    let is_unvouched = pinned.is_empty() && (has_other_key || log.key.is_none());
    Ok(match log.has_root {
        true if has_other_key => found(
            Verdict::OtherKey,
            "the events match, but the server now signs with another key than the checkpoint's; if the campaign has moved, pass both with --key",
        ),
        true => found(
            Verdict::Holds,
            format!(
                "the first {} are as the checkpoint has them. Nothing was changed or removed since",
                count(kept.size as i64, "event")
            ),
        ),
        false if is_unvouched => found(
            Verdict::OtherKey,
            "the checkpoint does not match, but nothing shows that its key is this server's; pass --key with the key that you trust",
        ),
        false => explain_mismatch(kept, log),
    })
}

fn explain_mismatch(kept: &Checkpoint, log: &Log) -> Finding {
    // A restore from before the checkpoint was signed explains nothing.
    let earlier =
        log.restores.iter().position(|restore| restore.event.branch == kept.branch).map_or(0, |place| place + 1);
    let has_lost_it = |restore: &&Restore| {
        let lost = &restore.event;
        lost.kept < kept.size && (lost.is_failover || lost.acknowledged == 0 || kept.size <= lost.acknowledged)
    };
    let size = kept.size;
    match log.restores[earlier..].iter().find(has_lost_it) {
        Some(Restore { sequence, time, event }) => found(
            Verdict::Restored,
            format!(
                "the checkpoint is of events that were lost, as the log declares: #{sequence} records a {} at {}{}. \
                 This checkpoint can't vouch for what is left; an older one can",
                if event.is_failover { "failover of the database" } else { "restore" },
                timestamp(*time),
                if event.kept > 0 { format!(", back to event {}", event.kept) } else { String::new() },
            ),
        ),
        None if size > log.head => found(
            Verdict::Rewritten,
            format!(
                "history was rewritten or cut short: the checkpoint has {size} events, the log only {}, and it declares no such loss",
                log.head
            ),
        ),
        None => found(
            Verdict::Rewritten,
            format!(
                "history was rewritten: the first {size} events are not those of the checkpoint, and the log declares no such loss"
            ),
        ),
    }
}

/// The server's own check, for someone who has only a browser. It blocks.
pub fn check(view: &View, campaign: &str, key: &str, text: &str) -> Result<Finding> {
    let kept = Checkpoint::parse(text)?;
    let head = view.head();
    let has_root = (1..=head).contains(&kept.size)
        && check_tree(&view.prove_consistency(head, kept.size)?, head, view.root(), kept.size, kept.root).is_ok();
    let first = view.first_entry()?;
    judge(&kept, &Log { campaign, first, head, has_root, restores: view.restores(), key: Some(key) }, &[])
}
