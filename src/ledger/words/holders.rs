//! Whom or what words stay with in the game, for later commands to copy.

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::pb::{Event, Text, command::Kind, event::Body};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Holder {
    /// A game command, whose later versions have its words again.
    Command(u64),
    /// A player's request, whose approval copies them.
    Request(String),
    Link {
        npc: String,
        other: String,
    },
    /// One field of an NPC, a character, a task or a debt.
    Field {
        holds: Text,
        id: String,
    },
}

/// The ids in an event or a command. One that it lacks is empty.
#[derive(Clone, Copy, Default)]
pub struct About<'a> {
    pub character: &'a str,
    pub npc: &'a str,
    /// The far end of a link.
    pub other: &'a str,
    /// A task or a debt. A loan has its task's id.
    pub matter: &'a str,
}

impl<'a> About<'a> {
    pub fn event(event: &'a Event) -> Self {
        let subjects = event.subjects();
        let about = Self { character: subjects.character, npc: subjects.npc, other: "", matter: subjects.task };
        match &event.body {
            Some(Body::NpcsLinked(e)) => Self { other: &e.other, ..about },
            Some(Body::LinkShown(e)) => Self { other: &e.other, ..about },
            Some(Body::DebtRecorded(e)) => Self { matter: e.debt.as_ref().map_or("", |debt| &debt.id), ..about },
            Some(Body::DebtRepaid(e)) => Self { matter: e.debt.as_ref().map_or("", |debt| &debt.id), ..about },
            _ => about,
        }
    }

    pub fn command(command: &'a Kind) -> Self {
        let subjects = command.subjects();
        let other = if let Kind::LinkNpcs(c) = command { c.other.as_str() } else { "" };
        Self { character: subjects.character, npc: subjects.npc, other, matter: subjects.task }
    }

    /// `None` for words that stay with nobody.
    pub fn holder(self, holds: Text) -> Option<Holder> {
        let field = |id: &str| Some(Holder::Field { holds: holds.origin(), id: id.into() });
        match holds {
            Text::NpcDescription
            | Text::NpcTag
            | Text::NpcSecretTag
            | Text::NpcNotes
            | Text::NpcType
            | Text::PickedType => field(self.npc),
            Text::Title | Text::Feat | Text::TrainedSkill | Text::Talent | Text::StoryFeat => field(self.character),
            Text::Purpose | Text::Favor => field(self.matter),
            Text::Relation => Some(Holder::Link { npc: self.npc.into(), other: self.other.into() }),
            Text::Words | Text::Request => None,
            Text::Unspecified
            | Text::Name
            | Text::Id
            | Text::Code
            | Text::TaskId
            | Text::DisputeId
            | Text::RollName
            | Text::Summary
            | Text::Depends => None,
        }
    }
}

impl Text {
    /// The kind of field that such words were typed into.
    pub fn origin(self) -> Self {
        if self == Self::PickedType { Self::NpcType } else { self }
    }
}

/// For an NPC's id: the ids that they had before, and those of the duplicates that were merged into them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FormerIds(OrdMap<String, Vec<String>>);

impl FormerIds {
    pub fn absorb(&mut self, event: &Event) {
        let (old, new) = match &event.body {
            Some(Body::NpcIdChanged(e)) => (&e.former_id, &e.npc),
            Some(Body::NpcRemoved(e)) if !e.merged_into.is_empty() => (&e.npc, &e.merged_into),
            _ => return,
        };
        let inherited: Vec<String> = self.all_ids(old).map(String::from).collect();
        let known = self.0.entry(new.clone()).or_default();
        known.retain(|id| !inherited.contains(id));
        known.extend(inherited);
    }

    fn all_ids<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a str> {
        [id].into_iter().chain(self.0.get(id).into_iter().flatten().map(String::as_str))
    }

    /// The holder, and then the same under each former id.
    pub fn holders(&self, about: About, holds: Text) -> Vec<Holder> {
        let with_npc =
            |npc| self.all_ids(about.other).filter_map(move |other| About { npc, other, ..about }.holder(holds));
        let mut holders: Vec<Holder> = self.all_ids(about.npc).flat_map(with_npc).collect();
        holders.dedup();
        holders
    }
}
