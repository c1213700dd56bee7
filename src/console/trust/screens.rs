//! The cards and buttons of Trust and Risk.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{Part, ask, several};
use crate::{
    console::{
        clip::{brief, short},
        dice,
        listing::listing,
        page::Page,
        parts::{self, opens, sends},
        screens::{Scope, Screens, plain_button},
    },
    error::Result,
    game::spec::{CommandSpec, Situation},
    pb,
    rulesets::trust::{DECAY, TASK, agenda as words, decay_checks, relationship},
    wording::{
        Agenda,
        phrases::{count, gold, plain},
    },
};

/// An advance offers a physical die for this many tasks, and as many decay checks.
const ADVANCE_DICE: usize = 40;
const LATELY_FINISHED: usize = 3;

impl Screens for Part {
    fn grid_title(&self) -> &'static str {
        "Trust"
    }

    fn chart_title(&self) -> &'static str {
        "Trust over time"
    }

    fn matters(&self, page: &Page, agenda: &Agenda, scope: Scope) -> Markup {
        let state = &page.state;
        let is_gm = page.is_running();
        let in_trouble = state
            .relationships
            .iter()
            .filter(|row| row.trouble.is_some() && (scope.includes)(&row.character, &row.npc));
        let trouble = |row: &&pb::Relationship| {
            let pair = [("character", &*row.character), ("npc", &row.npc)];
            let actions = html! { @if is_gm { (opens(page, "Get them out", "rectifyTrouble", &pair)) (opens(page, "Abandon", "abandonContact", &pair)) } };
            (html! { (words::trouble(agenda, row).unwrap_or_default()) }, actions)
        };
        let waiting = page.last.iter().flat_map(|last| &last.waiting_rolls).filter(|roll| roll.sides == TASK.sides);
        let waiting: BTreeMap<&str, i32> = waiting.map(|roll| (&*roll.task, roll.face)).collect();
        let task = |task: &&pb::Task| {
            let face = waiting.get(&*task.id).map(|face| format!(". Already rolled: its {face} waits for the check"));
            (
                html! { strong { (brief(&task.description)) } small { (words::task_terms(agenda, task)) (face.unwrap_or_default()) } },
                task_buttons(page, task),
            )
        };
        let is_theirs = |task: &&pb::Task| (scope.includes)(&task.character, &task.npc);
        let with_favors = state.tasks.iter().filter(is_theirs).filter(|task| !task.favors_owed.is_empty());
        let favors = |task: &&pb::Task| {
            (
                html! { (brief(&words::favors(agenda, task).unwrap_or_default())) },
                html! { @if is_gm { (sends(page, "Settle", "settleFavor", &[("task", &task.id)])) } },
            )
        };
        let is_finished =
            |task: &&pb::Task| [pb::TaskStatus::Succeeded, pb::TaskStatus::Failed].contains(&task.status());
        let finished = state.tasks.iter().rev().filter(is_theirs).filter(is_finished).take(LATELY_FINISHED);
        let result = |task: &&pb::Task| {
            let what = html! {
                strong { (page.task_title(task)) } " " span.tag { (plain(task.status())) }
                @if !task.result.is_empty() { p { (brief(&task.result)) } }
                @if !task.gm_result.is_empty() { small.notes { span.tag { "secret" } " " (brief(&task.gm_result)) } }
            };
            (what, html! { @if is_gm { (opens(page, "Write the result", "addNote", &[("task", &task.id)])) } })
        };
        let (overdue, due): (Vec<_>, Vec<_>) =
            words::tasks_due(state).into_iter().filter(is_theirs).partition(|task| task.overdue);
        let none_due = if overdue.is_empty() { scope.if_none("No task is under way.") } else { "" };
        html! {
            (listing(page, "overdue", "Overdue, and rolled by the next advance").of(overdue, task))
            (listing(page, "trouble", "Trouble").of(in_trouble, trouble))
            (listing(page, "due", "Tasks due").or_say(none_due).of(due, task))
            (listing(page, "open", "Open to negotiate").of(words::tasks_open(state).into_iter().filter(is_theirs), task))
            div #older-tasks data-region hidden[state.open_tasks_omitted == 0] {
                p.muted { "The campaign has " (count(state.open_tasks_omitted, "older open task")) ", which show as newer ones are taken on or cancelled." }
            }
            (listing(page, "finished", "Lately finished").of(finished, result))
            (listing(page, "favors", "Favors owed").of(with_favors, favors))
        }
    }

    fn tonight_cards(&self, page: &Page, agenda: &Agenda) -> Markup {
        let company = |row: &&pb::Attention| (html! { (words::attention(agenda, row)) }, html! {});
        listing(page, "attention", "Risky company in the last 30 days").of(&agenda.state.attention, company)
    }

    fn advance_options(&self, page: &Page, agenda: &Agenda) -> Option<Markup> {
        let state = agenda.state;
        let due = words::tasks_due(state);
        let checks = decay_checks(state).map(|row| (row.next_decay_day, &row.character, &row.npc));
        let mut fading: Vec<_> = checks.collect();
        let left_out = due.len().saturating_sub(ADVANCE_DICE) + fading.len().saturating_sub(ADVANCE_DICE);
        if fading.len() > ADVANCE_DICE {
            fading.select_nth_unstable(ADVANCE_DICE);
            fading.truncate(ADVANCE_DICE);
        }
        fading.sort_unstable();
        let when = |day: i32| format!("due {}", agenda.when(day));
        let deadline = |row: &pb::Relationship| row.trouble.map_or(0, |trouble| trouble.deadline_day);
        let doomed = state.relationships.iter().filter(|row| deadline(row) > 0).min_by_key(|row| deadline(row));
        Some(html! {
            @if let Some(row) = doomed {
                p.warning { (short(agenda.names.npc(&row.npc))) " is lost if the clock passes " (agenda.names.date(deadline(row))) "." }
            }
            (parts::tick("stopOnTrouble", "Stop when a contact is in trouble", true))
            (parts::tick("skipDecay", "Skip decay on these days", false))
            div.fields {
                @for task in due.iter().take(ADVANCE_DICE) {
                    (dice::noted(&TASK.name_for(&task.id), &format!("d20: {}", page.task_title(task)), &when(task.due_day)))
                }
                @for (day, character, npc) in fading {
                    (dice::noted(&DECAY.name_for_pair(character, npc), &format!("Decay d20: {}", short(&agenda.names.pair(character, npc))), &when(day)))
                }
            }
            @if left_out > 0 { p.muted { "These are the soonest. The server rolls the other " (left_out) "; advance a shorter span to enter theirs too." } }
        })
    }

    fn contacts_buttons(&self, page: &Page) -> Markup {
        html! { @if page.has_pairs() { (opens(page, "Record an interaction", "recordInteraction", &[])) } }
    }

    fn contacts_cards(&self, page: &Page, _: &Agenda) -> Markup {
        html! { @if page.is_running() && page.has_pairs() { (several::card(page)) } }
    }

    fn npc_notes(&self, npc: &pb::Npc) -> Vec<String> {
        let worked_out = |_| format!("gear {}, Minimum Risk {}", gold(npc.gear_value), npc.minimum_risk);
        Vec::from_iter(npc.trust_sheet.as_ref().map(worked_out))
    }

    fn pair_button(&self, page: &Page, command: &CommandSpec, pair: Situation) -> Markup {
        let Situation { state, character, npc, .. } = pair;
        let row = relationship(state, character, npc).cloned().unwrap_or_default();
        let both = [("character", character), ("npc", npc)];
        let with = |label, field: (&str, &str)| opens(page, label, command.name, &[both[0], both[1], field]);
        match command.name {
            "proposeTask" => {
                html! { a.button.primary href=(page.href_with("/ask", &[("pair", &format!("{character}/{npc}"))])) { "Ask for a task" } }
            }
            "recordInteraction" => opens(page, "Record an interaction", command.name, &both),
            "keepInTouch" => sends(page, command.title, command.name, &both),
            "setTrust" => with(command.title, ("trust", &row.trust.to_string())),
            "grantContact" => with("Grant as a contact", ("trust", "2")),
            "setDecayPolicy" => with("Decay", ("policy", row.decay_policy().as_str_name())),
            "restoreContact" => opens(page, "Restore", command.name, &both),
            "endRelationship" => opens(page, "End", command.name, &both),
            // The card of trouble has these.
            "rectifyTrouble" | "abandonContact" => html! {},
            _ => plain_button(page, command, pair),
        }
    }

    fn ask(&self, page: &Page) -> Result<Option<Markup>> {
        ask::form(page)
    }
}

fn task_buttons(page: &Page, task: &pb::Task) -> Markup {
    let offered = page.options(page.situation(&task.character, &task.npc), Some(task));
    let label = |command: &CommandSpec| match command.name {
        "reviseTask" => Some("Revise"),
        "resolveTask" => Some("Resolve now"),
        "escalateTask" => Some("Escalate"),
        "cancelTask" => Some("Cancel"),
        // The card of favors has it.
        "settleFavor" => None,
        _ => Some(command.title),
    };
    html! { @for command in offered { @if let Some(label) = label(command) { (opens(page, label, command.name, &[("task", &task.id)])) } } }
}
