//! Ask: proposing and negotiating a task in one form, with the odds as it is filled in.

use maud::{Markup, html};
use serde_json::json;

use crate::{
    console::{
        dice, fields, form_data::FormData, forms::Form, odds, page::Page, parts, reply::Reply, screens::pair_select,
    },
    error::Result,
    pb::{self, event::Body},
    require, rulesets,
    wording::Agenda,
};

pub fn form(page: &Page, agenda: &Agenda) -> Result<Option<Markup>> {
    let Some(pair) = pair_select(page, agenda, rulesets::spec("proposeTask")?, "Trust") else { return Ok(None) };
    let propose = fields::command_message("proposeTask")?;
    let negotiate = fields::command_message("negotiate")?;
    let dice = dice::fields(page, rulesets::spec("negotiate")?, "");
    let form = Form { page, id: "ask", prefix: "", values: &json!({"risk": 1}), without: &[] };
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
                details { summary { "Physical dice" } div.fields { @if let Some(dice) = dice { (dice) } } }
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
    Ok((fields::parse(read("proposeTask")?.into())?, fields::parse(read("negotiate")?.into())?))
}

pub async fn submit(page: Page, posted: FormData) -> Reply {
    let (proposal, mut negotiate) = asked(&page, &posted)?;
    let dice = dice::posted(&posted)?;
    let proposes_only = posted.is_on("only");
    // The negotiation is checked with the proposal, so that a slip in it leaves no task behind.
    if !proposes_only {
        odds::ask(&page, negotiate.clone().into(), Some(proposal.clone())).await?;
        if let Some(game) = rulesets::Game::blank(page.rule_set.id) {
            game.check_dice(&negotiate.clone().into(), &dice)?;
        }
    }
    let mut answers = vec![page.execute(&posted, "-propose", proposal.into(), Vec::new()).await?];
    let task = answers[0].events.first().map(|event| event.subjects().task.to_owned()).unwrap_or_default();
    if !proposes_only {
        negotiate.task.clone_from(&task);
        answers.push(page.execute(&posted, "-negotiate", negotiate.into(), dice).await?);
    }
    if posted.is_on("now")
        && answers.iter().flat_map(|answer| &answer.events).any(|event| matches!(event.body, Some(Body::TaskAgreed(_))))
    {
        answers.push(page.execute(&posted, "-resolve", pb::ResolveTask { task }.into(), Vec::new()).await?);
    }
    Ok(parts::told(&answers))
}

pub async fn odds(page: Page, posted: FormData) -> Reply {
    let odds = async {
        let (proposal, negotiate) = asked(&page, &posted)?;
        require!(
            !proposal.skill.is_empty() || proposal.skill_bonus.is_some(),
            MissingField,
            "name the skill that the contact will use"
        );
        odds::ask(&page, negotiate.into(), Some(pb::ProposeTask { description: "odds".into(), ..proposal })).await
    };
    Ok(html! { (odds::show(odds.await, "negotiate")?) (odds::skills_note(&page, posted.text("npc"))) })
}
