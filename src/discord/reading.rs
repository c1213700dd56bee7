//! The commands that only read, and the completion of names.

use anyhow::{Context, ensure};

use super::{
    asked::{Answer, Asked},
    text::{self, bold, plain},
};
use crate::{
    pb::{self, NameKind},
    rulesets,
    wording::{Names, matters, phrases},
};

const MOST_CHOICES: usize = 25;
const HITS: i32 = 10;
/// More lines than these could not fit an answer.
const MOST_LINES: usize = 300;

/// Each choice's name and value.
pub async fn complete(asked: &Asked<'_>) -> anyhow::Result<Vec<(String, String)>> {
    let given =
        asked.interaction.data.options.iter().find(|given| given.focused).context("no field is being typed in")?;
    let typed = given.value.as_str().unwrap_or_default();
    let kind = match &*given.name {
        "npc" => NameKind::Npc,
        "task" => NameKind::Task,
        "request" => return waiting_requests(asked, typed).await,
        _ => NameKind::Character,
    };
    let found = asked.look_up(kind, typed).await?.candidates;
    Ok(found.into_iter().map(|row| (row.name, format!("id:{}", row.id))).collect())
}

async fn waiting_requests(asked: &Asked<'_>, typed: &str) -> anyhow::Result<Vec<(String, String)>> {
    let state = asked.state(pb::StatePart::of(&["requests"])).await?;
    let names = Names::of(&state);
    let choice = |row: &pb::PlayerRequest| {
        let what = [&row.text, names.npc(&row.npc)].into_iter().find(|text| !text.is_empty()).unwrap_or_default();
        (format!("{}, {}: {what}", names.character(&row.character), phrases::plain(row.kind())), row.id.clone())
    };
    let waiting = state.waiting_requests().map(choice);
    Ok(waiting.filter(|(name, _)| name.to_lowercase().contains(&typed.to_lowercase())).take(MOST_CHOICES).collect())
}

pub async fn contacts(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let own = match asked.interaction.text("character") {
        typed if typed.is_empty() => asked.person.as_ref().map(|person| person.characters.clone()).unwrap_or_default(),
        typed => vec![asked.resolve(NameKind::Character, &typed).await?],
    };
    let lists = ["characters", "relationships", "connections", "tasks", "debts", "requests"];
    let state = asked.state(pb::StatePart::of(&lists).characters(&own)).await?;
    let agenda = rulesets::agenda(&state)?;
    let names = &agenda.names;
    let money = rulesets::profile(state.rule_set())?.money;
    let pairs = agenda.rule_set.pairs(&state);
    let task = |task: &pb::Task| {
        format!("“{}”, by {}: {}", task.description, names.npc(&task.npc), phrases::plain(task.status()))
    };
    let standing = |(character, npc): &(&str, &str)| {
        let brief = agenda.brief(character, npc).unwrap_or_default();
        format!("{}: {}{}{}", names.npc(npc), brief.what, if brief.note.is_empty() { "" } else { ", " }, brief.note)
    };
    let mut lines = vec![plain(&format!("{}, {}", state.name, state.date))];
    for character in state.characters.iter().filter(|row| own.is_empty() || own.contains(&row.id)) {
        let id = &character.id;
        let waiting = state.waiting_requests().filter(|row| row.character == *id);
        let rows = (pairs.iter().filter(|(who, _)| who == id).map(standing))
            .chain(state.tasks.iter().filter(|row| row.character == *id && !row.is_over()).map(task))
            .chain(state.debts.iter().filter(|row| row.character == *id).map(|row| matters::debt(names, row, money)))
            .chain(waiting.map(|row| format!("Waiting: {}", matters::request(names, row))));
        lines.push(format!("{} {}", bold(&character.name), plain(&agenda.character(character))));
        lines.extend(rows.take(MOST_LINES).map(|row| format!("- {}", plain(&row))));
        if lines.len() > MOST_LINES {
            break;
        }
    }
    Ok(Answer::of(lines))
}

pub async fn find(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let text = asked.interaction.text("words");
    let found = asked
        .ledger
        .call(pb::SearchRequest { campaign: asked.campaign(), text, page_size: HITS, ..Default::default() })
        .await?;
    let mut lines = Vec::new();
    for hit in &found.hits {
        lines.push(format!("{} {}", bold(&hit.title), plain(&hit.matches.join("; "))));
        lines.extend(hit.known_by.iter().map(|row| format!("- {}", plain(&row.story))));
    }
    lines.extend(found.hits.is_empty().then(|| "Nothing matches.".to_owned()));
    lines.extend((found.total > HITS).then(|| format!("{} match in all; add a word.", found.total)));
    Ok(Answer::of(lines))
}

pub async fn why(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let sequence = asked.interaction.number("event")?.unwrap_or(0);
    let answer =
        asked.ledger.call(pb::ExplainEventRequest { campaign: asked.campaign(), sequence, as_table: false }).await?;
    let event = answer.event.unwrap_or_default();
    let mut lines = vec![bold(&format!("#{}, {}", event.sequence, event.date))];
    lines.push(if event.sealed { "It is sealed: only the GM may read it.".into() } else { plain(&event.story) });
    lines.extend(text::dice(&event.rolls));
    let check = answer.check.unwrap_or_default();
    for (label, side) in [(&answer.total_label, check.total), (&answer.against_label, check.against)] {
        let terms = side.iter().flat_map(|side| &side.terms).map(|term| format!("{:+} {}", term.value, term.label));
        let terms = terms.collect::<Vec<_>>().join(", ");
        lines.extend((!terms.is_empty()).then(|| format!("- {}", plain(&format!("{label}: {terms}")))));
    }
    lines.extend(answer.is_partial.then(|| "The rest is behind the GM's screen.".to_owned()));
    lines
        .extend(event.superseded.then(|| format!("An amendment superseded it; see event {}.", answer.newest_sequence)));
    lines.extend(answer.disputes.iter().map(|dispute| plain(&phrases::disputed(dispute))));
    Ok(Answer::of(lines))
}

pub async fn recap(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let range = match asked.interaction.number("session")? {
        Some(session) => pb::GetChronicleRequest { session, ..Default::default() },
        None => match asked.state(pb::StatePart::default()).await?.session {
            0 => pb::GetChronicleRequest { from_sequence: 1, ..Default::default() },
            from_session => pb::GetChronicleRequest { from_session, ..Default::default() },
        },
    };
    // The server has escaped everyone's text in it.
    let markdown = asked.ledger.call(pb::GetChronicleRequest { campaign: asked.campaign(), ..range }).await?.markdown;
    Ok(Answer::of(markdown.lines().filter(|line| !line.is_empty()).take(MOST_LINES).map(String::from).collect()))
}

pub async fn sign_in(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    asked.linked()?;
    let link = asked.ledger.call(pb::CreateSignInLinkRequest::default()).await?;
    ensure!(
        !link.public_url.is_empty(),
        "the console has no address that you could reach; the GM can give it one with --lan or --public-url"
    );
    let place = if link.home_network { ", on the GM's home network" } else { "" };
    Ok(Answer::of(vec![format!("This signs one browser in as you, once{place}: <{}{}>", link.public_url, link.path)]))
}
