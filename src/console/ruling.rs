//! What the ruling screen posts: reading it as a command, previewing that, and sending it.

use axum::response::Response;
use maud::{Markup, html};
use prost::Message;
use serde_json::json;

use super::{
    clip::fit,
    edits, feed,
    form_data::FormData,
    page::Page,
    reply::{Reply, go_to, sentence},
    terms::{self, DIE, SET, WAS},
};
use crate::{
    digest::digest,
    error::{Error, Result},
    exchange::cells::whole_number,
    pb::{self, Amendment, command::Kind},
    refusal, require,
    wording::{
        Names,
        phrases::{self, percent},
        point, preview,
    },
};

/// The fields of the edited and the inserted command start with these, since both are in one form.
pub const EDIT: &str = "edit.";
pub const INSERT: &str = "insert.";
/// The field that says which command is inserted.
pub const INSERTED: &str = "inserted";
/// The day of an advance on which it is inserted.
pub const ON_DAY: &str = "onDay";
/// A physical face for a new roll, which the preview offers.
const NEW: &str = "new.";
/// A preview puts the fingerprint of what it shows in this field.
const PREVIEWED: &str = "previewed";
/// How many rows of each list the preview shows.
const SHOWN: usize = 50;
const ROW_BYTES: usize = 500;
/// For each side of the commands that come out differently.
const RETOLD_BYTES: usize = 48 << 10;

#[derive(Clone)]
enum Ruling {
    Stands,
    Amends(Box<Amendment>),
    Reverts(pb::RevertAmendment),
}

impl Ruling {
    /// Stands for all of it that a preview depends on.
    fn fingerprint(&self) -> String {
        let bytes = match self.clone() {
            Self::Stands => Vec::new(),
            Self::Amends(amendment) => Amendment { gm_note: String::new(), ..*amendment }.encode_to_vec(),
            Self::Reverts(revert) => {
                pb::Command::of(pb::RevertAmendment { reason: String::new(), ..revert }).encode_to_vec()
            }
        };
        format!("{:x}", digest(&[&bytes]))
    }
}

fn is_touched(posted: &FormData, name: &str) -> bool {
    posted.text(name) != posted.text(&format!("{WAS}{name}"))
}

/// The terms and dice that were changed where they stand.
fn numbers(posted: &FormData) -> Result<(Vec<pb::FieldChange>, Vec<pb::TableDice>)> {
    let mut set = Vec::new();
    for (key, typed) in posted.under(SET).filter(|(key, _)| is_touched(posted, &format!("{SET}{key}"))) {
        let (sequence, field) = key.split_once('.').unwrap_or_default();
        let sequence = sequence.parse().map_err(|_| refusal!(InvalidField, "that term names no command"))?;
        require!(!typed.is_empty(), MissingField, "a term is empty; type a number, or 0");
        set.push(pb::FieldChange { field: field.into(), value: whole_number(typed)?.to_string(), sequence });
    }
    require!(posted.under(DIE).all(|(_, typed)| !typed.is_empty()), MissingField, "a die is empty; type its face");
    let mut dice = posted.dice()?;
    dice.retain(|die| is_touched(posted, &format!("{DIE}{}", die.roll)));
    Ok((set, dice))
}

fn new_faces(posted: &FormData) -> Result<Vec<pb::NewFace>> {
    let face = |(key, typed): (&str, &str)| {
        preview::new_face(key, whole_number(typed)?).ok_or_else(|| refusal!(InvalidField, "that is not a new roll"))
    };
    posted.under(NEW).filter(|(_, typed)| !typed.is_empty()).map(face).collect()
}

/// The command that the form started from, with the changes that were typed into it.
async fn edited(page: &Page, posted: &FormData, sequence: u64) -> Result<pb::Command> {
    let named = page.call(pb::ExplainEventRequest { campaign: page.id(), sequence, as_table: false }).await?;
    let name = named.command.as_ref().and_then(|command| command.kind.as_ref()).map_or("", Kind::name);
    edits::command(name, &json!(named.command)[name], EDIT, posted, page)
}

fn inserted(page: &Page, posted: &FormData) -> Result<pb::Command> {
    require!(!posted.text(INSERTED).is_empty(), MissingField, "pick the command to enter");
    edits::command(posted.text(INSERTED), &json!({}), INSERT, posted, page)
}

fn day_of_insertion(page: &Page, posted: &FormData) -> Result<Option<i32>> {
    let typed = Some(posted.text(ON_DAY)).filter(|typed| !typed.is_empty());
    typed.map(|typed| point::past_day(typed, page.names().calendar(), page.state.day)).transpose()
}

async fn read(page: &Page, posted: &FormData) -> Result<Ruling> {
    let (set, table_dice) = numbers(posted)?;
    let has_numbers = !set.is_empty() || !table_dice.is_empty();
    let change = posted.text("change");
    require!(
        !has_numbers || ["terms", "reroll"].contains(&change),
        InvalidField,
        "the changed numbers can't go with that; put them back, or pick “Only the numbers above”"
    );
    let base = Amendment {
        sequence: posted.sequence("sequence")?,
        skip_new_decay: posted.is_on("skipNewDecay"),
        hold_new_tasks: posted.is_on("holdNewTasks"),
        new_faces: new_faces(posted)?,
        gm_note: posted.text("gmNote").into(),
        set,
        table_dice,
        ..Default::default()
    };

    Ok(Ruling::Amends(Box::new(match change {
        "terms" if !has_numbers => return Ok(Ruling::Stands),
        "terms" | "void" => base,
        "restore" => Amendment { restore: true, ..base },
        "edit" => Amendment { replacement: Some(edited(page, posted, base.sequence).await?.into()), ..base },
        "insert" => Amendment {
            replacement: Some(inserted(page, posted)?.into()),
            insert: true,
            on_day: day_of_insertion(page, posted)?,
            ..base
        },
        "waive" => Amendment { waive: true, ..base },
        "reroll" => with_reroll(base, posted)?,
        "revert" => {
            let Amendment { sequence, skip_new_decay, hold_new_tasks, new_faces, .. } = base;
            let reason = posted.text("reason").into();
            return Ok(Ruling::Reverts(pb::RevertAmendment {
                sequence,
                reason,
                skip_new_decay,
                hold_new_tasks,
                new_faces,
            }));
        }
        _ => return Err(refusal!(MissingField, "pick what to change")),
    })))
}

fn with_reroll(mut amendment: Amendment, posted: &FormData) -> Result<Amendment> {
    let reroll = posted.text("reroll").to_owned();
    require!(!reroll.is_empty(), MissingField, "pick the die to roll again");
    let is_corrected = amendment.table_dice.iter().any(|die| die.roll == reroll);
    require!(!is_corrected, InvalidField, "a die is either corrected or rolled again; put its face back");
    let face = posted.number("face", "the new face")?;
    amendment.table_dice.extend(face.map(|face| pb::TableDice { roll: reroll.clone(), faces: vec![face] }));
    Ok(Amendment { reroll, this_die: true, keep_better: posted.is_on("keepBetter"), ..amendment })
}

pub async fn submit(page: Page, posted: FormData) -> Reply<Response> {
    let dispute = posted.text("dispute").to_owned();
    let words = posted.text("reason").to_owned();
    let ruling = read(&page, &posted).await?;
    let keeps_note = matches!(ruling, Ruling::Amends(_));
    require!(
        keeps_note || posted.text("gmNote").is_empty(),
        InvalidField,
        "your own note is kept only with an amendment; take it out"
    );
    let is_nothing = matches!(ruling, Ruling::Stands) && dispute.is_empty();
    require!(!is_nothing, NothingChanges, "that would change nothing, so it is not recorded");
    require!(
        posted.text(PREVIEWED) == ruling.fingerprint(),
        InvalidField,
        "the preview was not of this change yet, so nothing is done; read it, and send this again"
    );
    let command: Kind = match ruling {
        Ruling::Reverts(revert) => revert.into(),
        Ruling::Stands => pb::ResolveDispute { dispute, ruling: words, amendment: None }.into(),
        Ruling::Amends(mut amendment) => {
            amendment.only_if_changed = true;
            if dispute.is_empty() {
                amendment.reason = words;
                pb::AmendHistory { amendment: Some(amendment) }.into()
            } else {
                pb::ResolveDispute { dispute, ruling: words, amendment: Some(amendment) }.into()
            }
        }
    };
    page.execute(&posted, vec![pb::Step::of(command, Vec::new())]).await?;
    Ok(go_to(&page.href("")))
}

pub async fn preview(page: Page, posted: FormData) -> Reply {
    let previewed = async {
        let mut request = pb::PreviewAmendmentRequest { campaign: page.id(), names_only: true, ..Default::default() };
        let ruling = read(&page, &posted).await?;
        let fingerprint = html! { input type="hidden" name=(PREVIEWED) value=(ruling.fingerprint()); };
        match ruling {
            Ruling::Stands => return Ok(html! { (fingerprint) p.muted { "Nothing changes." } }),
            Ruling::Amends(amendment) => request.amendment = Some(*amendment),
            Ruling::Reverts(revert) => request.command = Some(pb::Command::of(revert)),
        }
        Ok(html! { (fingerprint) (show(&page, &page.call(request).await?, &posted)) })
    };
    Ok(previewed.await.unwrap_or_else(|error: Error| html! { p.warning { (sentence(&error.message)) } }))
}

fn show(page: &Page, answer: &pb::PreviewAmendmentResponse, posted: &FormData) -> Markup {
    html! {
        // The amendment is refused if the campaign moves on after this preview.
        input type="hidden" name="expected" value=(answer.sequence);
        (feed::warnings(page, &answer.warnings, &answer.unused_dice))
        @if answer.provisional {
            @if let Some(chance) = answer.reroll_chance { p.chance { strong { (percent(chance)) } " that the check passes" } }
            p.muted { (preview::PROVISIONAL) }
        } @else if answer.changes_nothing {
            p.muted { "Nothing changes." }
        } @else {
            (terms::after(answer.check.as_ref()))
            (retold(&answer.retold))
            (consequences(page, answer, posted))
        }
    }
}

fn retold(rows: &[pb::Retelling]) -> Markup {
    let told = |sentences: &[String], others: &[String]| {
        html! {
            @if sentences.is_empty() { span.muted { "Nothing." } }
            @for sentence in sentences {
                @let shown = fit(sentence, RETOLD_BYTES / rows.len() / sentences.len());
                @if others.contains(sentence) { (shown) } @else { mark { (shown) } } " "
            }
        }
    };
    html! {
        @if !rows.is_empty() {
            table.retold {
                thead { tr { th scope="col" { "Before" } th scope="col" { "After" } } }
                tbody { @for row in rows { tr { td { (told(&row.before, &row.after)) } td { (told(&row.after, &row.before)) } } } }
            }
        }
    }
}

/// The first rows of a list of `all`, under its title. Nothing if it is empty.
fn listing(title: &str, all: i32, rows: impl Iterator<Item = Markup>) -> Markup {
    let rows: Vec<Markup> = rows.take(SHOWN).collect();
    html! {
        @if !rows.is_empty() {
            h3 { (title) }
            ul.changes { @for row in &rows { li { (row) } } @if let Some(more) = preview::more(all, rows.len()) { li { (more) } } }
        }
    }
}

fn consequences(page: &Page, answer: &pb::PreviewAmendmentResponse, posted: &FormData) -> Markup {
    let nobody = pb::State::default();
    let names = Names::of(answer.state.as_ref().unwrap_or(&nobody));
    let text = |text: String| html! { (fit(&text, ROW_BYTES)) };
    let new_roll = |roll: &pb::Roll| {
        let name = format!("{NEW}{}", preview::key_of(roll));
        html! {
            label.new-roll {
                span { (text(preview::new_roll(&names, roll))) }
                input name=(name) value=(posted.text(&name)) inputmode="numeric" placeholder="your own die" autocomplete="off";
            }
        }
    };
    let dropped = |row: &pb::CommandDropped| {
        phrases::dropped(&pb::CommandDropped { message: page.in_words(&row.message), ..row.clone() })
    };
    let nothing = answer.changes.is_empty().then(|| "Nothing.".to_owned());
    let held = answer.held_tasks.iter().map(|task| text(preview::held_task(&names, task)));
    html! {
        (listing("What would change today", answer.changes.len() as i32, answer.changes.iter().cloned().chain(nothing).map(text)))
        (listing("Later commands that would be dropped", answer.dropped_count, answer.dropped.iter().map(dropped).map(text)))
        (listing("New rolls, which will have these faces", answer.new_roll_count, answer.new_rolls.iter().map(new_roll)))
        (listing(preview::WAITING_ROLLS, answer.waiting_rolls.len() as i32, answer.waiting_rolls.iter().map(|roll| text(preview::new_roll(&names, roll)))))
        (listing(preview::HELD_TASKS, answer.held_tasks.len() as i32, held))
        (listing("Not from this amendment", answer.rules_changes.len() as i32, answer.rules_changes.iter().cloned().map(text)))
    }
}
