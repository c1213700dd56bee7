//! Ask: a form for each thing that a contact can be asked for.

use maud::{Markup, html};
use serde_json::json;

use crate::{
    console::{dice, fields, forms::Form, page::Page, parts, screens::pair_select},
    error::Result,
    pb::ConnectionStatus,
    rulesets::{
        self,
        points::{FIELD_LEVEL, INFORMATION_LEVEL, SERVICE_LEVEL},
    },
};

pub fn forms(page: &Page) -> Result<Option<Markup>> {
    if !page.state.connections.iter().any(|row| row.status() == ConnectionStatus::Active) {
        return Ok(None);
    }
    let card = |command, title, level| card(page, command, title, level);
    Ok(Some(html! {
        @if !page.state.session_open { p.banner { span { "Contacts are used during a play session." } } }
        div.columns {
            (card("requestInformation", "Information", INFORMATION_LEVEL)?)
            div.stack { (card("requestService", "A service", SERVICE_LEVEL)?) (card("declareActivation", "Field assistance", FIELD_LEVEL)?) }
        }
    }))
}

fn card(page: &Page, command: &str, title: &str, level: i32) -> Result<Markup> {
    let spec = rulesets::spec(command)?;
    let Some(pair) = pair_select(page, spec) else {
        return Ok(
            html! { section.card { h2 { (title) } p.muted { "No contact of level " (level) " or more can be asked now." } } },
        );
    };
    let form =
        Form { page, id: command, prefix: "", values: &json!({}), without: &["character", "npc"], is_amending: false };
    Ok(html! {
        form.card method="post" action=(page.href("/do")) data-preview=(page.href("/odds")) {
            h2 { (title) }
            input type="hidden" name="command" value=(command);
            div.fields { (pair) }
            (form.fields(&fields::command_message(command)?, dice::fields(page, spec, "")))
            div.preview aria-live="polite" {}
            (parts::submit(spec.title))
        }
    })
}
