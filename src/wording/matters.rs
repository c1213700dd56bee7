//! Requests, debts and links between NPCs, in words.

use super::{
    Names,
    phrases::{fields, grouped, plain, quoting},
};
use crate::pb::{self, RequestKind, RequestStatus};

/// `Ama asks to visit Mira: “with wine”.`
pub fn request(names: &Names, request: &pb::PlayerRequest) -> String {
    let whom = names.npc(&request.npc);
    let wish = match request.kind() {
        RequestKind::Task | RequestKind::Unspecified => format!("for a task from {whom}"),
        RequestKind::Question => format!("to put a question to {whom}"),
        RequestKind::Visit => format!("to visit {whom}"),
        RequestKind::Sheet => {
            // Whichever rule set's sheet it has.
            let json = serde_json::json!(request);
            let sheets =
                json.as_object().into_iter().flat_map(|request| request.values()).filter(|field| field.is_object());
            let changes: Vec<String> =
                request.level_up.then(|| "a new level".to_owned()).into_iter().chain(sheets.flat_map(fields)).collect();
            format!("to change their sheet ({})", changes.join("; "))
        }
    };
    format!("{} asks {wish}{}", names.character(&request.character), quoting(&request.text))
}

/// `Declined: “not this week”.`
pub fn answer(request: &pb::PlayerRequest) -> String {
    match request.status() {
        RequestStatus::Open => "It is waiting for the GM.".into(),
        status => format!("It was {}{}", plain(status), quoting(&request.reason)),
    }
}

/// Who owes, and to whom.
pub fn parties<'a>(names: &'a Names, debt: &'a pb::Debt) -> (&'a str, &'a str) {
    let (character, npc) = (names.character(&debt.character), names.npc(&debt.npc));
    if debt.owed_by_npc { (npc, character) } else { (character, npc) }
}

/// `300 gp`, or `a favor, “a night's lodging”`. `money` is the rule set's word for it.
pub fn owed(debt: &pb::Debt, money: &str) -> String {
    if debt.favor.is_empty() {
        format!("{} {money}", grouped(debt.amount))
    } else {
        format!("a favor, “{}”", debt.favor)
    }
}

pub fn debt(names: &Names, debt: &pb::Debt, money: &str) -> String {
    let (debtor, creditor) = parties(names, debt);
    format!("{debtor} owes {creditor} {}{}", owed(debt, money), quoting(&debt.reason))
}

/// `Hale (brother of Mira)`.
pub fn link(names: &Names, npc: &str, relation: &str, other: &str) -> String {
    format!("{} ({} {})", names.npc(npc), relation.trim(), names.npc(other))
}
