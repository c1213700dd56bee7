//! Ids that were made from hidden words, and what they are shown as.
//!
//! Such an id is shown as `redacted-6`. To a caller it is free again, so whatever is given it next is stored under an
//! *alias*, `errand-1f0c9a2e`, and shown as `errand`.

use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::placed::{Placed, Spot};
use crate::{
    digest::digest,
    game::spec::Whom,
    id,
    pb::{Event, Record, TableDice, Text, command::Kind, event::Body},
    rulesets::PROFILES,
    texts::Texts,
};

const STEM: &str = "redacted-";

/// Tasks and debts share their ids, and disputes have their own.
type Id = (Text, String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StandIns {
    /// No caller can tell what an id's alias is, and so none can send it.
    secret: ByteBuf,
    /// For each hidden id, what each command that made it is shown to have made: a stand-in, or the id itself. An id
    /// is free again once its command is undone.
    made: OrdMap<Id, Placed<String>>,
    /// The id behind each stand-in.
    hidden: OrdMap<Id, String>,
    /// Ids that someone chose, and that look like stand-ins.
    lookalikes: OrdSet<Id>,
    /// The debts that were recorded before any task had their id.
    debts: OrdSet<String>,
}

/// The id in a string, with what comes before it: the task of `retry/forgery`, or all of an id.
fn id_in(holds: Text, text: &str) -> Option<(&str, Id)> {
    match holds {
        Text::TaskId | Text::DisputeId => Some(("", (holds, text.into()))),
        Text::RollName => {
            let (_, Whom::Task(task)) = PROFILES.iter().find_map(|rules| rules.die_named(text))? else { return None };
            Some((&text[..text.len() - task.len()], (Text::TaskId, task.into())))
        }
        _ => None,
    }
}

fn rename(holds: Text, text: &mut String, new_id: impl Fn(&Id) -> Option<String>) -> bool {
    let renamed = id_in(holds, text).and_then(|(start, id)| Some(format!("{start}{}", new_id(&id)?)));
    renamed.filter(|renamed| renamed != text).map(|renamed| *text = renamed).is_some()
}

impl StandIns {
    pub fn new(secret: &[u8]) -> Self {
        Self {
            secret: ByteBuf::from(secret),
            made: OrdMap::new(),
            hidden: OrdMap::new(),
            lookalikes: OrdSet::new(),
            debts: OrdSet::new(),
        }
    }

    /// Takes in an id that a command makes. `hidden_words` are those that it may be made from, with their command.
    pub fn note_made(&mut self, id: Id, spot: Spot, hidden_words: Option<(&str, u64)>) {
        let earlier = self.made.get(&id).and_then(|made| made.by(spot.command)).cloned();
        let fallback = if id.0 == Text::DisputeId { "dispute" } else { "task" };
        let source = hidden_words.filter(|(words, _)| id::is_made_from(&id.1, words, fallback));
        let shown = match (earlier, source) {
            (Some(earlier), _) => earlier,
            (None, Some((_, command))) => self.new_stand_in(&id, command),
            (None, None) if self.made.contains_key(&id) => id.1.clone(),
            (None, None) => return self.lookalikes.extend(id.1.starts_with(STEM).then_some(id)),
        };
        self.made.entry(id).or_default().put(spot, shown);
    }

    fn new_stand_in(&mut self, (holds, id): &Id, command: u64) -> String {
        let is_free = |stand_in: &Id| {
            !self.lookalikes.contains(stand_in) && self.hidden.get(stand_in).is_none_or(|known| known == id)
        };
        let mut candidates = id::candidates(&format!("{STEM}{command}"), "").map(|stand_in| (*holds, stand_in));
        let stand_in = candidates.find(is_free).unwrap_or_default();
        self.hidden.insert(stand_in.clone(), id.clone());
        stand_in.1
    }

    pub fn note_debt(&mut self, id: &str) {
        if !self.made.contains_key(&(Text::TaskId, id.into())) {
            self.debts.insert(id.into());
        }
    }

    fn is_own_debt(&self, command: Option<&Kind>) -> bool {
        match command {
            Some(Kind::RecordDebt(c)) => self.debts.contains(&c.debt),
            Some(Kind::RepayDebt(c)) => self.debts.contains(&c.debt),
            _ => false,
        }
    }

    fn alias(&self, id: &str) -> String {
        format!("{id}-{:08x}", digest(&[&self.secret, id.as_bytes()]) as u32)
    }

    fn shown(&self, id: &Id, spot: Spot) -> Option<String> {
        if let Some(made) = self.made.get(id) {
            return made.standing(spot).or(made.last()).cloned();
        }
        if self.hidden.contains_key(id) {
            return Some(self.alias(&id.1));
        }
        let (stem, _) = id.1.rsplit_once('-')?;
        (self.made.contains_key(&(id.0, stem.into())) && self.alias(stem) == id.1).then(|| stem.into())
    }

    fn stored(&self, id: &Id, spot: Spot) -> Option<String> {
        if let Some(hidden) = self.hidden.get(id) {
            return Some(hidden.clone());
        }
        if let Some(made) = self.made.get(id) {
            return (made.standing(spot) != Some(&id.1)).then(|| self.alias(&id.1));
        }
        let (stem, _) = id.1.rsplit_once('-')?;
        (self.hidden.contains_key(&(id.0, stem.into())) && self.alias(stem) == id.1).then(|| stem.into())
    }

    /// Gives a stored message the ids that are shown, and says whether that changed it.
    pub fn show(&self, message: &mut impl Texts, spot: Spot) -> bool {
        let mut has_changed = false;
        if !self.made.is_empty() {
            message.visit_strings(|holds, text| has_changed |= rename(holds, text, |id| self.shown(id, spot)));
        }
        has_changed
    }

    pub fn show_event(&self, event: &mut Event, spot: Spot) -> bool {
        let debt = match &event.body {
            Some(Body::DebtRecorded(e)) => e.debt.as_ref(),
            Some(Body::DebtRepaid(e)) => e.debt.as_ref(),
            _ => None,
        };
        !debt.is_some_and(|debt| self.debts.contains(&debt.id)) && self.show(event, spot)
    }

    pub fn show_record(&self, record: &mut Record, spot: Spot) -> bool {
        !self.is_own_debt(record.command()) && self.show(record, spot)
    }

    /// Gives a command that was sent the ids that are stored.
    pub fn store(&self, command: &mut Kind, dice: &mut [TableDice], spot: Spot) {
        let store = |holds, text: &mut String| _ = rename(holds, text, |id| self.stored(id, spot));
        if !self.is_own_debt(Some(command)) {
            command.visit_strings(store);
        }
        dice.iter_mut().for_each(|die| die.visit_strings(store));
    }
}
