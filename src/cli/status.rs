//! `status` and `diff`: where things stand, now or at a past point.

use std::collections::BTreeSet;

use clap::Subcommand;

use super::{
    context::Context,
    help::example,
    names::tagged,
    out::{self, ALARM, BOLD, DIM, Lists},
    part::Part,
    requests,
    rulesets::part,
};
use crate::{
    pb::{self, DisputeStatus},
    rulesets::{self, profile},
    wording::{Agenda, Names, backups, matters, phrases::fields},
};

/// With more characters than this, contacts are a list: a grid of them would be nearly all empty.
const MOST_COLUMNS: usize = 12;
const FIRST_ROWS: usize = 100;
const LATEST_NOTES: i32 = 12;
/// The lists of the state whose rows are about a character and an NPC.
const BY_PAIR: [&str; 7] = ["relationships", "connections", "tasks", "inquiries", "attention", "requests", "debts"];

#[derive(Subcommand)]
pub enum Verb {
    /// Show characters against contacts, with trouble, tasks due and favors owed
    #[command(after_help = example("status\nstatus mira\nstatus --as-of \"session 3\""))]
    Status {
        /// Only this NPC or character, in full
        name: Option<String>,
        /// Only the NPCs with this tag
        #[arg(long, conflicts_with = "name")]
        tag: Option<String>,
        /// An event number, "day 12", "session 4" or a date
        #[arg(long, value_name = "POINT")]
        as_of: Option<String>,
        /// Print long lists whole
        #[arg(long)]
        all: bool,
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
    match verb {
        Verb::Status { name, tag, as_of, all } => {
            let lists = if all || name.is_some() { Lists::Whole } else { Lists::Start };
            let is_past = as_of.is_some();
            let part = part(cx)?;
            let (state, focus) = match (name, tag) {
                (Some(name), _) => of_one(cx, as_of, &name, part).await.map(|(state, focus)| (state, Some(focus)))?,
                (_, Some(tag)) => (of_tagged(cx, as_of, &tag).await?, None),
                _ => (of_everyone(cx, as_of).await?, None),
            };
            let notes = match &focus {
                Some(focus) if !cx.json => notes(cx, &focus.about, state.sequence).await?,
                _ => Vec::new(),
            };
            cx.show(&state, |state| show(state, part, focus, is_past, lists))?;
            out::section(BOLD, "Latest notes", notes)?;
            if !is_past {
                tell_backups(cx).await;
            }
            Ok(())
        }
        Verb::Diff { from, to } => {
            let from_sequence = cx.outline_at(Some(&from)).await?.sequence;
            let to_sequence = cx.outline_at(to.as_deref()).await?.sequence;
            let answer = cx
                .client
                .all(pb::DiffStatesRequest { campaign: cx.id(), from_sequence, to_sequence, ..Default::default() })
                .await?;
            cx.show(&answer, |answer| {
                if answer.changes.is_empty() { out::line("Nothing differs.") } else { out::lines(&answer.changes) }
            })
        }
    }
}

/// Only a GM is told, and for anyone else the call is refused.
async fn tell_backups(cx: &Context) {
    match cx.client.call(pb::GetBackupStatusRequest {}).await {
        Ok(status) if backups::is_worrying(&status) => out::warn(&backups::tell(&status)),
        Ok(status) if !cx.json => out::note(&backups::tell(&status)),
        _ => {}
    }
}

/// The one character or NPC whom `status NAME` is about.
struct Focus {
    /// The filter for the events about them.
    about: pb::ListEventsRequest,
    details: Vec<String>,
}

async fn notes(cx: &Context, about: &pb::ListEventsRequest, as_of_sequence: u64) -> anyhow::Result<Vec<String>> {
    let request = pb::ListEventsRequest {
        campaign: cx.id(),
        kinds: vec![pb::NoteAdded::JSON_NAME.into()],
        page_size: LATEST_NOTES,
        newest_first: true,
        narrate: true,
        as_of_sequence,
        ..about.clone()
    };
    let events = cx.client.call(request).await?.events;
    let line = |event: &pb::Event| format!("#{} {}: {}", event.sequence, event.date, event.story);
    Ok(events.iter().rev().filter(|event| !event.superseded).map(line).collect())
}

async fn of_everyone(cx: &Context, as_of: Option<String>) -> anyhow::Result<pb::State> {
    let point = as_of.map(|typed| cx.point(&typed)).transpose()?.unwrap_or_default();
    cx.client.all(pb::GetStateRequest { campaign: cx.id(), ..point }).await
}

/// The rows about some people. Disputes are about no one.
async fn rows_about(cx: &Context, point: u64, part: pb::StatePart) -> anyhow::Result<pb::State> {
    let state = cx.client.state(cx.id(), point, part).await?;
    Ok(pb::State { open_disputes: 0, disputes_omitted: 0, ..state })
}

async fn of_tagged(cx: &Context, as_of: Option<String>, tag: &str) -> anyhow::Result<pb::State> {
    let point = cx.outline_at(as_of.as_deref()).await?.sequence;
    let ids = BTreeSet::from_iter(tagged(&cx.client.state(cx.id(), point, pb::StatePart::of(&["npcs"])).await?, tag)?);
    let lists = [&BY_PAIR[..], &["links", "characters"]].concat();
    let mut state = rows_about(cx, point, pb::StatePart::of(&lists).npcs(&ids)).await?;
    state.npcs.retain(|row| ids.contains(&row.id));
    Ok(state)
}

/// The rows about one character or NPC, and that one's details.
async fn of_one(cx: &Context, as_of: Option<String>, typed: &str, part: &Part) -> anyhow::Result<(pb::State, Focus)> {
    let point = cx.outline_at(as_of.as_deref()).await?.sequence;
    let id = cx.resolve(pb::NameKind::Person, typed, point)?;
    let with_links = [&BY_PAIR[..], &["links"]].concat();
    let mut state = rows_about(cx, point, pb::StatePart::of(&with_links).npcs([&id])).await?;
    let is_npc = state.npc_row(&id).is_some();
    if !is_npc {
        state = rows_about(cx, point, pb::StatePart::of(&BY_PAIR).characters([&id])).await?;
    }
    let focus = focus_on(&state, id, is_npc, part)?;
    Ok((state, focus))
}

fn focus_on(state: &pb::State, id: String, is_npc: bool, part: &Part) -> anyhow::Result<Focus> {
    let mut details = Vec::new();
    for npc in state.npcs.iter().filter(|row| row.id == id) {
        details.push(format!("{} ({id}) is {}.", npc.name, if npc.available { "available" } else { "unavailable" }));
        details.extend(fields(&npc.persona));
        details.extend((part.npc_details)(npc));
        details.extend(Some(npc.notes.clone()).filter(|notes| !notes.is_empty()));
    }
    for character in state.characters.iter().filter(|row| row.id == id && !is_npc) {
        details.push(format!("{} ({id}): {}.", character.name, rulesets::agenda(state)?.character(character)));
        details.extend((part.character_details)(character));
    }
    let names = Names::of(state);
    let link = |row: &pb::NpcLink| {
        format!(
            "{}{}",
            matters::link(&names, &row.npc, &row.relation, &row.other),
            if row.public { "" } else { ", in secret" }
        )
    };
    details.extend(state.links.iter().map(link));
    let (character, npc) = if is_npc { (String::new(), id) } else { (id, String::new()) };
    Ok(Focus { about: pb::ListEventsRequest { character, npc, ..Default::default() }, details })
}

fn show(state: &pb::State, part: &Part, focus: Option<Focus>, is_past: bool, lists: Lists) -> anyhow::Result<()> {
    let agenda = rulesets::agenda(state)?;
    let heading = format!("{} · {} · {}", state.name, state.date, agenda.session());
    let place = format!(
        " · {} · {} #{}",
        profile(state.rule_set())?.name,
        if is_past { "THE PAST, as of" } else { "event" },
        state.sequence
    );
    out::styled(&[(BOLD, &heading), (if is_past { ALARM } else { DIM }, &place)])?;
    out::lines(state.shelved.then_some("It is on the shelf; `unshelve` takes it off."))?;
    match focus {
        Some(Focus { details, .. }) => {
            out::section(
                BOLD,
                &details[0],
                details[1..].iter().cloned().chain(details[1..].is_empty().then(String::new)),
            )?;
            let pairs = agenda.rule_set.pairs(state).into_iter();
            let rows = pairs.filter_map(|(character, npc)| agenda.pair(character, npc));
            out::section(BOLD, "Contacts", rows.map(|row| format!("{}: {}", row.title, row.summary())))?;
        }
        None => everyone(&agenda, lists)?,
    }
    (part.show_matters)(&agenda, lists)?;
    requests::show_waiting(&agenda, lists)?;
    let money = profile(state.rule_set())?.money;
    let debt = |row: &pb::Debt| format!("{} [{}]", matters::debt(&agenda.names, row, money), row.id);
    lists.section(BOLD, "Debts", state.debts.iter().map(debt))?;
    let disputes = state.disputes.iter().filter(|row| row.status() == DisputeStatus::Open);
    let line = |row: &pb::Dispute| format!("#{}, by {}: {} [{}]", row.sequence, row.opened_by, row.claim, row.id);
    lists.section(ALARM, "Open disputes", disputes.clone().map(line))?;
    let has_more = disputes.count() < state.open_disputes as usize;
    out::lines(has_more.then(|| format!("  {} are open in all; `disputes` lists them.", state.open_disputes)))
}

fn cell(agenda: &Agenda, character: &str, npc: &str) -> String {
    match agenda.brief(character, npc) {
        Some(brief) if !brief.note.is_empty() => format!("{}, {}", brief.what, brief.note),
        found => found.map(|brief| brief.what).unwrap_or_default(),
    }
}

fn grid(agenda: &Agenda, npcs: &[&pb::Npc], lists: Lists) -> anyhow::Result<()> {
    let characters = &agenda.state.characters;
    let row = |npc: &&pb::Npc| {
        let name = if npc.available { npc.name.clone() } else { format!("{} (unavailable)", npc.name) };
        [name].into_iter().chain(characters.iter().map(|character| cell(agenda, &character.id, &npc.id))).collect()
    };
    let shown = if lists == Lists::Whole { npcs.len() } else { npcs.len().min(FIRST_ROWS) };
    let header: Vec<&str> = ["Contact"].into_iter().chain(characters.iter().map(|row| row.name.as_str())).collect();
    out::table(&header, npcs[..shown].iter().map(row))?;
    Lists::say_more(npcs.len() - shown)
}

fn everyone(agenda: &Agenda, lists: Lists) -> anyhow::Result<()> {
    let state = agenda.state;
    let pairs = agenda.rule_set.pairs(state);
    let met: BTreeSet<&str> = pairs.iter().map(|(_, npc)| *npc).collect();
    let (known, others): (Vec<&pb::Npc>, Vec<_>) = state.npcs.iter().partition(|npc| met.contains(npc.id.as_str()));
    if state.characters.len() > MOST_COLUMNS {
        let line = |(character, npc): &(&str, &str)| {
            format!("{}: {}", agenda.names.pair(character, npc), cell(agenda, character, npc))
        };
        lists.section(BOLD, "Contacts", pairs.iter().map(line))?;
    } else if !known.is_empty() {
        grid(agenda, &known, lists)?;
    }
    let characters = state.characters.iter().map(|row| format!("{}: {}", row.name, agenda.character(row)));
    lists.section(BOLD, "Characters", characters)?;
    let others: Vec<&str> = others.iter().map(|npc| npc.name.as_str()).collect();
    lists.section(BOLD, "Nobody's contact yet", others.chunks(12).map(|names| names.join(", ")))?;
    if state.characters.is_empty() {
        out::line("Nobody has joined yet. Try: campaign-ledger add-character Ama --level 3")?;
    }
    Ok(())
}
