//! Everything that is derived from one campaign's log, up to its head.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    actions::Actions, disputes::Disputes, index::Index, recent::RecentGames, redactions::Redactions, timeline::Timeline,
};
use crate::{
    error::Result,
    game::{spares::Spares, used_ids::UsedIds},
    ledger::entry::{Entry, Hashed, ROOT_BYTES, damaged},
    pb::{self, EntryHeader, EntryKind, Event, event::Body},
    proof::Frontier,
    rulesets::Game,
    store::Tip,
};

/// Cloning it is cheap, and gives a copy that later commands don't change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Projection {
    pub game: Game,
    pub tree: Frontier,
    pub index: Index,
    pub timeline: Timeline,
    pub actions: Actions,
    pub disputes: Disputes,
    pub redactions: Redactions,
    pub used_ids: UsedIds,
    pub spares: Spares,
    /// Oldest first.
    pub restores: Vec<Restore>,
    /// The version of the rules that the campaign was created under.
    pub first_rules: u32,
    /// The last event that the table can see.
    pub last_public: u64,
    #[serde(skip)]
    pub recent: RecentGames,
    latest: Extent,
    /// The first command of the latest commit.
    lead: Lead,
}

/// A loss of events that the log declares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restore {
    pub sequence: u64,
    pub time: Option<pb::Timestamp>,
    pub event: pb::HistoryRestored,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Lead {
    opening: u64,
    kind: EntryKind,
}

/// Where a command lies in the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Extent {
    opening: u64,
    closing: u64,
    commit_end: u64,
}

impl Extent {
    fn of(header: &EntryHeader) -> Self {
        Self { opening: header.opening, closing: header.closing, commit_end: header.commit_end }
    }
}

impl Projection {
    /// Before any entry.
    pub fn new(game: Game) -> Self {
        Self {
            game,
            tree: Frontier::default(),
            index: Index::default(),
            timeline: Timeline::default(),
            actions: Actions::default(),
            disputes: Disputes::default(),
            redactions: Redactions::default(),
            used_ids: UsedIds::default(),
            spares: Spares::default(),
            restores: Vec::new(),
            first_rules: 0,
            last_public: 0,
            recent: RecentGames::default(),
            latest: Extent::default(),
            lead: Lead::default(),
        }
    }

    pub fn head(&self) -> u64 {
        self.tree.size()
    }

    /// An entry ends with its root, so that is what an append must find at the end of the log.
    pub fn tip(&self) -> Tip {
        Tip { head: self.head(), ending: self.tree.root().0[..ROOT_BYTES].to_vec() }
    }

    pub fn is_between_commits(&self) -> bool {
        self.latest.commit_end == self.head()
    }

    /// Whether all that was amended or reverted after a commit has been taken back again.
    pub fn is_newest(&self, opening: u64) -> bool {
        let mut later = self.timeline.amendments().rev().take_while(|amended| amended.opening > opening);
        later.all(|later| later.is_redo || later.takes_back >= opening || self.actions.is_taken_back(later.opening))
    }

    /// The roll names under which a command makes no new roll, by the amendments that stand but one.
    pub fn left_out(&self, slot: u64, but_for: Option<u64>) -> BTreeSet<String> {
        let stands = |amendment| Some(amendment) != but_for && !self.actions.is_taken_back(amendment);
        let standing = self.timeline.left_out(slot).iter().filter(|row| stands(row.amendment));
        standing.flat_map(|row| row.names.iter().cloned()).collect()
    }

    /// Keeps the game among the recent ones. It must be the game at the head, between two commits.
    pub fn note_game(&mut self) {
        self.recent.note(self.head() + 1, &self.game);
    }

    /// Takes in the next entry: all but the game, which an amendment may fold anew.
    pub fn absorb(&mut self, Hashed { entry, leaves }: &Hashed, events: &[Event]) -> Result {
        let header = &entry.header;
        self.check_place(entry)
            .map_err(|problem| damaged(self.head() + 1, format_args!("an entry is out of place: {problem}")))?;
        if self.is_between_commits() {
            self.lead = Lead { opening: header.opening, kind: header.kind() };
            self.actions.absorb(header, events);
        }
        self.latest = Extent::of(header);
        if header.first == 1 {
            self.first_rules = header.rules_version;
        }
        let is_note = matches!(header.kind(), EntryKind::Note | EntryKind::Amendment);
        let note = if is_note { Some(entry.record()?.unwrap_or_default()) } else { None };
        if header.first == header.opening {
            self.timeline.absorb(header, note.as_ref().map_or(&[], |note| &note.left_out));
            note.iter().for_each(|note| self.spares.absorb_note(header, note));
        }
        for (event, leaf) in events.iter().zip(leaves) {
            self.index.absorb(event, self.tree.push(*leaf));
            self.used_ids.absorb(event, self.game.profile());
            self.spares.absorb(self.game.profile(), header, event);
            if !event.secret {
                self.last_public = event.sequence;
            }
            if let Some(note) = &note {
                self.disputes.absorb(event, &header.actor, &note.token_id);
                self.redactions.absorb(event, note);
                if let Some(Body::HistoryRestored(restored)) = &event.body {
                    self.restores.push(Restore {
                        sequence: event.sequence,
                        time: header.record_time,
                        event: restored.clone(),
                    });
                }
            }
        }
        Ok(())
    }

    /// Says why an entry can't follow the head. An archive may come from anywhere, so nothing is taken on trust.
    fn check_place(&self, entry: &Entry) -> Result<(), &'static str> {
        let header = &entry.header;
        let must = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
        must(header.first == self.head() + 1, "it does not follow the head")?;
        must((header.kind() == EntryKind::Creation) == (header.first == 1), "the creation comes first, and only once")?;
        must((entry.last()..=header.commit_end).contains(&header.closing), "its command ends outside its commit")?;

        let is_mid_command = self.latest.closing > self.head();
        if is_mid_command {
            must(self.latest == Extent::of(header), "the command before it is not finished")?;
            return must(entry.stored.record.is_none(), "only a command's first entry has a record");
        }
        must(header.opening == header.first, "its command does not open with it")?;
        must(entry.stored.record.is_some(), "it has no record")?;
        must(header.takes_back.max(header.returns) < header.opening, "it undoes or redoes a later action")?;
        let leads = || {
            must(self.is_between_commits(), "the commit before it is not finished")?;
            must(header.action == 0, "it opens a commit, yet names another's action")
        };
        let follows = |lead: EntryKind| {
            must(
                self.latest.commit_end == header.commit_end && self.lead.kind == lead,
                "it is not part of the commit before it",
            )?;
            must(
                header.action == self.lead.opening || entry.stored.format == 1 && header.action == 0,
                "it names another action",
            )
        };
        match header.kind() {
            EntryKind::Play if header.action != 0 => follows(EntryKind::Play),
            EntryKind::Play => leads(),
            EntryKind::Creation | EntryKind::Note => {
                leads()?;
                must(header.closing == header.commit_end, "its commit has more than its command")
            }
            EntryKind::Amendment => {
                leads()?;
                must(header.slot < header.opening, "it amends a later command")
            }
            EntryKind::Revised | EntryKind::Voided | EntryKind::Dropped => {
                follows(EntryKind::Amendment)?;
                if header.before == 0 {
                    must(header.slot < header.opening, "it is a version of a later command")
                } else {
                    must(header.slot == header.opening, "an inserted command is its own slot")?;
                    must(header.before < header.slot, "it is inserted before a later command")
                }
            }
            EntryKind::Unspecified => Err("it is of no known kind"),
        }
    }
}
