//! Amending a command or ruling on a dispute, with before and after side by side.

use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use serde_json::json;

use super::{
    audit, disputes, fields,
    form_data::FormData,
    forms::Form,
    layout,
    page::Page,
    parts,
    reply::{Reply, go_to, sentence},
};
use crate::{
    error::Result,
    game::SHARED_COMMANDS,
    pb::{self, Amendment, command::Kind},
    refusal, require, rulesets,
    wording::{
        paragraphs::{key_event, paragraphs, text_of},
        phrases::plain,
    },
};

/// The fields of the edited and the inserted command start with these, since both are in one form.
const EDIT: &str = "edit.";
const INSERT: &str = "insert.";

pub async fn page(page: Page) -> Reply {
    require!(page.is_running(), NotAllowed, "this page is the GM's, in the present");
    let explain = async |sequence| page.call(pb::ExplainEventRequest { campaign: page.id(), sequence }).await;
    let mut named = explain(page.sequence()?).await?;
    // What is edited is the command as it stands now.
    if named.newest_sequence > 0 {
        named = explain(named.newest_sequence).await?;
    }
    let dispute = page.state.disputes.iter().find(|dispute| dispute.id == page.query.text("dispute"));
    let event = named.event.clone().unwrap_or_default();
    let dispute_id = dispute.map_or("", |dispute| &dispute.id);
    let related = related(&page, &event, dispute_id).await?;
    let title = if dispute.is_some() { "Rule on a dispute" } else { "Amend history" };
    let content = html! {
        div.heading { div { p.eyebrow { a href=(page.href("/disputes")) { "Disputes" } } h1 { (title) } } }
        @if let Some(dispute) = dispute { section.card { (disputes::claim(&page, dispute)) } }
        form.columns method="post" action=(page.href("/amend")) data-preview=(page.href("/preview")) {
            input type="hidden" name="sequence" value=(event.sequence);
            input type="hidden" name="dispute" value=(dispute_id);
            input type="hidden" name="leave" value="true";
            div.stack {
                section.card { h2 { "Event #" (event.sequence) } (audit::explained(&page, &named)) (related) }
                section.card { h2 { "What to change" } (changes(&page, &named, dispute_id)?) }
            }
            section.card.sticky {
                h2 { "Before and after" }
                div.preview aria-live="polite" {}
                label.field { span { (if dispute.is_some() { "Ruling" } else { "Reason" }) } textarea name="reason" rows="2" required data-quiet {} }
                @if !page.rule_set.advance_rolls.is_empty() { (parts::tick("skipNewDecay", "Roll no decay check that was never rolled before", true)) }
                (parts::submit(if dispute.is_some() { "Give the ruling" } else { "Amend" }))
            }
        }
    };
    Ok(layout::campaign(&page, "/disputes", title, content))
}

/// The fault is often in an earlier command than the disputed roll, such as the task's terms.
async fn related(page: &Page, event: &pb::Event, dispute: &str) -> Result<Markup> {
    let pb::Subjects { character, npc, task, .. } = event.subjects();
    let filter = pb::ListEventsRequest {
        character: character.into(),
        npc: npc.into(),
        task: task.into(),
        page_size: 24,
        ..Default::default()
    };
    let (mut events, _) = parts::latest(page, filter).await?;
    events.retain(|other| !other.superseded);
    Ok(html! {
        details {
            summary { "Amend another command instead" }
            ul.rows {
                @for paragraph in paragraphs(&events).iter().rev() {
                    @let sequence = key_event(paragraph).sequence;
                    li { a href=(page.href_with(&format!("/amend/{sequence}"), &[("dispute", dispute)])) { "#" (sequence) " " (text_of(paragraph)) } }
                }
            }
        }
    })
}

fn changes(page: &Page, named: &pb::ExplainEventResponse, dispute: &str) -> Result<Markup> {
    let mut rolled: Vec<(&str, Vec<String>)> = Vec::new();
    for roll in named.command_events.iter().flat_map(|event| &event.rolls) {
        match rolled.iter_mut().find(|(name, _)| *name == roll.name) {
            Some((_, faces)) => faces.push(roll.face.to_string()),
            None => rolled.push((&roll.name, vec![roll.face.to_string()])),
        }
    }
    let once: Vec<(&str, &str)> =
        rolled.iter().filter(|(_, faces)| faces.len() == 1).map(|(name, _)| (*name, *name)).collect();
    let command = named.command.as_ref().and_then(|command| command.kind.as_ref()).filter(|_| named.amendable);
    let edit = command.and_then(|kind| Some((kind.name(), fields::command_message(kind.name()).ok()?)));
    let stands = named.amendable && !named.restorable;
    let inserted = page.query.text("insert");
    let options = [
        ("uphold", "Nothing: the record stands", !dispute.is_empty()),
        ("restore", "Bring the command back", named.restorable),
        ("edit", "Edit the command", stands && edit.is_some()),
        ("dice", "Correct a die", stands && !rolled.is_empty()),
        ("reroll", "Roll a die again", stands && !once.is_empty()),
        ("void", "Take the command out", stands),
        ("insert", "Enter a forgotten command before it", named.amendable),
    ];
    let asked = if inserted.is_empty() { page.query.text("change") } else { "insert" };
    let shown = || options.iter().filter(|(.., is_shown)| *is_shown);
    let chosen = shown().find(|(value, ..)| *value == asked).or(shown().next()).map_or("", |(value, ..)| value);
    let values = json!(named.command);
    let nothing = json!({});
    let details = |change: &str| -> Result<Markup> {
        Ok(match (change, &edit) {
            ("edit", Some((name, message))) => html! {
                input type="hidden" name="edit" value=(name);
                (Form { page, id: "edit", prefix: EDIT, values: &values[name], without: &[] }.fields(message, None))
            },
            ("dice", _) => {
                html! { div.fields { @for (name, faces) in &rolled { (parts::input(&format!("die.{name}"), name, "", &format!("was {}", faces.join(", ")))) } } }
            }
            ("reroll", _) => html! {
                div.fields { (parts::select("reroll", "Die", "character", once.iter().copied())) (parts::input("face", "New face", "", "server rolls")) }
                (parts::tick("keepBetter", "The higher face counts", false))
            },
            ("insert", _) if inserted.is_empty() => insertable(page, dispute)?,
            ("insert", _) => html! {
                p.subject { (rulesets::spec(inserted)?.title) }
                input type="hidden" name="insert" value=(inserted);
                (Form { page, id: "insert", prefix: INSERT, values: &nothing, without: &["clear"] }.fields(&fields::command_message(inserted)?, None))
            },
            _ => html! {},
        })
    };
    Ok(html! {
        @if shown().next().is_none() { p.muted { "This event is not from a game command, so it stands as it is." } }
        @for (value, label, _) in shown() {
            div.option {
                label.tick { input type="radio" name="change" value=(value) checked[*value == chosen]; span { (label) } }
                div.detail { (details(value)?) }
            }
        }
    })
}

/// A link for each game command of the campaign's rule set.
fn insertable(page: &Page, dispute: &str) -> Result<Markup> {
    let here = format!("/amend/{}", page.segment("sequence"));
    let commands = SHARED_COMMANDS.iter().chain(page.rule_set.commands);
    let listed = commands.filter(|command| fields::command_message(command.name).is_ok());
    Ok(html! {
        div.actions { @for command in listed { a.button href=(page.href_with(&here, &[("dispute", dispute), ("insert", command.name)])) { (command.title) } } }
    })
}

/// `None` where the record is to stand.
fn amendment(page: &Page, posted: &FormData) -> Result<Option<Amendment>> {
    let base = Amendment {
        sequence: posted.sequence("sequence")?,
        skip_new_decay: posted.is_on("skipNewDecay"),
        ..Default::default()
    };
    let command = |field: &str, prefix| {
        require!(!posted.text(field).is_empty(), MissingField, "pick the command to enter");
        let command: Kind = fields::command(posted.text(field), prefix, posted, page)?;
        require!(pb::RecordCommand::try_from(&command).is_err(), InvalidField, "that is not a game command");
        Ok::<_, crate::error::Error>(Some(Box::new(pb::Command::of(command))))
    };
    Ok(Some(match posted.text("change") {
        "uphold" => return Ok(None),
        "void" => base,
        "restore" => Amendment { restore: true, ..base },
        "edit" => Amendment { replacement: command("edit", EDIT)?, ..base },
        "insert" => Amendment { replacement: command("insert", INSERT)?, insert: true, ..base },
        "dice" => {
            let table_dice = posted.dice()?;
            require!(!table_dice.is_empty(), MissingField, "type the right face");
            Amendment { table_dice, ..base }
        }
        "reroll" => {
            let reroll = posted.text("reroll").to_owned();
            require!(!reroll.is_empty(), MissingField, "pick the die to roll again");
            let face = posted
                .number("face", "the new face")?
                .map(|face| pb::TableDice { roll: reroll.clone(), faces: vec![face] });
            Amendment {
                reroll,
                keep_better: posted.is_on("keepBetter"),
                table_dice: face.into_iter().collect(),
                ..base
            }
        }
        _ => return Err(refusal!(MissingField, "pick what to change")),
    }))
}

pub async fn preview(page: Page, posted: FormData) -> Reply {
    let previewed = async {
        let Some(amendment) = amendment(&page, &posted)? else { return Ok(html! { p.muted { "Nothing changes." } }) };
        Ok(show(&page.call(pb::PreviewAmendmentRequest { campaign: page.id(), amendment: Some(amendment) }).await?))
    };
    Ok(previewed.await.unwrap_or_else(|error: crate::error::Error| html! { p.warning { (sentence(&error.message)) } }))
}

fn show(preview: &pb::PreviewAmendmentResponse) -> Markup {
    let told = |sentences: &[String], others: &[String]| {
        html! {
            @if sentences.is_empty() { span.muted { "Nothing." } }
            @for sentence in sentences { @if others.contains(sentence) { (sentence) } @else { mark { (sentence) } } " " }
        }
    };
    html! {
        // The amendment is refused if the campaign moves on after this preview.
        input type="hidden" name="expected" value=(preview.sequence);
        @if !preview.retold.is_empty() {
            table.retold {
                thead { tr { th scope="col" { "Before" } th scope="col" { "After" } } }
                tbody { @for row in &preview.retold { tr { td { (told(&row.before, &row.after)) } td { (told(&row.after, &row.before)) } } } }
            }
        }
        h3 { "What would change today" }
        ul.changes { @for change in &preview.changes { li { (change) } } @if preview.changes.is_empty() { li { "Nothing." } } }
        @if !preview.dropped.is_empty() {
            h3 { "Later commands that would be dropped" }
            ul.changes { @for row in preview.dropped.iter().take(50) { li { "#" (row.sequence) " (" (plain(format_args!("{}", row.command))) "): " (row.message) } } }
            @if preview.dropped.len() > 50 { p.warning { "And " (preview.dropped.len() - 50) " more." } }
        }
        @for flag in preview.rules_changes.iter().take(50) { p.warning { (flag) } }
        @if preview.provisional { p.warning { "Provisional: this needs a die that was never rolled, so the real amendment may end differently." } }
    }
}

pub async fn submit(page: Page, posted: FormData) -> Reply<Response> {
    let amendment = amendment(&page, &posted)?;
    let dispute = posted.text("dispute").to_owned();
    let reason = posted.text("reason").to_owned();
    let command: Kind = match dispute.is_empty() {
        true => pb::AmendHistory { amendment: amendment.map(|amendment| Box::new(Amendment { reason, ..amendment })) }
            .into(),
        false => pb::ResolveDispute { dispute, ruling: reason, amendment: amendment.map(Box::new) }.into(),
    };
    let answer = page.execute(&posted, "", command, Vec::new()).await?;
    Ok(if posted.is_on("leave") { go_to(&page.href("")) } else { parts::told(&[answer]).into_response() })
}
