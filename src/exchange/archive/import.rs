//! Checking a whole archive, and making it a campaign.

use std::fs::File;

use tokio::sync::watch;

use super::{
    frames::last_seal,
    survey::{Survey, Tip},
};
use crate::{
    ahead::read_ahead,
    error::{Refusal, Result, blocking},
    identity,
    ledger::{Hashed, Ledger, Reader},
    pb,
    proof::Hash,
    refusal, require,
};

/// A check says how far it has got after each so many events.
const PROGRESS_EVENTS: u64 = 2_048;

/// An archive that has been hashed and replayed.
pub struct Archive {
    pub survey: Survey,
    pub reader: Reader,
}

struct Unchecked {
    survey: Survey,
    /// The last event, by the seal at the end of the file. 0 if there is none.
    sealed: u64,
}

impl Unchecked {
    fn open(file: File, old_size: u64) -> Self {
        Self {
            sealed: last_seal(&file).map_or(0, |(size, _)| size),
            survey: Survey::begin(file, Tip::default(), old_size),
        }
    }

    /// The file is read and hashed once, on another core, while this one replays it.
    fn check(self, progress: impl Fn(u64)) -> Result<Archive> {
        let Self { mut survey, sealed } = self;
        let history = survey.history();
        let report = |Hashed { entry, .. }: &Hashed| {
            if entry.last() == sealed || entry.last() / PROGRESS_EVENTS > (entry.header.first - 1) / PROGRESS_EVENTS {
                progress(entry.last());
            }
        };
        let replayed = read_ahead(survey.by_ref(), Hashed::size, |entries| {
            let within_the_seal = entries.take_while(|hashed| hashed.entry.last() <= sealed);
            let replayed = Reader::replay_of(&history, within_the_seal.inspect(report).map(Ok), sealed);
            // Damage is the better reason, wherever it lies.
            entries.for_each(drop);
            replayed
        });
        survey.damage.clone().map_or(Ok(()), Err)?;
        let reader = replayed.map_err(|error| match error.refusal {
            Refusal::StoreDamaged => refusal!(InvalidFile, "the archive does not replay: {error}"),
            _ => error,
        })?;
        Ok(Archive { survey, reader })
    }
}

impl Archive {
    /// Refuses a file with any damage. It blocks.
    pub fn open(file: File, old_size: u64) -> Result<Self> {
        Unchecked::open(file, old_size).check(|_| {})
    }

    /// The campaign as its own events describe it, under the archive's id.
    pub fn campaign(&self) -> pb::Campaign {
        let table = self.reader.projection.game.for_table();
        pb::Campaign {
            id: self.survey.campaign_id(),
            name: table.name().into(),
            rule_set: table.profile().id.into(),
            sequence: self.reader.head(),
            shelved: table.is_shelved(),
            identity: self.survey.identity(),
        }
    }
}

/// Makes an archive a campaign of the ledger, whole or not at all, and gives it with its root.
///
/// An empty `id` keeps the archive's.
pub async fn import(file: File, ledger: &Ledger, id: String, dry_run: bool) -> Result<(pb::Campaign, Hash)> {
    let unchecked = blocking(move || Ok(Unchecked::open(file, 0))).await?;
    let id = if id.is_empty() { unchecked.survey.campaign_id() } else { id };
    let is_free = crate::id::is_valid(&id) && ledger.store.find(&id).await?.is_none();
    let history = unchecked.survey.history();
    let (progress, sound) = watch::channel(0);
    let mut imported = Default::default();
    let check = async {
        let archive = blocking(move || unchecked.check(|last| _ = progress.send_replace(last))).await?;
        require!(
            !archive.survey.withholds,
            InvalidFile,
            "this is a player's archive, with sealed events; it can be verified, but only the GM's can be imported"
        );
        crate::id::check("campaign", &id)?;
        // The campaign that the archive is from may live on, or have been deleted for good.
        let identity = identity::draw(&archive.survey.first_root);
        let campaign = pb::Campaign { id: id.clone(), identity, ..archive.campaign() };
        imported = (campaign.clone(), archive.reader.projection.tree.root());
        Ok(campaign)
    };
    let is_in = match is_free && !dry_run {
        true => ledger.adopt_while_checking(&history, sound, check, None).await?,
        false => check.await.map(|_| is_free)?,
    };
    require!(is_in, IdTaken, "the campaign id {id:?} is taken; import it under another");
    Ok(imported)
}
