//! Finding the command that set a number, as a past event found it (R28). Every call here blocks.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
};

use super::{
    fields::{Edit, Field},
    named::Named,
    played::command_of,
};
use crate::{
    error::Result,
    game::origin::{Origin, Owner},
    ledger::{Key, Probe, Reader},
    limits,
    pb::{self, EntryKind, Event, command::Kind, event::Body},
    refusal,
    wording::phrases::{list, plain},
};

/// How many owners are tried for a field, and so the most that an error lists.
const MOST_OWNERS: usize = 12;

/// An event's place in the order of play.
#[derive(Clone, Copy)]
pub struct Place {
    pub slot: u64,
    pub sequence: u64,
    /// The end of the commit whose amendments count.
    pub as_of: u64,
}

/// The command that set a number.
pub struct Setter {
    pub slot: u64,
    command: Kind,
    /// The event by which it did.
    pub event: Option<Event>,
    /// `None` where it set the number by play, and has no field for it.
    field: Option<Field>,
}

/// What the log has under one id. Each other id comes with the place where it gave way to this one.
#[derive(Default)]
struct Found {
    setter: Option<Setter>,
    /// Before they were met, an NPC may have had another id.
    former_id: Option<(String, Place)>,
    /// Those merged into them since the setter, oldest first.
    duplicates: Vec<(String, Place)>,
}

impl Setter {
    /// The last command before a place that set the number.
    pub fn find(reader: &Reader, place: Place, origin: &Origin) -> Result<Option<Self>> {
        let Found { setter, former_id, duplicates } = Self::find_by_one_id(reader, place, origin)?;
        let under = |(id, place): &(String, Place)| {
            Self::find(reader, *place, &Origin { owner: Owner::Npc(id), ..origin.clone() })
        };
        let setter = match (setter, &former_id) {
            (None, Some(former_id)) => under(former_id)?,
            (setter, _) => setter,
        };
        // A merge gives an NPC only what they lack, so the first duplicate to have the number is the one.
        let has_it = |setter: &Self| setter.field.as_ref().is_some_and(|field| field.is_sent_in(&setter.command));
        if !setter.as_ref().is_some_and(has_it) {
            for duplicate in &duplicates {
                if let Some(setter) = under(duplicate)?.filter(has_it) {
                    return Ok(Some(setter));
                }
            }
        }
        Ok(setter)
    }

    fn find_by_one_id(reader: &Reader, place: Place, origin: &Origin) -> Result<Found> {
        let timeline = &reader.projection.timeline;
        let keys = match origin.owner {
            Owner::Command => {
                return Ok(Found { setter: Some(Self::at(reader, place.slot, &origin.field)?), ..Found::default() });
            }
            Owner::Character(id) => vec![Key::Character(id)],
            Owner::Npc(id) => vec![Key::Npc(id)],
            Owner::Task(id) => vec![Key::Task(id)],
            Owner::Pair { character, npc } => vec![Key::Character(character), Key::Npc(npc)],
        };
        let new_id: &[&str] = if matches!(origin.owner, Owner::Npc(_)) { &[pb::NpcIdChanged::JSON_NAME] } else { &[] };
        let kinds = [origin.setters.always, origin.setters.if_sent, new_id].concat();
        let mut former_id = None;
        let mut duplicates = BTreeMap::new();
        let probe = Probe::new(keys, kinds.iter().map(|kind| Key::Kind(kind)), 1..=i32::MAX).standing_at(place.as_of);
        let limit = (timeline.rank(place.slot), place.sequence);
        let mut latest: Option<((Vec<u64>, u64), Self)> = None;
        reader.scan(1..=place.as_of, &probe, true, |entry| {
            let Some(slot) = timeline.slot_if_standing(&entry, place.as_of) else {
                return Ok(ControlFlow::Continue(()));
            };
            for event in entry.events()?.into_iter().rev().filter(|event| origin.owner.is_among(event.subjects())) {
                let kind = event.kind_name();
                let order = (timeline.rank(slot), event.sequence);
                if !kinds.contains(&kind) || order >= limit || latest.as_ref().is_some_and(|(known, _)| *known > order)
                {
                    continue;
                }
                let command = command_of(&reader.history.entry_at(entry.header.opening)?)?;
                let here = Place { slot, sequence: event.sequence, ..place };
                match (&event.body, &command) {
                    (Some(Body::NpcIdChanged(changed)), _) => {
                        former_id = Some((changed.former_id.clone(), here));
                        continue;
                    }
                    (Some(Body::NpcUpdated(_)), Kind::RemoveNpc(merge)) => {
                        duplicates.insert(order, (merge.npc.clone(), here));
                        continue;
                    }
                    _ => {}
                }
                let field = Field::find(&command, &origin.field, reader.projection.game.profile());
                if origin.setters.always.contains(&kind)
                    || field.as_ref().is_some_and(|field| field.is_sent_in(&command))
                {
                    latest = Some((order, Self { slot, command, event: Some(event), field }));
                }
            }
            // Whatever plays after a command is also stored after it, so nothing earlier in the log can be later.
            let is_passed =
                |setter: &Self| entry.header.kind() == EntryKind::Play && slot <= timeline.anchor(setter.slot);
            let is_done = latest.as_ref().is_some_and(|(_, setter)| is_passed(setter));
            Ok(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        duplicates.retain(|order, _| latest.as_ref().is_none_or(|(known, _)| known < order));
        Ok(Found {
            setter: latest.map(|(_, setter)| setter),
            former_id,
            duplicates: duplicates.into_values().collect(),
        })
    }

    /// A slot's command, as it stands.
    fn at(reader: &Reader, slot: u64, field: &str) -> Result<Self> {
        let opening = reader.projection.timeline.version(slot, reader.head()).map_or(slot, |version| version.opening);
        let command = command_of(&reader.history.entry_at(opening)?)?;
        let field = Field::find(&command, field, reader.projection.game.profile());
        Ok(Self { slot, command, event: None, field })
    }

    /// The path of the field that a ruling could change.
    pub fn path(&self) -> Option<String> {
        self.field.as_ref().map(Field::path)
    }

    /// What the command sent in that field.
    pub fn number(&self) -> Option<i32> {
        self.field.as_ref()?.number_in(&self.command)
    }
}

/// Finds the command for each change of a field, and groups the changes by slot.
pub fn edits(reader: &Reader, named: &Named, changes: &[pb::FieldChange]) -> Result<BTreeMap<u64, Vec<Edit>>> {
    let mut edits = BTreeMap::<u64, Vec<Edit>>::new();
    for change in changes {
        let typed = limits::required_text("set.field", &change.field)?;
        let value = limits::text("set.value", &change.value)?;
        let slot =
            if change.sequence == 0 { named.slot } else { Named::find(reader, "set.sequence", change.sequence)?.slot };
        let mut setter = Setter::at(reader, slot, &typed)?;
        if setter.field.is_none() && change.sequence == 0 {
            setter = setter_behind(reader, named, &typed)?.unwrap_or(setter);
        }
        let Setter { slot, command, field, .. } = setter;
        let field = field.ok_or_else(|| {
            let others = if change.sequence == 0 { ", nor has a command behind it" } else { "" };
            refusal!(InvalidField, "{} has no field {typed:?}{others}", command.name())
        })?;
        edits.entry(slot).or_default().push(Edit { field, value });
    }
    Ok(edits)
}

/// The one command that holds a field for the task, NPC or characters of the named event, or else of its command.
fn setter_behind(reader: &Reader, named: &Named, field: &str) -> Result<Option<Setter>> {
    let rules = reader.projection.game.profile();
    let mut owners: BTreeSet<Owner> = owners_of(named.event()).collect();
    let first_events = named.version.first.events()?;
    if owners.is_empty() {
        owners = first_events.iter().flat_map(owners_of).collect();
    }
    // An event of an older version comes before all of the newest one, so the whole command counts as before it.
    let place = Place { slot: named.slot, sequence: u64::MAX, as_of: reader.head() };
    let mut found = BTreeMap::new();
    for owner in owners.into_iter().rev() {
        let origin = match owner {
            Owner::Character(id) => Origin::character(id, field),
            Owner::Npc(id) => Origin::npc(id, field),
            _ => Origin::new(owner, rules.task_setters, field),
        };
        if let Some(setter) = Setter::find(reader, place, &origin)?.filter(|setter| setter.field.is_some()) {
            found.insert(setter.slot, setter);
        }
        if found.len() == MOST_OWNERS {
            break;
        }
    }
    if found.len() <= 1 {
        return Ok(found.into_values().next());
    }
    let names = reader.projection.game.for_gm().names();
    let described = |setter: &Setter| {
        let pb::Subjects { character, npc, task, .. } = setter.command.subjects();
        let whose = [task, names.npc(npc), names.character(character)].into_iter().find(|name| !name.is_empty());
        format!(
            "#{} ({}, {})",
            setter.slot,
            plain(format_args!("{}", setter.command.name())),
            whose.unwrap_or_default()
        )
    };
    let candidates: Vec<String> = found.values().map(described).collect();
    Err(refusal!(AmbiguousField, "{field} is a field of {}; name the event of the one to change", list(&candidates)))
}

fn owners_of(event: &Event) -> impl Iterator<Item = Owner<'_>> {
    let subjects = event.subjects();
    let given = |id| Some(id).filter(|id: &&str| !id.is_empty());
    let characters = [subjects.character, subjects.second()].map(|id| given(id).map(Owner::Character));
    characters.into_iter().chain([given(subjects.npc).map(Owner::Npc), given(subjects.task).map(Owner::Task)]).flatten()
}
