//! What a long absence would bring.

use maud::{Markup, html};

use super::{
    clip::brief,
    layout,
    listing::listing,
    page::Page,
    parts,
    reply::{Reply, sentence},
};
use crate::{calendar, error::Result, pb, require};

const USUAL_SPAN: &str = "60d";

fn span(page: &Page) -> &str {
    Some(page.query.text("ahead")).filter(|typed| !typed.is_empty()).unwrap_or(USUAL_SPAN)
}

pub fn form(page: &Page) -> Markup {
    html! {
        form method="get" action={ "/c/" (page.campaign) "/forecast" } {
            (parts::kept_view(page))
            div.line { (parts::input("ahead", "How far ahead", span(page), "60d, 8w or a date")) button { "Forecast" } }
        }
    }
}

async fn forecast(page: &Page) -> Result<pb::GetForecastResponse> {
    let days = calendar::days_ahead(page.names().calendar(), span(page), page.state.day)?;
    let as_of_sequence = page.state.sequence;
    page.call(pb::GetForecastRequest { campaign: page.id(), days, as_of_sequence, ..Default::default() }).await
}

pub async fn page(page: Page) -> Reply {
    require!(page.caller.is_gm(), NotAllowed, "a forecast goes by the GM's numbers; ask them");
    let about = |character: &str, npc: &str, story: &str| {
        html! { a.contact href=(page.href(&format!("/contacts/{character}/{npc}"))) { (brief(story)) } }
    };
    let fading = |row: &&pb::Fading| {
        (
            about(&row.character, &row.npc, &row.story),
            html! { meter value=(format!("{:.3}", row.chance)) aria-label="The chance" {} },
        )
    };
    let upcoming = |row: &&pb::Upcoming| (about(&row.character, &row.npc, &row.story), html! {});
    let answer = forecast(&page).await;
    let content = html! {
        div.heading { h1 { "Forecast" } }
        section.card { (form(&page)) }
        @match &answer {
            Err(error) => p.refusal { (sentence(&error.message)) },
            Ok(answer) => {
                p #outlook data-region { (answer.story) }
                div.columns {
                    (listing(&page, "fading", "Who could fade").main().or_say("Nobody could.").of(&answer.fading, fading))
                    (listing(&page, "upcoming", "On the way").main().or_say("Nothing falls due.").of(&answer.upcoming, upcoming))
                }
            }
        }
    };
    Ok(layout::campaign(&page, "", "Forecast", content))
}
