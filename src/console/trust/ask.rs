//! Ask: proposing and negotiating a task in one form, with the odds as it is filled in.

use maud::{Markup, html};
use serde_json::json;

use crate::{
    console::{
        dice, feed, fields, form_data::FormData, forms::Form, odds, page::Page, parts, reply::Reply,
        screens::pair_select,
    },
    error::Result,
    pb, require,
    rulesets::{
        self,
        trust::{asking, name_if_open, proposing, with_errand_bonus},
    },
};

pub fn form(page: &Page) -> Result<Option<Markup>> {
    let Some(pair) = pair_select(page, rulesets::spec("proposeTask")?) else { return Ok(None) };
    let propose = fields::command_message("proposeTask")?;
    let negotiate = fields::command_message("negotiate")?;
    let dice = dice::fields(page, rulesets::spec("negotiate")?, "");
    let form = Form { page, id: "ask", prefix: "", values: &json!({"risk": 1}), without: &[], is_amending: false };
    Ok(Some(html! {
        form.columns.lead method="post" action=(page.href("/ask")) data-preview=(page.href("/ask/odds")) {
            section.card {
                h2 { "The task" }
                div.fields { (pair) (form.only(&propose, &["description", "risk", "skill", "cr", "extraTime", "price"])) }
                details {
                    summary { "More terms" }
                    div.fields { (form.only(&propose, &["weeks", "stages", "gmModifier", "skillBonus", "loanValue", "favor"])) }
                }
                h2 { "The negotiation" }
                div.fields { (form.only(&negotiate, &["enticement", "speaker", "aid"])) }
                details { summary { "Modifiers" } div.fields { (form.only(&negotiate, &["modifier", "modifierReason", "takeTen"])) } }
                details { summary { "Physical dice" } div.fields { @if let Some(dice) = dice { (dice) } (dice::field("task", "Task's d20, if settled now")) } }
            }
            section.card.sticky {
                h2 { "The odds" }
                div.preview aria-live="polite" {}
                (parts::tick("now", "If they agree, settle it within the scene", false))
                div.outcome role="alert" {}
                div.actions { button.primary { "Ask" } button name="only" value="true" title="The player can then negotiate it" { "Only propose" } }
            }
        }
    }))
}

fn asked(page: &Page, posted: &FormData) -> Result<(pb::ProposeTask, pb::Negotiate)> {
    let read = |command| fields::read(&fields::command_message(command)?, "", posted, page);
    Ok((with_errand_bonus(fields::parse(read("proposeTask")?.into())?), fields::parse(read("negotiate")?.into())?))
}

pub async fn submit(page: Page, posted: FormData) -> Reply {
    let (proposal, negotiate) = asked(&page, &posted)?;
    let mut steps = vec![proposing(&page.state, proposal)];
    if posted.is_on("only") {
        require!(posted.dice()?.is_empty(), InvalidDice, "a proposal rolls nothing; take the dice out, or tap Ask");
    } else {
        let has_task_die = !posted.text("die.task").is_empty();
        require!(
            !has_task_die || posted.is_on("now"),
            InvalidDice,
            "the task's d20 is rolled now only if it is settled within the scene"
        );
        steps.extend(asking(negotiate, dice::posted(&page, &posted)?, posted.is_on("now")));
    }
    Ok(feed::told(&page, &page.execute(&posted, steps).await?))
}

pub async fn odds(page: Page, posted: FormData) -> Reply {
    let mut is_open = false;
    let odds = async {
        let (mut proposal, negotiate) = asked(&page, &posted)?;
        is_open = name_if_open(&page.state, &mut proposal);
        if proposal.description.is_empty() {
            proposal.description = "the task".into();
        }
        require!(
            !proposal.skill.is_empty() || proposal.skill_bonus.is_some(),
            MissingField,
            "name the skill that the contact will use"
        );
        odds::ask(&page, negotiate.into(), Some(proposal)).await
    };
    let odds = odds::show(odds.await, "negotiate")?;
    Ok(
        html! { @if is_open { p.warning { "They have been asked this before. It stays one task, and takes the terms on this form." } } (odds) (odds::skills_note(&page, posted.text("npc"))) },
    )
}
