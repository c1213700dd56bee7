//! Relationships and tasks in sentences, from a state alone.

use super::{
    cultivation::INTERACTIONS_FOR_A_CONTACT,
    stakes,
    state::ASKABLE,
    story::remedy,
    view::{next_decay_check, relationship, relationships_of},
};
use crate::{
    limits::RECENT_ROWS,
    pb::{self, RelationshipStatus as Status, TaskStatus},
    wording::{
        Agenda, Brief, Names, StateWording,
        agenda::Term,
        facts::{Fact, Row, gold_unless_zero, quoted, sheet, unless_zero},
        phrases::{clipped, count, gold, plain},
    },
};

pub fn trouble(agenda: &Agenda, row: &pb::Relationship) -> Option<String> {
    let trouble = row.trouble?;
    let who = agenda.names.character(&row.character);
    let whom = agenda.names.npc(&row.npc);
    Some(format!("{whom}, caught at Risk {} for {who}, {}.", trouble.risk, remedy(&trouble, |day| agenda.when(day))))
}

/// Soonest first, so any that are overdue lead.
pub fn tasks_due(state: &pb::State) -> Vec<&pb::Task> {
    let mut due: Vec<_> = state.tasks.iter().filter(|task| task.status() == TaskStatus::Underway).collect();
    due.sort_by_key(|task| task.due_day);
    due
}

/// Those that can be negotiated, now or soon, newest first.
pub fn tasks_open(state: &pb::State) -> Vec<&pb::Task> {
    let has_active_contact = |task: &pb::Task| {
        relationship(state, &task.character, &task.npc).is_some_and(|row| row.status() == Status::Active)
    };
    state.tasks.iter().rev().filter(|task| ASKABLE.contains(&task.status()) && has_active_contact(task)).collect()
}

/// What there is to say of a task beside its description.
pub fn task_terms(agenda: &Agenda, task: &pb::Task) -> String {
    let stage =
        if task.stages > 1 { format!(", stage {} of {}", task.stages_passed + 1, task.stages) } else { String::new() };
    let standing = match task.status() {
        TaskStatus::Underway if task.overdue => format!("overdue since {}", agenda.names.date(task.due_day)),
        TaskStatus::Underway => format!("due {}", agenda.when(task.due_day)),
        status if task.next_ask_day > 0 => format!("{}, ask again {}", plain(status), agenda.when(task.next_ask_day)),
        status if agenda.state.npc_row(&task.npc).is_some_and(|npc| !npc.available) => {
            format!("{}, but they are unavailable", plain(status))
        }
        status => plain(status),
    };
    let who = agenda.names.character(&task.character);
    format!("{} for {who}, Risk {}{stage}, {standing}", agenda.names.npc(&task.npc), task.risk)
}

pub fn favors(agenda: &Agenda, task: &pb::Task) -> Option<String> {
    let who = agenda.names.character(&task.character);
    let whom = agenda.names.npc(&task.npc);
    let more = if task.favors_omitted > 0 { format!("; and {} more", task.favors_omitted) } else { String::new() };
    (!task.favors_owed.is_empty()).then(|| format!("{who} owes {whom}: {}{more}", task.favors_owed.join("; ")))
}

pub fn attention(agenda: &Agenda, row: &pb::Attention) -> String {
    let who = agenda.names.character(&row.character);
    let whom = agenda.names.npc(&row.npc);
    let times = [(row.interactions, "interaction"), (row.negotiations, "negotiation")];
    let times: Vec<String> =
        times.iter().filter(|(times, _)| *times > 0).map(|(times, noun)| count(*times, noun)).collect();
    format!("{who} with {whom} (Minimum Risk {}): {}", row.minimum_risk, times.join(", "))
}

fn task_facts(names: &Names, row: &pb::Task) -> Row {
    let stages = if row.stages > 1 { format!("{} of {}", row.stages_passed, row.stages) } else { String::new() };
    let owed = row.favors_owed.len() as i32 + row.favors_omitted;
    let owed = if owed == 0 { String::new() } else { count(owed, "favor") };
    let facts = vec![
        ("status", plain(row.status())),
        ("description", quoted(&row.description)),
        ("Risk", row.risk.to_string()),
        ("CR", unless_zero(row.cr)),
        ("GM modifier", unless_zero(row.gm_modifier)),
        ("skill bonus", unless_zero(row.skill_bonus)),
        ("weeks", unless_zero(row.weeks)),
        ("extra time", unless_zero(row.extra_time)),
        ("stages passed", stages),
        ("price", gold_unless_zero(row.price)),
        ("loan", gold_unless_zero(row.loan_value)),
        ("favor", quoted(&row.favor)),
        ("owed:", owed),
        ("due", names.date_if_any(row.due_day)),
        ("next ask", names.date_if_any(row.next_ask_day)),
    ];
    Row { title: format!("{}'s task “{}”", names.npc(&row.npc), clipped(&row.description, 60)), facts }
}

pub struct Wording;

impl StateWording for Wording {
    fn pairs<'a>(&self, state: &'a pb::State) -> Vec<(&'a str, &'a str)> {
        state.relationships.iter().map(|row| (&*row.character, &*row.npc)).collect()
    }

    fn pairs_of<'a>(&self, state: &'a pb::State, character: &str) -> Vec<(&'a str, &'a str)> {
        relationships_of(state, character).map(|row| (&*row.character, &*row.npc)).collect()
    }

    fn pair_brief(&self, agenda: &Agenda, character: &str, npc: &str) -> Option<Brief> {
        let row = relationship(agenda.state, character, npc)?;
        let current = |note: String| Brief {
            what: format!("{} {}", row.trust, row.trust_name),
            note,
            standing: Some(row.trust),
            is_grave: row.trouble.is_some(),
        };
        Some(match row.status() {
            Status::Active => current(match next_decay_check(agenda.state, row) {
                Some(day) => format!("decay in {}", count(day - agenda.state.day, "day")),
                None if row.tasks_under_way > 0 => "on a task".into(),
                None => String::new(),
            }),
            Status::InTrouble => current("in trouble".into()),
            Status::Acquaintance => Brief {
                what: "acquaintance".into(),
                note: format!("{} of {INTERACTIONS_FOR_A_CONTACT} interactions", row.interactions),
                ..Brief::default()
            },
            status => Brief { what: plain(status), ..Brief::default() },
        })
    }

    fn pair_facts(&self, agenda: &Agenda, character: &str, npc: &str) -> Option<Vec<Fact>> {
        let row = relationship(agenda.state, character, npc)?;
        let names = &agenda.names;
        Some(vec![
            ("status", plain(row.status())),
            ("Trust", unless_zero(row.trust)),
            ("trouble:", row.trouble.map(|trouble| remedy(&trouble, |day| names.date(day))).unwrap_or_default()),
            ("interactions", unless_zero(row.interactions)),
            ("failure bonus", unless_zero(row.failure_bonus)),
            ("gold spent", gold_unless_zero(row.gold_spent)),
            ("points lost to decay", unless_zero(row.points_decayed)),
            ("last contact", names.date_if_any(row.last_contact_day)),
            ("next decay check", names.date_if_any(next_decay_check(agenda.state, row).unwrap_or(0))),
            ("DC to raise Trust", unless_zero(row.next_check_dc)),
        ])
    }

    fn character_facts(&self, _: &Names, row: &pb::Character) -> Vec<Fact> {
        vec![
            ("Trust DC penalty", unless_zero(row.trust_dc_penalty)),
            ("future Trust penalty", unless_zero(row.future_trust_penalty)),
            ("sheet", sheet(&row.trust_sheet)),
        ]
    }

    fn terms<'a>(&self, state: &'a pb::State) -> Vec<(&'a str, Term<'a>)> {
        let of_npc = |row: &'a pb::Npc| {
            let skills =
                row.trust_sheet.iter().flat_map(|sheet| &sheet.skills).map(|(name, bonus)| Term::skill(name, *bonus));
            skills.chain(row.types.iter().map(|name| Term::kind(name))).map(|term| (&*row.id, term))
        };
        state.npcs.iter().flat_map(of_npc).collect()
    }

    /// A contact takes a Risk up to their Trust, and one more if enticed (T8, T9). The table knows no Minimum Risk.
    fn reach(&self, agenda: &Agenda, character: &str, npc: &str) -> (i32, String) {
        let row = relationship(agenda.state, character, npc).filter(|row| row.status() == Status::Active);
        let Some((row, npc)) = row.zip(agenda.state.npc_row(npc)) else { return Default::default() };
        let trust = row.trust;
        let enticed = match npc.enticement_price {
            price if price > 0 && trust < 5 && npc.minimum_risk <= trust + 1 => {
                format!(", or Risk {} for {}", trust + 1, gold(price))
            }
            _ => String::new(),
        };
        let is_spared = agenda.state.house_rules.is_some_and(|rules| rules.minimum_risk_spares_refusal());
        match () {
            () if !npc.available => (0, "unavailable".into()),
            () if npc.minimum_risk > trust && !is_spared => {
                (0, format!("takes no task at Minimum Risk {}{enticed}", npc.minimum_risk))
            }
            () => (trust, format!("up to Risk {trust}{enticed}")),
        }
    }

    fn character_brief(&self, row: &pb::Character) -> Vec<String> {
        let mut parts = vec![format!("Diplomacy {:+}", row.trust_sheet.unwrap_or_default().diplomacy())];
        if row.trust_dc_penalty > 0 {
            parts.push(format!("Trust DC +{}", row.trust_dc_penalty));
        }
        if row.future_trust_penalty > 0 {
            parts.push(format!("new contacts start {} lower", row.future_trust_penalty));
        }
        parts
    }

    fn npc_facts(&self, row: &pb::Npc) -> Vec<Fact> {
        vec![("sheet", sheet(&row.trust_sheet))]
    }

    fn stakes(&self, agenda: &Agenda, command: &pb::command::Kind) -> Option<Vec<String>> {
        stakes::of(agenda, command)
    }

    fn matters(&self, agenda: &Agenda) -> Vec<(String, Row)> {
        agenda.state.tasks.iter().map(|row| (row.id.clone(), task_facts(&agenda.names, row))).collect()
    }

    fn may_be_cut(&self, id: &str, before: &pb::State, after: &pb::State) -> bool {
        after.tasks.len() >= RECENT_ROWS
            && before.tasks.iter().any(|task| task.id == id && task.status() != TaskStatus::Underway)
    }
}
