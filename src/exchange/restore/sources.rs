//! The places that a restore can take a campaign's events from.

use std::{cmp::Reverse, collections::BTreeMap, fs::File, path::Path, sync::Arc};

use crate::{
    error::{Error, Refusal, Result},
    exchange::{
        archive::{Survey, Tip, unreadable},
        backup,
    },
    ledger::{History, Stretch},
    refusal,
    store::{Listing, Salvage},
};

/// What the old store has of one campaign.
pub struct Held {
    pub id: String,
    /// It may be damaged anywhere.
    pub log: Option<Stretch>,
    /// Only its own runs of entries: those of a copy of it would fit on too.
    pub journal: Vec<Stretch>,
    /// How many events were acknowledged, as far as anything says, and whether there can have been no more.
    pub acknowledged: u64,
    pub is_certain: bool,
    /// If the restore is into the same store.
    pub listing: Option<Listing>,
}

impl Held {
    pub fn nothing(id: &str) -> Self {
        Self { id: id.into(), log: None, journal: Vec::new(), acknowledged: 0, is_certain: false, listing: None }
    }

    pub fn in_place(listing: Listing, log: Stretch) -> Self {
        let nothing = Self::nothing(&listing.campaign.id);
        Self { acknowledged: log.end, is_certain: true, log: Some(log), listing: Some(listing), ..nothing }
    }

    pub fn all_of(salvage: &Arc<Salvage>) -> Vec<Self> {
        let held = |(id, known): (&String, &crate::store::Salvaged)| {
            let runs = salvage.journal.get(&known.number).into_iter().flatten();
            let mut journal: Vec<Stretch> = runs.map(|(after, entries)| Stretch::of(*after, entries.clone())).collect();
            journal.sort_by_key(|run| run.after);
            let (salvage, number) = (salvage.clone(), known.number);
            let log = Stretch::whole(History::from_fn(move |from, to| salvage.read(number, from, to)), u64::MAX >> 2);
            let (acknowledged, is_certain) = (known.acknowledged, known.is_certain);
            Self { log: Some(log), journal, acknowledged, is_certain, ..Self::nothing(id) }
        };
        salvage.campaigns.iter().map(held).collect()
    }
}

/// The sound part of each file in a folder of backups, by the id in it, whatever its name.
#[derive(Default)]
pub struct BackupFiles {
    /// Longest first.
    by_id: BTreeMap<String, Vec<Stretch>>,
    pub failures: Vec<Error>,
    pub warnings: Vec<String>,
}

impl BackupFiles {
    /// A file that a newer release wrote stops the restore, since going on without it would lose its events. It blocks.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut files = Self::default();
        for path in backup::files_in(folder).unwrap_or_default() {
            match files.add(&path).map_err(|error| error.at(path.display())) {
                Err(error) if error.refusal == Refusal::NewerFormat => return Err(error),
                added => files.failures.extend(added.err()),
            }
        }
        files.by_id.values_mut().for_each(|copies| copies.sort_by_key(|copy| Reverse(copy.end)));
        Ok(files)
    }

    fn add(&mut self, path: &Path) -> Result {
        let file = File::open(path).map_err(unreadable)?;
        let mut survey = Survey::whole(file, Tip::default());
        if survey.withholds {
            return Err(refusal!(InvalidFile, "this is a player's archive, with sealed events"));
        }
        match survey.damage.take() {
            Some(damage) if survey.tip.bytes == 0 || damage.refusal == Refusal::NewerFormat => return Err(damage),
            damage => {
                self.warnings.extend(damage.map(|damage| format!("{} goes no further: {damage}", path.display())))
            }
        }
        let id = survey.campaign_id();
        crate::id::check("campaign", &id)?;
        self.by_id.entry(id).or_default().push(survey.sound_part());
        Ok(())
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.by_id.keys().map(String::as_str)
    }

    pub fn of(&self, id: &str) -> Vec<Stretch> {
        self.by_id.get(id).cloned().unwrap_or_default()
    }
}
