//! The stakes and the chances of a form's command, shown as it is filled in.

use maud::{Markup, html};
use serde_json::json;

use super::{
    clip::fit,
    fields,
    form_data::FormData,
    page::Page,
    redaction,
    reply::{Reply, sentence},
};
use crate::{
    error::Result,
    exchange::typed::write_bonuses,
    pb::{self, command::Kind},
    refusal, require, rulesets,
    wording::phrases::{count, gold, percent},
};

pub async fn ask(page: &Page, command: Kind, proposal: Option<pb::ProposeTask>) -> Result<pb::GetOddsResponse> {
    page.call(pb::GetOddsRequest {
        campaign: page.id(),
        command: Some(pb::Command::of(command)),
        proposal,
        ..Default::default()
    })
    .await
}

/// `None` for a kind of command that has none.
pub fn stakes(page: &Page, command: &Kind) -> Option<Markup> {
    let mut lines = page.rule_set.wording.stakes(&page.agenda(), command)?;
    let npc = command.subjects().npc;
    lines.retain(|_| npc.is_empty() || page.state.npc_row(npc).is_some());
    Some(html! { @if !lines.is_empty() { ul.stakes { @for line in lines { li { (fit(&line, 4_000)) } } } } })
}

pub async fn of_form(page: Page, posted: FormData) -> Reply {
    let name = posted.text("command");
    let message = fields::command_message(name)?;
    let filled = fields::read(&message, "", &posted, &page);
    let command = match filled.and_then(|filled| fields::parse::<pb::Command>(json!({name: filled}))) {
        Ok(command) => command.kind.ok_or_else(|| refusal!(MissingField, "the form names no command"))?,
        Err(error) => return Ok(show(Err(error), name)?),
    };
    if let Kind::RedactEvent(command) = command {
        return Ok(redaction::preview(&page, command).await);
    }
    let stakes = stakes(&page, &command).unwrap_or_default();
    if !page.caller.is_gm() || rulesets::spec(name)?.odds.is_none() {
        return Ok(stakes);
    }
    let takes_skill = message.get_field_by_name("skill").is_some();
    let odds = async {
        let has_skill = !takes_skill || !posted.text("skill").is_empty();
        require!(has_skill, MissingField, "name the skill and the DC to see the odds");
        ask(&page, command, None).await
    };
    Ok(html! { (stakes) (show(odds.await, name)?) @if takes_skill { (skills_note(&page, posted.text("npc"))) } })
}

/// What the NPC could roll, as a reminder beside the field that asks for it.
pub fn skills_note(page: &Page, npc: &str) -> Markup {
    let npc = page.state.npcs.iter().find(|row| row.id == npc);
    html! {
        @if let Some((npc, skills)) = npc.and_then(|npc| Some((npc, page.hints.skills(npc)?))) {
            p.muted {
                (npc.name) ": " (if skills.is_empty() { "no skills on the sheet".into() } else { write_bonuses(skills) }) "."
                @if npc.enticement_price > 0 { " An enticement of " (gold(npc.enticement_price)) " lets them go one Risk further." }
            }
        }
    }
}

/// A form that is half filled has no odds yet, which is no error: it says what is still needed.
pub fn show(odds: Result<pb::GetOddsResponse>, command: &str) -> Result<Markup> {
    let odds = match odds {
        Ok(odds) if odds.rolls_nothing => return Ok(html! {}),
        Ok(odds) => odds,
        Err(error) => return Ok(html! { p.muted { (sentence(&error.message)) } }),
    };
    let chance_of = rulesets::spec(command)?.odds.unwrap_or_default();
    let rows = if odds.by_extra_time.is_empty() { odds.task.as_slice() } else { &odds.by_extra_time };
    Ok(html! {
        p.chance { strong { (percent(odds.chance)) } " " (chance_of) @if odds.negotiation_risk > 0 { small { "Negotiation Risk " (odds.negotiation_risk) } } }
        @if odds.refuses && odds.enticement_price > 0 { p.warning { "They would refuse. It takes an enticement of " (gold(odds.enticement_price)) "." } }
        @else if odds.refuses { p.warning { "They would refuse, whatever the enticement: the Risk is too high for them." } }
        @if !rows.is_empty() {
            table.odds {
                caption { "Once it is under way" }
                thead { tr { @for heading in ["Extra", "Takes", "DC", "Success", "Failure", "Critical"] { th scope="col" { (heading) } } } }
                tbody {
                    @for row in rows {
                        tr.chosen[Some(row) == odds.task.as_ref()] {
                            th scope="row" { "+" (row.extra_time) }
                            td { (count(row.days, "day")) } td { (row.dc) }
                            @for chance in [row.success, row.failure, row.critical_failure] { td { (percent(chance)) } }
                        }
                    }
                }
            }
        }
    })
}
