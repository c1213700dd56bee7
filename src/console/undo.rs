//! Undo and redo, which every screen of the GM's offers, and the reroll that is one tap from its die.

use maud::{Markup, html};

use super::{feed, form_data::FormData, page::Page, parts::sends, reply::Reply, rolls};
use crate::{
    pb,
    wording::{paragraphs::paragraphs, phrases::count},
};

/// Each button stands beside the words for what it would do, since a phone shows no tooltip.
pub fn bar(page: &Page) -> Markup {
    let Some(last) = &page.last else { return html! {} };
    let expected = last.sequence.to_string();
    let offers = [("Undo", pb::Undo::JSON_NAME, &last.undo), ("Redo", pb::Redo::JSON_NAME, &last.redo)];
    html! {
        div #undo data-region hidden[last.undo.is_none() && last.redo.is_none()] {
            @for (label, command, action) in offers {
                @if let Some(action) = action { div { (sends(page, label, command, &[("expected", &expected)])) small { (action.story) } } }
            }
        }
    }
}

pub async fn reroll(page: Page, posted: FormData) -> Reply {
    let amendment = pb::Amendment {
        sequence: posted.sequence("sequence")?,
        reason: "Hero point".into(),
        reroll: posted.text("roll").into(),
        this_die: true,
        skip_new_decay: true,
        hold_new_tasks: true,
        ..Default::default()
    };
    let command = pb::AmendHistory { amendment: Some(Box::new(amendment)) };
    let answer = page.execute(&posted, vec![pb::Step::of(command, Vec::new())]).await?;
    let is_new_die = |roll: &&pb::Roll| roll.reroll && !roll.carried;
    let new_die = answer.events.iter().flat_map(|event| &event.rolls).find(is_new_die);
    let paragraphs = paragraphs(&answer.events);
    let result =
        paragraphs.iter().find(|events| events.iter().any(|event| event.rolls.iter().any(|roll| is_new_die(&roll))));
    let (Some(new_die), Some(result)) = (new_die, result) else { return Ok(feed::told(&page, &answer)) };
    let dropped =
        answer.events.iter().filter(|event| matches!(event.body, Some(pb::event::Body::CommandDropped(_)))).count();
    Ok(html! {
        p { strong { (page.names().roller(new_die)) " rolls again, and gets " (new_die.face) "." } }
        (rolls::paragraph(&page, &page.names(), result, &answer.events, 2_000))
        @if dropped > 0 { p.warning { "That drops " (count(dropped as i64, "later command")) ". Undo takes the reroll back." } }
    })
}
