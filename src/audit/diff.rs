//! What differs between two states, in sentences.

use std::collections::{BTreeMap, BTreeSet};

use super::story::{
    prices, reach, remedy,
    words::{count, fields, gold, plain},
};
use crate::{
    calendar::{self, Calendar},
    limits::RECENT_ROWS,
    pb::{self, State, TaskStatus},
};

/// The names and dates of a state, for a reader who has nothing else.
pub struct Names<'a> {
    characters: BTreeMap<&'a str, &'a str>,
    npcs: BTreeMap<&'a str, &'a str>,
    pub calendar: Option<Calendar>,
}

impl<'a> Names<'a> {
    pub fn of(state: &'a State) -> Self {
        Self {
            characters: state.characters.iter().map(|row| (&*row.id, &*row.name)).collect(),
            npcs: state.npcs.iter().map(|row| (&*row.id, &*row.name)).collect(),
            calendar: state.calendar.clone().and_then(|calendar| Calendar::new(calendar).ok()),
        }
    }

    pub fn character<'b>(&'b self, id: &'b str) -> &'b str {
        self.characters.get(id).unwrap_or(&id)
    }

    pub fn npc<'b>(&'b self, id: &'b str) -> &'b str {
        self.npcs.get(id).unwrap_or(&id)
    }

    pub fn date(&self, day: i32) -> String {
        calendar::show(self.calendar.as_ref(), day)
    }

    fn date_if(&self, day: i32) -> String {
        if day == 0 { String::new() } else { self.date(day) }
    }

    fn pair(&self, character: &str, npc: &str) -> String {
        format!("{} and {}", self.character(character), self.npc(npc))
    }
}

/// One row of a state: what to call it, and its facts. A fact with no value does not apply.
pub struct Row {
    pub title: String,
    pub facts: Vec<(&'static str, String)>,
}

impl Row {
    pub fn summary(&self) -> String {
        let facts =
            self.facts.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name} {value}"));
        facts.collect::<Vec<_>>().join(", ")
    }
}

fn unless_zero(number: i32) -> String {
    if number == 0 { String::new() } else { number.to_string() }
}

fn yes(flag: bool) -> String {
    if flag { "yes".into() } else { String::new() }
}

fn quoted(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("“{text}”") }
}

fn sheet(fields: [Vec<String>; 2]) -> String {
    Some(fields.concat().join("; ")).filter(|text| !text.is_empty()).map(|text| format!("({text})")).unwrap_or_default()
}

pub fn relationship(names: &Names, row: &pb::Relationship) -> Row {
    let facts = vec![
        ("status", plain(row.status())),
        ("Trust", unless_zero(row.trust)),
        ("trouble:", row.trouble.map(|trouble| remedy(&trouble, |day| names.date(day))).unwrap_or_default()),
        ("interactions", unless_zero(row.interactions)),
        ("failure bonus", unless_zero(row.failure_bonus)),
        ("gold spent", if row.gold_spent == 0 { String::new() } else { gold(row.gold_spent) }),
        ("points lost to decay", unless_zero(row.points_decayed)),
        ("last contact", names.date_if(row.last_contact_day)),
        ("next decay check", names.date_if(row.next_decay_day)),
        ("DC to raise Trust", unless_zero(row.next_check_dc)),
    ];
    Row { title: names.pair(&row.character, &row.npc), facts }
}

pub fn connection(names: &Names, row: &pb::Connection) -> Row {
    let facts = vec![
        ("status", plain(row.status())),
        ("level", unless_zero(row.level)),
        (
            "reach",
            if row.types.is_empty() && row.influence == 0 {
                String::new()
            } else {
                format!("({})", reach(&row.types, row.influence))
            },
        ),
        ("disposition", plain(row.disposition())),
        ("price", prices(&row.prices)),
        ("close relative", yes(row.relative)),
        ("used this session", yes(row.used_this_session)),
        ("in the field", yes(row.in_field)),
    ];
    Row { title: names.pair(&row.character, &row.npc), facts }
}

fn task(names: &Names, row: &pb::Task) -> Row {
    let facts = vec![
        ("status", plain(row.status())),
        ("description", quoted(&row.description)),
        ("Risk", row.risk.to_string()),
        ("CR", unless_zero(row.cr)),
        ("GM modifier", unless_zero(row.gm_modifier)),
        ("skill bonus", unless_zero(row.skill_bonus)),
        ("weeks", unless_zero(row.weeks)),
        ("extra time", unless_zero(row.extra_time)),
        (
            "stages passed",
            if row.stages > 1 { format!("{} of {}", row.stages_passed, row.stages) } else { String::new() },
        ),
        ("price", if row.price == 0 { String::new() } else { gold(row.price) }),
        ("loan", if row.loan_value == 0 { String::new() } else { gold(row.loan_value) }),
        ("favor", quoted(&row.favor)),
        (
            "owed:",
            if row.favors_owed.is_empty() { String::new() } else { count(row.favors_owed.len() as i64, "favor") },
        ),
        ("due", names.date_if(row.due_day)),
        ("next ask", names.date_if(row.next_ask_day)),
    ];
    Row { title: format!("{}'s task “{}”", names.npc(&row.npc), row.id), facts }
}

/// Every row, by its part of the state and its key. Both sides write their days in one calendar.
fn rows(state: &State, calendar: Option<Calendar>) -> BTreeMap<(u8, String), Row> {
    let (names, mut rows) = (Names { calendar, ..Names::of(state) }, BTreeMap::new());
    let session = format!("{}{}", state.session, if state.session_open { " (open)" } else { "" });
    let facts = vec![
        ("date", names.date(state.day)),
        ("session", session),
        ("calendar", state.calendar.as_ref().map(|calendar| quoted(&calendar.name)).unwrap_or_default()),
    ];
    rows.insert((0, String::new()), Row { title: "The campaign".into(), facts });
    for (place, rule) in fields(&state.house_rules).into_iter().enumerate() {
        rows.insert((1, place.to_string()), Row { title: "House rule".into(), facts: vec![("", rule)] });
    }
    for row in &state.characters {
        let facts = vec![
            ("name", quoted(&row.name)),
            ("level", row.level.to_string()),
            ("in play", if row.inactive { "no" } else { "yes" }.into()),
            ("Trust DC penalty", unless_zero(row.trust_dc_penalty)),
            ("future Trust penalty", unless_zero(row.future_trust_penalty)),
            ("contact points", unless_zero(row.contact_points)),
            ("hero points", unless_zero(row.hero_points)),
            ("calling", names.npc(&row.declared_npc).to_owned()),
            ("story feats resolved", row.resolved_story_feats.join(", ")),
            ("sheet", sheet([fields(&row.trust_sheet), fields(&row.points_sheet)])),
        ];
        rows.insert((2, row.id.clone()), Row { title: row.name.clone(), facts });
    }
    for row in &state.npcs {
        let facts = vec![
            ("name", quoted(&row.name)),
            ("available", if row.available { "yes" } else { "no" }.into()),
            ("species", row.species.clone()),
            ("sheet", sheet([fields(&row.trust_sheet), fields(&row.points_sheet)])),
            ("notes", quoted(&row.notes)),
        ];
        rows.insert((3, row.id.clone()), Row { title: row.name.clone(), facts });
    }
    rows.extend(
        state
            .relationships
            .iter()
            .map(|row| ((4, format!("{} {}", row.character, row.npc)), relationship(&names, row))),
    );
    rows.extend(
        state.connections.iter().map(|row| ((4, format!("{} {}", row.character, row.npc)), connection(&names, row))),
    );
    rows.extend(state.tasks.iter().map(|row| ((5, row.id.clone()), task(&names, row))));
    for row in &state.inquiries {
        let facts =
            vec![("asked", quoted(&row.request)), ("answered", yes(row.answered)), ("delivered", yes(row.delivered))];
        let title = format!("{}, session {}", names.pair(&row.character, &row.npc), row.session);
        rows.insert((6, format!("{:010} {} {}", row.session, row.character, row.npc)), Row { title, facts });
    }
    for row in &state.disputes {
        rows.insert(
            (7, row.id.clone()),
            Row { title: format!("The dispute of #{}", row.sequence), facts: vec![("status", plain(row.status()))] },
        );
    }
    rows
}

pub fn changes(before: &State, after: &State) -> Vec<String> {
    let [old, new] = [before, after].map(|state| rows(state, Names::of(after).calendar));
    // A row that has only left a long list is not gone.
    let was_cut = |(part, id): &(u8, String)| match part {
        5 => {
            after.tasks.len() >= RECENT_ROWS
                && before.tasks.iter().any(|task| task.id == *id && task.status() != TaskStatus::Underway)
        }
        6 => after.inquiries.len() >= RECENT_ROWS,
        _ => false,
    };
    let change = |key: &(u8, String)| match (old.get(key), new.get(key)) {
        (Some(old), Some(new)) => {
            let shown = |value: &str| if value.is_empty() { "none".to_owned() } else { value.to_owned() };
            let differing = old.facts.iter().zip(&new.facts).filter(|(old, new)| old != new);
            let facts: Vec<String> =
                differing.map(|((name, old), (_, new))| format!("{name} {} → {}", shown(old), shown(new))).collect();
            (!facts.is_empty()).then(|| format!("{}: {}.", new.title, facts.join(", ").trim_start()))
        }
        (None, Some(new)) => Some(format!("{}: new, with {}.", new.title, new.summary())),
        (Some(old), None) => (!was_cut(key)).then(|| format!("{}: no longer on record.", old.title)),
        (None, None) => None,
    };
    old.keys().chain(new.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(change).collect()
}
