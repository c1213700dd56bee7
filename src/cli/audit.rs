//! `why` and `luck`.

use anyhow::Context as _;
use clap::Subcommand;

use super::{
    context::Context,
    help::example,
    out::{self, ALARM, BOLD},
};
use crate::{
    pb::{self, Tally},
    wording::past,
    wording::{
        paragraphs::{key_event, paragraphs, text_of},
        phrases::{self, count, provenance, timestamp},
    },
};

#[derive(Subcommand)]
pub enum Verb {
    /// Explain a roll term by term, or how a relationship got to today's numbers
    #[command(after_help = example("why last\nwhy 57\nwhy ama mira"))]
    Why {
        /// "last", an event number, or a character
        what: String,
        /// With a character: the NPC
        npc: Option<String>,
    },
    /// Hold each character's, NPC's and source's d20s against a fair die
    #[command(after_help = example("luck"))]
    Luck,
}

/// An event number, with or without its #. "last" is 0.
pub fn sequence(text: &str) -> Result<u64, String> {
    let number = text.trim_start_matches('#').parse().ok().filter(|number| *number > 0);
    number
        .or((text == "last").then_some(0))
        .ok_or_else(|| "write an event number, as `log` shows them, or \"last\"".into())
}

pub async fn explain(cx: &Context, sequence: u64) -> anyhow::Result<pb::ExplainEventResponse> {
    cx.client.call(pb::ExplainEventRequest { campaign: cx.id(), sequence, ..Default::default() }).await
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    match verb {
        Verb::Why { what, npc: None } => {
            let sequence = sequence(&what)
                .ok()
                .context("say `why last`, `why EVENT` with a number from `log`, or `why CHARACTER NPC`")?;
            cx.show(&explain(cx, sequence).await?, show_event)
        }
        Verb::Why { what, npc: Some(npc) } => {
            let request = pb::ExplainRelationshipRequest {
                campaign: cx.id(),
                character: cx.character(&what)?,
                npc: cx.npc(&npc)?,
                as_of_sequence: 0,
                ..Default::default()
            };
            cx.show(&cx.client.call(request).await?, show_relationship)
        }
        Verb::Luck => {
            cx.show(&cx.client.all(pb::GetLuckRequest { campaign: cx.id(), ..Default::default() }).await?, show_luck)
        }
    }
}

/// `own` is the first event of the check's own command.
fn show_side(label: &str, tally: Option<&Tally>, is_whole: bool, own: u64) -> anyhow::Result<()> {
    let terms = tally.into_iter().flat_map(|tally| &tally.terms).enumerate().map(|(place, term)| {
        let value = if place == 0 { term.value.to_string() } else { format!("{:+}", term.value) };
        let rule = if term.rule.is_empty() { String::new() } else { format!(" ({})", term.rule) };
        let set_by = if [0, own].contains(&term.set_by) { String::new() } else { format!(", set by #{}", term.set_by) };
        format!("{value:>5}  {}{rule}{set_by}", term.label)
    });
    let total = tally.filter(|_| is_whole).map_or_else(
        || "    ?  behind the GM's screen".to_owned(),
        |tally| format!("{:>5}  in all", format!("={}", tally.total)),
    );
    out::section(BOLD, label, terms.chain([total]))
}

fn show_event(answer: &pb::ExplainEventResponse) -> anyhow::Result<()> {
    let event = answer.event.clone().unwrap_or_default();
    let session = if event.session > 0 { format!(", session {}", event.session) } else { String::new() };
    let heading = format!("#{}, {}{session}", event.sequence, event.date);
    out::styled(&[
        (BOLD, &heading),
        (out::DIM, &format!(" · entered by {} at {}", event.actor, timestamp(event.record_time))),
    ])?;
    out::lines(
        Some(if event.sealed { "It is sealed: only the GM may read it." } else { &event.story })
            .filter(|text| !text.is_empty()),
    )?;
    if event.superseded {
        out::styled(&[(ALARM, &format!("An amendment superseded it; see #{}.", answer.newest_sequence))])?;
    }
    for dispute in &answer.disputes {
        out::styled(&[(ALARM, &phrases::disputed(dispute))])?;
    }
    out::section(
        BOLD,
        "Dice",
        event
            .rolls
            .iter()
            .map(|roll| format!("{}: {} on a d{} ({})", roll.name, roll.face, roll.sides, provenance(roll))),
    )?;
    if let Some(check) = &answer.check {
        for (label, side) in [(&answer.total_label, &check.total), (&answer.against_label, &check.against)] {
            show_side(
                label,
                side.as_ref(),
                !answer.is_partial || side.as_ref().is_some_and(|tally| tally.terms.len() > 1),
                event.command_sequence,
            )?;
        }
        out::lines(["", &phrases::verdict(check, answer.is_partial)])?;
    }
    let others = |is_later: bool| {
        let told = answer.command_events.iter().filter(move |other| {
            !other.story.is_empty() && other.sequence != event.sequence && (other.sequence > event.sequence) == is_later
        });
        told.map(|other| format!("#{}  {}", other.sequence, other.story))
    };
    out::section(BOLD, "Earlier in the same command", others(false))?;
    out::section(BOLD, "What followed", others(true))?;
    out::lines(answer.cut.then_some("… the rest is in `log` and `disputes`."))
}

fn show_relationship(answer: &pb::ExplainRelationshipResponse) -> anyhow::Result<()> {
    if answer.cut {
        out::line("… earlier steps are in `log`.")?;
    }
    let events: Vec<pb::Event> = answer.steps.iter().filter_map(|step| step.event.clone()).collect();
    for paragraph in paragraphs(&events) {
        let event = key_event(&paragraph);
        out::styled(&[
            (out::DIM, &format!("#{}, {}: ", event.sequence, event.date)),
            (out::PLAIN, &text_of(&paragraph)),
        ])?;
    }
    if events.is_empty() {
        out::line("They have not met.")?;
    }
    out::section(BOLD, "Today", answer.summary.iter().cloned())
}

fn show_luck(answer: &pb::GetLuckResponse) -> anyhow::Result<()> {
    let row = |group: &pb::LuckGroup| {
        let mean = if group.rolls == 0 { String::new() } else { format!("{:.1}", group.mean) };
        let p = group.p_value.map(|p| format!("{p:.3}")).unwrap_or_default();
        vec![
            group.name.clone(),
            group.rolls.to_string(),
            mean,
            group.summary.clone(),
            p,
            group.overrides.to_string(),
            group.undone.to_string(),
        ]
    };
    out::table(&["Whose", "d20s", "Mean", "Verdict", "p", "GM overrides", "Undone"], answer.groups.iter().map(row))?;
    out::line(&format!(
        "A fair d20 averages 10.5; p allows for how many are compared. In all: {}, {} undone.",
        count(answer.overrides, "GM override"),
        count(answer.undone, "roll")
    ))?;
    past::in_all(answer.second_thoughts).map_or(Ok(()), |sentence| out::line(&sentence))
}
