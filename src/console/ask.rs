//! Ask: putting something to a contact, in the forms of the campaign's rule set.

use maud::html;

use super::{layout, page::Page, reply::Reply, rulesets};
use crate::require;

pub async fn page(page: Page) -> Reply {
    require!(page.is_running(), NotAllowed, "this page is the GM's, in the present");
    let forms = rulesets::screens(page.state.rule_set())?.ask(&page)?;
    let body = forms.unwrap_or_else(|| {
        html! { section.card { p { "Nobody has a contact who can be asked now. " a href=(page.href("/contacts")) { "Go to Contacts" } " to see why, or to make one." } } }
    });
    let content = html! { div.heading { h1 { "Ask a contact" } } div #ask data-region { (body) } };
    Ok(layout::campaign(&page, "/ask", "Ask", content))
}
