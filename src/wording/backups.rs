//! How far behind the backups are, in words.

use super::phrases::count;
use crate::pb::{self, GetBackupStatusResponse as Status};

/// A round comes every 20 seconds, so past this one has been missed.
const LATE_SECONDS: i64 = 60;

pub fn is_worrying(status: &Status) -> bool {
    !status.problem.is_empty() || status.age_seconds.is_some_and(|age| age > LATE_SECONDS)
}

fn span(seconds: i64) -> String {
    let units = [(24 * 60 * 60, "day"), (60 * 60, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= 2 * length).unwrap_or((1, "second"));
    count(seconds / length, unit)
}

pub fn tell(status: &Status) -> String {
    match (status.age_seconds.map(span), status.problem.as_str()) {
        (Some(age), "") => format!("Backups were last complete {age} ago."),
        (None, "") => "Backups have not been complete yet.".into(),
        (Some(age), problem) => format!("Backups are failing, and were last complete {age} ago: {problem}."),
        (None, problem) => format!("Backups are failing, and have never been complete: {problem}."),
    }
}

pub const WHEN_DELETED: &str =
    "Its links and tokens end. Its last backup is moved to the folder \"deleted\" among the backups, and stays there.";

pub fn deleted(id: &str, answer: &pb::DeleteCampaignResponse) -> String {
    format!(
        "{id} is deleted. Its last backup stays on the server until you remove it, and can be imported: {}",
        answer.backup
    )
}
