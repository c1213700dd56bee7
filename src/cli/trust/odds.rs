//! Showing the chances of a negotiation, and of its task.

use crate::{
    cli::out,
    pb,
    wording::phrases::{count, gold, percent},
};

pub fn show_odds(odds: &pb::GetOddsResponse) -> anyhow::Result<()> {
    if !odds.by_extra_time.is_empty() {
        let agreement =
            if odds.refuses { "none: the contact would refuse outright".to_owned() } else { percent(odds.chance) };
        let enticement = if odds.enticement_price > 0 {
            format!(" It takes an enticement of {}.", gold(odds.enticement_price))
        } else {
            String::new()
        };
        out::line(&format!(
            "Chance of agreement at Negotiation Risk {}: {agreement}.{enticement}",
            odds.negotiation_risk
        ))?;
    }
    let rows = if odds.by_extra_time.is_empty() { odds.task.as_slice() } else { &odds.by_extra_time };
    let row = |row: &pb::TaskOdds| {
        let extra = format!("{}{}", row.extra_time, if Some(row) == odds.task.as_ref() { " (as asked)" } else { "" });
        vec![
            extra,
            count(row.days, "day"),
            row.dc.to_string(),
            percent(row.success),
            percent(row.failure),
            percent(row.critical_failure),
        ]
    };
    out::table(&["Extra time", "Takes", "DC", "Success", "Failure", "Critical failure"], rows.iter().map(row))
}
