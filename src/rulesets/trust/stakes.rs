//! What a command of Trust and Risk would cost or risk, said before it is sent. It reads only the reader's own state.

use super::{
    Risk, Trust,
    cultivation::INTERACTIONS_FOR_A_CONTACT,
    tables,
    trouble::{self, Stakes},
    view::relationship,
};
use crate::{
    pb::{self, RelationshipStatus as Status, TaskStatus, command::Kind},
    wording::{
        Agenda,
        phrases::{clipped, count, gold, some_of},
    },
};

pub fn of(agenda: &Agenda, command: &Kind) -> Option<Vec<String>> {
    let subjects = command.subjects();
    let task = agenda.state.tasks.iter().find(|task| task.id == subjects.task);
    let (character, npc) = task.map_or((subjects.character, subjects.npc), |task| (&task.character, &task.npc));
    let pair = Pair {
        agenda,
        row: relationship(agenda.state, character, npc),
        who: agenda.names.character(character),
        whom: agenda.names.npc(npc),
    };
    let Pair { who, whom, .. } = pair;
    Some(match command {
        Kind::RecordInteraction(command) => vec![pair.interaction(command)],
        Kind::Negotiate(command) => task.map(|task| pair.negotiation(task, command.enticement)).unwrap_or_default(),
        Kind::EscalateTask(_) => {
            vec![format!("If {who} loses, {whom} abandons the task, and is 1 harder to win over from then on.")]
        }
        Kind::CancelTask(_) => {
            vec!["It can't be taken up again. Gold that was paid and favors that are owed stay so.".into()]
        }
        Kind::RectifyTrouble(command) => pair.rectifying(command.cost),
        Kind::AbandonContact(_) => pair.abandoning(),
        Kind::EndRelationship(_) => cancelled(agenda, |task| task.character == character && task.npc == npc),
        Kind::SetCharacterActive(command) if !command.active => {
            let idle = format!("{who} can do nothing until they are brought back, and their contacts don't fade.");
            [vec![idle], cancelled(agenda, |task| task.character == character)].concat()
        }
        Kind::SetNpcAvailability(command) if !command.available => {
            let idle = format!("Nobody can negotiate with {whom}, and Trust with them does not decay.");
            [vec![idle], cancelled(agenda, |task| task.npc == npc)].concat()
        }
        _ => return None,
    })
}

fn cancelled(agenda: &Agenda, is_affected: impl Fn(&pb::Task) -> bool) -> Vec<String> {
    let tasks = agenda.state.tasks.iter().filter(|task| task.status() == TaskStatus::Underway && is_affected(task));
    let tasks: Vec<String> = tasks.map(|task| format!("“{}”", clipped(&task.description, 80))).collect();
    vec![match tasks.len() {
        0 => "No task is under way, so none is cancelled.".into(),
        many => format!("It cancels {} under way, with no refund: {}.", count(many as i64, "task"), some_of(&tasks)),
    }]
}

#[derive(Clone, Copy)]
struct Pair<'a> {
    agenda: &'a Agenda<'a>,
    row: Option<&'a pb::Relationship>,
    who: &'a str,
    whom: &'a str,
}

impl Pair<'_> {
    fn interaction(self, command: &pb::RecordInteraction) -> String {
        let Self { who, whom, .. } = self;
        let row = self.row.cloned().unwrap_or_default();
        let (made, needed) = (row.interactions + 1, INTERACTIONS_FOR_A_CONTACT);
        match row.status() {
            Status::Unspecified | Status::Acquaintance if command.profound || made >= needed => {
                format!("{whom} becomes {who}'s contact, at Trust 1. Nothing is rolled.")
            }
            Status::Unspecified | Status::Acquaintance => {
                format!("This makes {made} of {needed} interactions towards a contact. Nothing is rolled.")
            }
            Status::Active if row.trust == Trust::HIGHEST.get() => {
                "Trust is at its highest, so nothing is rolled.".into()
            }
            Status::Active if row.next_check_dc == 0 => {
                format!("{who}'s check for this level is spent, so nothing is rolled.")
            }
            Status::Active if command.skip_check => "Nothing is rolled, and the check is kept for later.".into(),
            Status::Active if row.points_decayed > 0 => {
                format!("{who} rolls against DC {} to win back faded Trust. It spends no check.", row.next_check_dc)
            }
            Status::Active => format!("{who} rolls against DC {}. It spends this level's check.", row.next_check_dc),
            _ => format!("{who} can't spend time with {whom} now."),
        }
    }

    fn negotiation(self, task: &pb::Task, enticement: i32) -> Vec<String> {
        let Self { who, whom, .. } = self;
        let pays = if task.price > 0 { format!("pays {}", gold(task.price)) } else { "pays nothing".into() };
        let owes = if task.favor.is_empty() {
            String::new()
        } else {
            format!(", and owes a favor: “{}”", clipped(&task.favor, 400))
        };
        let guide = tables::risk_guide().into_iter().find(|row| row.risk == task.risk).unwrap_or_default();
        let lines = [
            Some(format!("If {whom} agrees, {who} {pays}{owes}.")),
            (enticement > 0).then(|| format!("The {} on top is paid only if it was needed.", gold(enticement))),
            (task.loan_value > 0).then(|| format!("It is a loan of {}.", gold(task.loan_value))),
            Some(format!("It is Risk {}. If it goes badly for {whom}: {}.", task.risk, guide.stakes)),
            Some(format!("If {who} loses, nothing is paid, and they can ask again tomorrow.")),
        ];
        lines.into_iter().flatten().collect()
    }

    fn rectifying(self, given: Option<i32>) -> Vec<String> {
        let Self { who, whom, .. } = self;
        let Some(trouble) = self.row.and_then(|row| row.trouble) else { return Vec::new() };
        let pays = match given.unwrap_or(trouble.cost) {
            0 => format!("{who} pays nothing."),
            cost => format!("{who} pays {}.", gold(cost)),
        };
        vec![pays, format!("{whom} is a contact again, at the same Trust.")]
    }

    fn abandoning(self) -> Vec<String> {
        let Self { agenda, who, whom, .. } = self;
        let Some((row, trouble)) = self.row.and_then(|row| Some((row, row.trouble?))) else { return Vec::new() };
        let Stakes { others_lose, future_trust_penalty, trust_dc_penalty, available_afterwards, .. } =
            trouble::stakes(Risk::clamped(trouble.risk));
        let falls = |other: &pb::Relationship| {
            let is_current = matches!(other.status(), Status::Active | Status::InTrouble);
            let to = Trust::clamped(other.trust).moved(-others_lose).get();
            let is_hit = is_current && other.character == row.character && other.npc != row.npc && to < other.trust;
            is_hit.then(|| format!("{} from {} to {to}", agenda.names.npc(&other.npc), other.trust))
        };
        let fallen: Vec<String> = agenda.state.relationships.iter().filter_map(falls).collect();
        let lines = [
            Some(format!(
                "{who} loses {whom}{}.",
                if available_afterwards { "" } else { ", who stays unavailable to everyone" }
            )),
            (!fallen.is_empty()).then(|| format!("Trust falls with {who}'s other contacts: {}.", some_of(&fallen))),
            (trust_dc_penalty > 0)
                .then(|| format!("From now on, raising Trust is {trust_dc_penalty} harder for {who}.")),
            (future_trust_penalty > 0)
                .then(|| format!("Contacts that {who} is granted start {future_trust_penalty} lower.")),
        ];
        lines.into_iter().flatten().collect()
    }
}
