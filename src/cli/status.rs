//! `status` and `diff`: where things stand, now or at a past point.

use std::collections::BTreeSet;

use clap::Subcommand;

use super::{
    context::Context,
    help::example,
    names::pick,
    out::{self, ALARM, BOLD, DIM},
    part::Part,
    rulesets::part,
};
use crate::{
    pb::{self, DisputeStatus},
    rulesets::{self, profile},
    wording::Agenda,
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
            let part = part(cx)?;
            let focus = name.map(|name| narrow(&mut state, &name, part)).transpose()?;
            cx.show(&state, |state| show(state, part, focus, is_past))
        }
        Verb::Diff { from, to } => {
            let from_sequence = at(Some(from)).await?.sequence;
            let to_sequence = at(to).await?.sequence;
            let answer =
                cx.client.call(pb::DiffStatesRequest { campaign: cx.id(), from_sequence, to_sequence }).await?;
            cx.show(&answer, |answer| {
                if answer.changes.is_empty() { out::line("Nothing differs.") } else { out::lines(&answer.changes) }
            })
        }
    }
}

/// Keeps only the rows about one character or NPC, and gives that one's details.
fn narrow(state: &mut pb::State, typed: &str, part: &Part) -> anyhow::Result<Vec<String>> {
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
        details.extend((part.npc_details)(npc));
        details.extend(Some(npc.notes.clone()).filter(|notes| !notes.is_empty()));
    }
    for character in state.characters.iter().filter(|row| row.id == id && !is_npc) {
        details.push(format!("{} ({id}): {}.", character.name, rulesets::agenda(state)?.character(character)));
        details.extend((part.character_details)(character));
    }
    Ok(details)
}

fn show(state: &pb::State, part: &Part, focus: Option<Vec<String>>, is_past: bool) -> anyhow::Result<()> {
    let agenda = rulesets::agenda(state)?;
    let heading = format!("{} · {} · {}", state.name, state.date, agenda.session());
    let place = format!(
        " · {} · {} #{}",
        profile(state.rule_set())?.name,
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
            let pairs = agenda.rule_set.pairs(state).into_iter();
            let rows = pairs.filter_map(|(character, npc)| agenda.pair(character, npc));
            out::section(BOLD, "Contacts", rows.map(|row| format!("{}: {}", row.title, row.summary())))?;
        }
        None => grid(&agenda)?,
    }
    (part.show_matters)(&agenda)?;
    let disputes = state.disputes.iter().filter(|row| row.status() == DisputeStatus::Open);
    out::section(
        ALARM,
        "Open disputes",
        disputes.map(|row| format!("#{}, by {}: {} [{}]", row.sequence, row.opened_by, row.claim, row.id)),
    )
}

fn grid(agenda: &Agenda) -> anyhow::Result<()> {
    let state = agenda.state;
    let cell = |npc: &String, character: &String| match agenda.brief(character, npc) {
        Some(brief) if !brief.note.is_empty() => format!("{}, {}", brief.what, brief.note),
        found => found.map(|brief| brief.what).unwrap_or_default(),
    };
    let met: BTreeSet<&str> = agenda.rule_set.pairs(state).into_iter().map(|(_, npc)| npc).collect();
    let (known, others): (Vec<&pb::Npc>, Vec<_>) = state.npcs.iter().partition(|npc| met.contains(npc.id.as_str()));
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
