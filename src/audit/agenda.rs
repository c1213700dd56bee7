//! What needs the table's attention, in sentences, from a state alone. The command line and the console both show it.

use super::{
    diff::Names,
    story::{
        prices, reach, remedy,
        words::{count, plain},
    },
};
use crate::pb::{self, ConnectionStatus, RelationshipStatus, TaskStatus};

pub struct Agenda<'a> {
    pub state: &'a pb::State,
    pub names: Names<'a>,
}

impl<'a> Agenda<'a> {
    pub fn of(state: &'a pb::State) -> Self {
        Self { state, names: Names::of(state) }
    }

    /// `day 13 (in 2 days)`.
    pub fn when(&self, day: i32) -> String {
        match day - self.state.day {
            0 => format!("{} (today)", self.names.date(day)),
            1 => format!("{} (tomorrow)", self.names.date(day)),
            days => format!("{} (in {})", self.names.date(day), count(days, "day")),
        }
    }

    pub fn session(&self) -> String {
        match (self.state.session, self.state.session_open) {
            (0, _) => "no session yet".into(),
            (session, true) => format!("session {session}"),
            (session, false) => format!("after session {session}"),
        }
    }

    pub fn trouble(&self, row: &pb::Relationship) -> Option<String> {
        let (trouble, who, whom) = (row.trouble?, self.names.character(&row.character), self.names.npc(&row.npc));
        Some(format!("{whom}, caught at Risk {} for {who}, {}.", trouble.risk, remedy(&trouble, |day| self.when(day))))
    }

    /// Soonest first.
    pub fn tasks_due(&self) -> Vec<&'a pb::Task> {
        let mut due: Vec<_> = self.state.tasks.iter().filter(|task| task.status() == TaskStatus::Underway).collect();
        due.sort_by_key(|task| task.due_day);
        due
    }

    /// Those that can be negotiated, now or soon, newest first.
    pub fn tasks_open(&self) -> Vec<&'a pb::Task> {
        let is_active = |task: &pb::Task| {
            self.state.relationships.iter().any(|row| {
                (&row.character, &row.npc) == (&task.character, &task.npc) && row.status() == RelationshipStatus::Active
            })
        };
        let is_open = |task: &&pb::Task| {
            matches!(task.status(), TaskStatus::Proposed | TaskStatus::Failed | TaskStatus::Abandoned)
                && is_active(task)
        };
        self.state.tasks.iter().rev().filter(is_open).collect()
    }

    /// What there is to say of a task beside its description.
    pub fn task_terms(&self, task: &pb::Task) -> String {
        let stage = if task.stages > 1 {
            format!(", stage {} of {}", task.stages_passed + 1, task.stages)
        } else {
            String::new()
        };
        let standing = match task.status() {
            TaskStatus::Underway => format!("due {}", self.when(task.due_day)),
            status if task.next_ask_day > 0 => format!("{}, ask again {}", plain(status), self.when(task.next_ask_day)),
            status => plain(status),
        };
        format!(
            "{} for {}, Risk {}{stage}, {standing}",
            self.names.npc(&task.npc),
            self.names.character(&task.character),
            task.risk
        )
    }

    pub fn favors(&self, task: &pb::Task) -> Option<String> {
        let (who, whom) = (self.names.character(&task.character), self.names.npc(&task.npc));
        (!task.favors_owed.is_empty()).then(|| format!("{who} owes {whom}: {}", task.favors_owed.join("; ")))
    }

    pub fn attention(&self, row: &pb::Attention) -> String {
        let (who, whom) = (self.names.character(&row.character), self.names.npc(&row.npc));
        let times = [(row.interactions, "interaction"), (row.negotiations, "negotiation")];
        let times: Vec<String> =
            times.iter().filter(|(times, _)| *times > 0).map(|(times, noun)| count(*times, noun)).collect();
        format!("{who} with {whom} (Minimum Risk {}): {}", row.minimum_risk, times.join(", "))
    }

    pub fn offer(&self, row: &pb::Connection) -> Option<String> {
        let (who, whom) = (self.names.character(&row.character), self.names.npc(&row.npc));
        (row.status() == ConnectionStatus::Offered).then(|| {
            let (reach, prices) = (reach(&row.types, row.influence), prices(&row.prices));
            format!("{whom} to {who} ({reach}): {prices}. It lapses after session {}.", row.lapses_after_session)
        })
    }

    pub fn inquiry(&self, row: &pb::Inquiry) -> String {
        let kind = match (row.r#type.as_str(), row.answered) {
            ("", true) => "knows the answer",
            ("", false) => "does not know",
            (service, _) => service,
        };
        format!(
            "{} asked {} in session {} ({kind}): {}",
            self.names.character(&row.character),
            self.names.npc(&row.npc),
            row.session,
            row.request
        )
    }

    pub fn call(&self, row: &pb::Character) -> Option<String> {
        (!row.declared_npc.is_empty())
            .then(|| format!("{} has called {} into the field.", row.name, self.names.npc(&row.declared_npc)))
    }

    /// A relationship in a few words: what it is, and a note on it.
    pub fn relationship(&self, row: &pb::Relationship) -> (String, String) {
        let decay = if row.next_decay_day > 0 {
            format!("decay in {}", count(row.next_decay_day - self.state.day, "day"))
        } else {
            String::new()
        };
        match row.status() {
            RelationshipStatus::Active => (format!("{} {}", row.trust, row.trust_name), decay),
            RelationshipStatus::InTrouble => (format!("{} {}", row.trust, row.trust_name), "in trouble".into()),
            RelationshipStatus::Acquaintance => ("acquaintance".into(), count(row.interactions, "interaction")),
            status => (plain(status), String::new()),
        }
    }

    pub fn connection(&self, row: &pb::Connection) -> (String, String) {
        let note = match () {
            () if row.in_field => "in the field",
            () if row.used_this_session => "used this session",
            () if row.usable => "1 use left",
            () => "",
        };
        match row.status() {
            ConnectionStatus::Active => (format!("level {}", row.level), note.into()),
            ConnectionStatus::Offered => (
                "on offer".into(),
                row.prices.first().map(|price| format!("from {}", count(price.cost, "point"))).unwrap_or_default(),
            ),
            ConnectionStatus::Blocked => ("blocked".into(), row.story_feat.clone()),
            status => (plain(status), String::new()),
        }
    }

    /// A character's numbers that are worth a glance.
    pub fn character(&self, row: &pb::Character) -> String {
        let mut parts = vec![format!("level {}", row.level)];
        if self.state.rule_set() == pb::RuleSet::Trust {
            parts.push(format!("Diplomacy {:+}", row.trust_sheet.unwrap_or_default().diplomacy()));
            parts.extend((row.trust_dc_penalty > 0).then(|| format!("Trust DC +{}", row.trust_dc_penalty)));
            parts.extend(
                (row.future_trust_penalty > 0)
                    .then(|| format!("new contacts start {} lower", row.future_trust_penalty)),
            );
        } else {
            parts.extend([count(row.contact_points, "contact point"), count(row.hero_points, "hero point")]);
        }
        parts.extend(row.inactive.then(|| "out of play".to_owned()));
        parts.join(", ")
    }
}
