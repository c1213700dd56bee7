//! The cards of what is open under any rule set: players' requests, and debts.

use maud::{Markup, html};

use super::{
    clip::brief,
    listing::listing,
    page::Page,
    parts::{self, opens, sends},
    screens::{Scope, Screens},
};
use crate::{
    pb::{self, RequestStatus},
    wording::{Agenda, matters},
};

const LATEST_ANSWERS: usize = 3;

/// All that is open or due: these, round the rule set's own.
pub fn cards(page: &Page, screens: &dyn Screens, agenda: &Agenda, scope: Scope) -> Markup {
    let state = agenda.state;
    let waiting = state.waiting_requests().filter(|row| (scope.includes)(&row.character, &row.npc));
    let debts = state.debts.iter().filter(|row| (scope.includes)(&row.character, &row.npc));
    html! {
        (listing(page, "requests", "Requests for the GM").of(waiting, |row| request(page, agenda, row)))
        (screens.matters(page, agenda, scope))
        (listing(page, "debts", "Debts").of(debts, |row| debt(page, agenda, row)))
    }
}

fn request(page: &Page, agenda: &Agenda, row: &pb::PlayerRequest) -> (Markup, Markup) {
    let id = [("playerRequest", row.id.as_str())];
    let known = agenda.known_by(&row.character, &row.npc).map(|known| format!(" · {}", known.story));
    let what = html! {
        (brief(&matters::request(&agenda.names, row)))
        small { (agenda.names.date(row.day)) (brief(&known.unwrap_or_default())) }
    };
    let actions = html! {
        @if page.is_running() {
            (opens(page, "Approve", "approveRequest", &id)) (opens(page, "Decline", "declineRequest", &id))
        } @else if page.acts_for(&row.character) {
            (sends(page, "Withdraw", "withdrawRequest", &id))
        }
    };
    (what, actions)
}

fn debt(page: &Page, agenda: &Agenda, row: &pb::Debt) -> (Markup, Markup) {
    let id = ("debt", row.id.as_str());
    let what = html! {
        (brief(&matters::debt(&agenda.names, row, page.rule_set.money)))
        small { "since " (agenda.names.date(row.day)) }
    };
    let actions = html! {
        @if page.is_running() {
            @if row.amount > 0 {
                (opens(page, "Repay", "repayDebt", &[id, ("amount", &row.amount.to_string())]))
            } @else { (sends(page, "Repaid", "repayDebt", &[id])) }
        }
    };
    (what, actions)
}

/// What the GM last said to a player's own requests.
pub fn answers(page: &Page, agenda: &Agenda) -> Markup {
    let is_answered =
        |row: &&pb::PlayerRequest| matches!(row.status(), RequestStatus::Approved | RequestStatus::Declined);
    let own = agenda.state.requests.iter().rev().filter(is_answered).filter(|row| page.caller.plays(&row.character));
    let row = |row| {
        (html! { (brief(&matters::request(&agenda.names, row))) small { (brief(&matters::answer(row))) } }, html! {})
    };
    parts::rows("answers", "The GM's answers", "", own.take(LATEST_ANSWERS).map(row))
}
