//! Ending with an error, and a hint at the verb that would get past it.

use std::{io, process::ExitCode};

use super::{
    out::{self, ALARM, BOLD},
    rulesets::PARTS,
};
use crate::{client::Refused, discord::Fatal, service::code_name};

/// A refusal's reason, and the verb for it.
const HINTS: &[(&str, &str)] = &[
    ("NO_SESSION", "start-session"),
    ("SESSION_OPEN", "end-session"),
    ("SKILL_MISSING", "update-npc NPC --skill NAME=BONUS"),
    ("NPC_UNAVAILABLE", "available NPC"),
    ("CHARACTER_INACTIVE", "return CHARACTER"),
];

fn hint(refused: &Refused) -> Option<String> {
    if let Some(days) = &refused.wait_days {
        return Some(format!("campaign-ledger advance {days}"));
    }
    let mut hints = HINTS.iter().chain(PARTS.iter().flat_map(|part| part.hints));
    hints.find(|(reason, _)| *reason == refused.reason).map(|(_, verb)| format!("campaign-ledger {verb}"))
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    // A reader such as `head` has all that it wants.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    let refused = error.downcast_ref::<Refused>();
    match refused.filter(|_| std::env::args_os().any(|argument| argument == "--json")) {
        Some(Refused { code, message, reason, .. }) => {
            let body = serde_json::json!({"code": code_name(*code), "message": out::clean(message), "reason": reason});
            out::note(&body.to_string());
        }
        None => {
            out::to_stderr(ALARM, "error:", &format!("{error:#}"));
            refused.and_then(hint).inspect(|hint| out::to_stderr(BOLD, "hint:", hint));
        }
    }
    if error.is::<Fatal>() { ExitCode::from(Fatal::EXIT_CODE) } else { ExitCode::FAILURE }
}
