//! Holding the stored log against what is served: all of it, or what has come since the last check.

use serde::{Deserialize, Serialize};

use super::proofs::bytes_of;
use crate::{
    access::{Pass, Unverified},
    error::{Refusal, Result},
    ledger::{History, Leash, Reader},
    pb::VerifyCampaignResponse as Verdict,
    proof::Frontier,
};

const BOOKMARK: &str = "verified";

/// How far the last check that passed got.
#[derive(Serialize, Deserialize)]
struct Verified {
    tree: Frontier,
    /// The head at the last full check.
    replayed: u64,
}

pub async fn verify(pass: &Pass, since_last: bool) -> Result<Verdict> {
    let verdict = async {
        if since_last
            && let Unverified { history, served: Ok(served), .. } = pass.unverified().await?
            && let Some(verdict) = pass.quickly(move |leash| go_on(&served, &history.on_leash(leash))).await?
        {
            return Ok(verdict);
        }
        let campaign = pass.unverified().await?;
        pass.slowly(move |leash| check_all(campaign, since_last, leash)).await
    };
    match verdict.await {
        Err(error) if error.refusal == Refusal::StoreDamaged => {
            Ok(Verdict { problems: vec![error.message], ..Default::default() })
        }
        verdict => verdict,
    }
}

/// `None` if there is no check to go on from, or if something is wrong: only a full check can say what.
fn go_on(served: &Reader, stored: &History) -> Result<Option<Verdict>> {
    let Some(Verified { mut tree, replayed }) = served.bookmark(BOOKMARK) else { return Ok(None) };
    let checked = tree.size();
    for entry in stored.entries(checked + 1, served.head()) {
        entry?.add_to(&mut tree)?;
    }
    if tree != served.projection.tree {
        return Ok(None);
    }
    let verdict =
        Verdict { ok: true, sequence: tree.size(), root: bytes_of(tree.root()), replayed, ..Default::default() };
    if tree.size() > checked {
        served.set_bookmark(BOOKMARK, Some(&Verified { tree, replayed }));
    }
    Ok(Some(verdict))
}

fn check_all(Unverified { history, head, served }: Unverified, since_last: bool, leash: &Leash) -> Result<Verdict> {
    // Another caller may have made a full check while this one waited for its turn.
    if let Some(served) = served.as_ref().ok().filter(|_| since_last)
        && let Some(verdict) = go_on(served, &history.on_leash(leash))?
    {
        return Ok(verdict);
    }
    let forget = || served.iter().for_each(|served| served.set_bookmark(BOOKMARK, None::<&Verified>));
    let stored = Reader::replay(&history.on_leash(leash), head).inspect_err(|error| {
        if error.refusal == Refusal::StoreDamaged {
            forget();
        }
    })?;
    let problems = differences(&stored, served.as_ref().map_err(Clone::clone)?);
    let tree = stored.projection.tree.clone();
    let verdict = Verdict {
        ok: problems.is_empty(),
        problems,
        sequence: head,
        root: bytes_of(tree.root()),
        replayed: head,
        ..Default::default()
    };
    served?.set_bookmark(BOOKMARK, verdict.ok.then_some(&Verified { tree, replayed: head }));
    Ok(verdict)
}

fn differences(stored: &Reader, served: &Reader) -> Vec<String> {
    let (stored, served) = (&stored.projection, &served.projection);
    let parts = [
        ("Merkle root", stored.tree == served.tree),
        ("state", stored.game == served.game),
        ("index", stored.index == served.index),
        ("amendments", stored.timeline == served.timeline && stored.actions == served.actions),
        ("disputes", stored.disputes == served.disputes),
    ];
    let differing = parts.iter().filter(|(_, same)| !same);
    differing.map(|(part, _)| format!("replaying the stored log does not give the served {part}")).collect()
}
