//! What a redaction would hide, shown on its form before the button.

use maud::{Markup, html};

use super::{clip::fit, page::Page, reply::sentence};
use crate::{pb, wording::preview};

const ROW_BYTES: usize = 1_000;

fn listing(title: &str, rows: &[pb::TypedWords]) -> Markup {
    html! {
        @if !rows.is_empty() {
            p { strong { (title) } }
            ul.changes { @for row in rows { li { (fit(&preview::typed_words(row), ROW_BYTES)) } } }
        }
    }
}

pub async fn preview(page: &Page, redaction: pb::RedactEvent) -> Markup {
    let title = if redaction.lift { preview::LIFTED } else { preview::REDACTED };
    let command = Some(pb::Command::of(redaction));
    let request = pb::PreviewAmendmentRequest { campaign: page.id(), command, names_only: true, ..Default::default() };
    match page.call(request).await {
        Ok(answer) => html! { (listing(title, &answer.redacted)) (listing(preview::SAME_WORDS, &answer.same_words)) },
        Err(error) => html! { p.warning { (sentence(&error.message)) } },
    }
}
