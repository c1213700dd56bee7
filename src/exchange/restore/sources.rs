//! The places that a restore can take a campaign's events from.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    error::{Error, Refusal, Result},
    exchange::{
        archive::{Survey, Tip, unreadable},
        backup, stitch,
    },
    identity,
    ledger::{History, Stretch},
    refusal,
    store::{Deleted, Listing, Salvage},
};

/// What the old store has of one campaign.
pub struct Held {
    pub id: String,
    /// `None` until the backups tell, if nothing else is left to.
    pub identity: Option<String>,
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
        Self {
            id: id.into(),
            identity: None,
            log: None,
            journal: Vec::new(),
            acknowledged: 0,
            is_certain: false,
            listing: None,
        }
    }

    pub fn in_place(listing: Listing, log: Stretch) -> Self {
        let nothing = Self::nothing(&listing.campaign.id);
        let identity = Some(listing.campaign.identity.clone());
        Self { identity, acknowledged: log.end, is_certain: true, log: Some(log), listing: Some(listing), ..nothing }
    }

    pub fn all_of(salvage: &Arc<Salvage>) -> Vec<Self> {
        let held = |(id, known): (&String, &crate::store::Salvaged)| {
            let runs = salvage.journal.get(&known.number).into_iter().flatten();
            let mut journal: Vec<Stretch> = runs.map(|(after, entries)| Stretch::of(*after, entries.clone())).collect();
            journal.sort_by_key(|run| run.after);
            let (salvage, number) = (salvage.clone(), known.number);
            let log = Stretch::whole(History::from_fn(move |from, to| salvage.read(number, from, to)), u64::MAX >> 2);
            let (acknowledged, is_certain) = (known.acknowledged, known.is_certain);
            let first_root =
                [&log].into_iter().chain(&journal).filter(|run| run.after == 0).find_map(stitch::first_root);
            let named = Some(known.identity.clone()).filter(|named| identity::is_valid(named));
            let identity = named.or(first_root.map(|root| identity::derive(&root, id)));
            Self { identity, log: Some(log), journal, acknowledged, is_certain, ..Self::nothing(id) }
        };
        salvage.campaigns.iter().map(held).collect()
    }
}

struct Backup {
    path: PathBuf,
    identity: String,
    sound: Stretch,
}

/// The sound part of each file in a folder of backups, by the id in it, whatever its name.
#[derive(Default)]
pub struct BackupFiles {
    /// Longest first.
    by_id: BTreeMap<String, Vec<Backup>>,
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
        files.by_id.values_mut().for_each(|copies| copies.sort_by_key(|copy| Reverse(copy.sound.end)));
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
        self.by_id.entry(id).or_default().push(Backup {
            path: path.into(),
            identity: survey.identity(),
            sound: survey.sound_part(),
        });
        Ok(())
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.by_id.keys().map(String::as_str)
    }

    /// Leaves out the files of deleted campaigns, and says so.
    pub fn pass_over(&mut self, deleted: &BTreeSet<Deleted>, is_covered: impl Fn(&str) -> bool) -> Vec<String> {
        let mut warnings = Vec::new();
        for Deleted { id, identity } in deleted {
            let Some(files) = self.by_id.get_mut(id) else { continue };
            let told = |file: Backup| {
                format!(
                    "{} is of a campaign {id:?} that was deleted, and was not used; `import` brings it back",
                    file.path.display()
                )
            };
            warnings
                .extend(files.extract_if(.., |file| file.identity == *identity).filter(|_| is_covered(id)).map(told));
        }
        self.by_id.retain(|_, files| !files.is_empty());
        warnings
    }

    /// Of the campaigns that have had an id, the one that was played last. It blocks.
    pub fn latest_identity(&self, id: &str) -> Option<String> {
        let last_played = |file: &&Backup| {
            let time = file.sound.history.entry_at(file.sound.end).ok()?.header.record_time?;
            Some((time.seconds, time.nanos))
        };
        self.by_id.get(id)?.iter().max_by_key(last_played).map(|file| file.identity.clone())
    }

    /// One campaign's backups, and a warning of each that is of another with its id.
    pub fn of(&self, held: &Held) -> (Vec<Stretch>, Vec<String>) {
        let files = self.by_id.get(&held.id).into_iter().flatten();
        let (own, others): (Vec<&Backup>, Vec<&Backup>) =
            files.partition(|file| Some(&file.identity) == held.identity.as_ref());
        let told = |file: &Backup| {
            format!(
                "{} is of another campaign with the id {:?}, and was not used; `import --id` opens it beside that",
                file.path.display(),
                held.id
            )
        };
        (own.into_iter().map(|file| file.sound.clone()).collect(), others.into_iter().map(told).collect())
    }
}
