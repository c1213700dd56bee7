//! `status` and `diff`: where things stand, now or at a past point.

use std::collections::BTreeMap;

use clap::Subcommand;

use super::{
    context::Context,
    example,
    names::pick,
    out::{self, ALARM, BOLD, DIM},
};
use crate::{
    audit::{
        agenda::Agenda,
        diff,
        story::{rule_set_name, words},
    },
    pb::{self, DisputeStatus},
};

#[derive(Subcommand)]
pub enum Verb {
    /// Show characters against contacts, with trouble, tasks due and favors owed
    #[command(after_help = example("status\nstatus mira\nstatus --as-of \"session 3\""))]
    Status {
        /// Only this NPC or character, in full
        name: Option<String>,
        /// An event number, "day 12", "session 4" or a date
        #[arg(long, value_name = "POINT")]
        as_of: Option<String>,
    },
    /// Say what differs between two points
    #[command(after_help = example("diff \"session 2\" \"session 3\""))]
    Diff {
        /// An event number, "day 12", "session 4" or a date
        from: String,
        /// [default: now]
        to: Option<String>,
    },
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    let at = async |point: Option<String>| match point {
        Some(point) => cx.state_at(&point).await,
        None => Ok(cx.state.clone()),
    };
    match verb {
        Verb::Status { name, as_of } => {
            let is_past = as_of.is_some();
            let mut state = at(as_of).await?;
            let focus = name.map(|name| narrow(&mut state, &name)).transpose()?;
            cx.show(&state, |state| show(state, focus, is_past))
        }
        Verb::Diff { from, to } => {
            let (from_sequence, to_sequence) = (at(Some(from)).await?.sequence, at(to).await?.sequence);
            let answer =
                cx.client.call(pb::DiffStatesRequest { campaign: cx.id(), from_sequence, to_sequence }).await?;
            cx.show(&answer, |answer| {
                if answer.changes.is_empty() { out::line("Nothing differs.") } else { out::lines(&answer.changes) }
            })
        }
    }
}

/// Keeps only the rows about one character or NPC, and gives that one's details.
fn narrow(state: &mut pb::State, typed: &str) -> anyhow::Result<Vec<String>> {
    let everyone = state
        .npcs
        .iter()
        .map(|row| (&*row.id, &*row.name))
        .chain(state.characters.iter().map(|row| (&*row.id, &*row.name)));
    let id = pick("character or NPC", typed, everyone)?;
    let is_npc = state.npcs.iter().any(|row| row.id == id);
    let is_about = |character: &str, npc: &str| id == if is_npc { npc } else { character };
    state.relationships.retain(|row| is_about(&row.character, &row.npc));
    state.connections.retain(|row| is_about(&row.character, &row.npc));
    state.tasks.retain(|row| is_about(&row.character, &row.npc));
    state.inquiries.retain(|row| is_about(&row.character, &row.npc));
    state.attention.retain(|row| is_about(&row.character, &row.npc));
    state.disputes.clear();

    let mut details = Vec::new();
    for npc in state.npcs.iter().filter(|row| row.id == id) {
        details.push(format!("{} ({id}) is {}.", npc.name, if npc.available { "available" } else { "unavailable" }));
        details.extend([words::fields(&npc.trust_sheet), words::fields(&npc.points_sheet)].concat());
        let worked_out = format!(
            "gear worth {}, Minimum Risk {}, enticement {}",
            words::gold(npc.gear_value),
            npc.minimum_risk,
            words::gold(npc.enticement_price)
        );
        details.extend(npc.trust_sheet.as_ref().map(|_| worked_out));
        details.extend(
            [&npc.species, &npc.service_branch, &npc.notes].into_iter().filter(|text| !text.is_empty()).cloned(),
        );
    }
    for character in state.characters.iter().filter(|row| row.id == id && !is_npc) {
        details.push(format!("{} ({id}): {}.", character.name, Agenda::of(state).character(character)));
        details.extend(words::fields(&character.points_sheet));
        details.extend(character.trust_sheet.map(|_| format!("wealth {}", words::gold(character.wealth))));
    }
    Ok(details)
}

fn show(state: &pb::State, focus: Option<Vec<String>>, is_past: bool) -> anyhow::Result<()> {
    let agenda = Agenda::of(state);
    let heading = format!("{} · {} · {}", state.name, state.date, agenda.session());
    let place = format!(
        " · {} · {} #{}",
        rule_set_name(state.rule_set()),
        if is_past { "THE PAST, as of" } else { "event" },
        state.sequence
    );
    out::styled(&[(BOLD, &heading), (if is_past { ALARM } else { DIM }, &place)])?;
    match focus {
        Some(details) => {
            out::section(
                BOLD,
                &details[0],
                details[1..].iter().cloned().chain(details[1..].is_empty().then(String::new)),
            )?;
            let relationships = state.relationships.iter().map(|row| diff::relationship(&agenda.names, row));
            let rows = relationships.chain(state.connections.iter().map(|row| diff::connection(&agenda.names, row)));
            out::section(BOLD, "Contacts", rows.map(|row| format!("{}: {}", row.title, row.summary())))?;
        }
        None => grid(&agenda)?,
    }
    let task = |task: &pb::Task| format!("{} [{}]: {}", task.description, task.id, agenda.task_terms(task));
    out::section(ALARM, "Trouble", state.relationships.iter().filter_map(|row| agenda.trouble(row)))?;
    out::section(BOLD, "Tasks due", agenda.tasks_due().into_iter().map(task))?;
    out::section(BOLD, "Open to negotiate", agenda.tasks_open().into_iter().map(task))?;
    out::section(
        BOLD,
        "Favors owed",
        state.tasks.iter().filter_map(|task| Some(format!("{} [{}]", agenda.favors(task)?, task.id))),
    )?;
    out::section(BOLD, "Risky company in the last 30 days", state.attention.iter().map(|row| agenda.attention(row)))?;
    out::section(ALARM, "Waiting for the GM", state.characters.iter().filter_map(|row| agenda.call(row)))?;
    out::section(BOLD, "Offers", state.connections.iter().filter_map(|row| agenda.offer(row)))?;
    out::section(
        BOLD,
        "Open inquiries",
        state.inquiries.iter().filter(|row| !row.delivered).map(|row| agenda.inquiry(row)),
    )?;
    let disputes = state.disputes.iter().filter(|row| row.status() == DisputeStatus::Open);
    out::section(
        ALARM,
        "Open disputes",
        disputes.map(|row| format!("#{}, by {}: {} [{}]", row.sequence, row.opened_by, row.claim, row.id)),
    )
}

fn grid(agenda: &Agenda) -> anyhow::Result<()> {
    let state = agenda.state;
    let relationships = state.relationships.iter().map(|row| ((&row.npc, &row.character), agenda.relationship(row)));
    let cells: BTreeMap<_, _> = relationships
        .chain(state.connections.iter().map(|row| ((&row.npc, &row.character), agenda.connection(row))))
        .collect();
    let cell = |npc: &String, character: &String| match cells.get(&(npc, character)) {
        Some((what, note)) if !note.is_empty() => format!("{what}, {note}"),
        found => found.map(|(what, _)| what.clone()).unwrap_or_default(),
    };
    let (known, others): (Vec<&pb::Npc>, Vec<_>) =
        state.npcs.iter().partition(|npc| state.characters.iter().any(|row| cells.contains_key(&(&npc.id, &row.id))));
    let row = |npc: &&pb::Npc| {
        let name = if npc.available { npc.name.clone() } else { format!("{} (unavailable)", npc.name) };
        [name].into_iter().chain(state.characters.iter().map(|character| cell(&npc.id, &character.id))).collect()
    };
    if !known.is_empty() {
        out::table(
            &["Contact"].into_iter().chain(state.characters.iter().map(|row| row.name.as_str())).collect::<Vec<_>>(),
            known.iter().map(row),
        )?;
    }
    out::section(
        BOLD,
        "Characters",
        state.characters.iter().map(|row| format!("{}: {}", row.name, agenda.character(row))),
    )?;
    let others: Vec<&str> = others.iter().map(|npc| npc.name.as_str()).collect();
    out::section(BOLD, "Nobody's contact yet", (!others.is_empty()).then(|| others.join(", ")))?;
    if state.characters.is_empty() {
        out::line("Nobody has joined yet. Try: campaign-ledger add-character Ama --level 3")?;
    }
    Ok(())
}
