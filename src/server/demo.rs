//! Two sample campaigns, played through the real rules from the scripts in `demo/`.

use std::{collections::HashMap, sync::Arc};

use anyhow::Context;
use serde::Deserialize;

use crate::{access::Caller, pb, service::App};

/// The words that start a campaign like the first sample.
pub const NEW_CAMPAIGN_EXAMPLE: &str = "new \"Harbour Lights\" --rules trust";

pub const WHAT_TO_TRY: &str = "Or try the samples from another terminal:
  campaign-ledger use harbour
  campaign-ledger status
  campaign-ledger log --session 2
  campaign-ledger why ama mira
  campaign-ledger ask ama mira \"forge a pass\" --risk 2 --cr 4 --skill forgery
  campaign-ledger why last
  campaign-ledger find forgery
  campaign-ledger forecast 60d
  campaign-ledger advance 2w
  campaign-ledger disputes
  campaign-ledger status --campaign ring
";

const SCRIPTS: [&str; 2] = [include_str!("demo/harbour-lights.jsonl"), include_str!("demo/ring-station.jsonl")];

/// A line of a script, after the first, which creates the campaign. `"@name"` stands for the event marked so.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    r#do: pb::Command,
    #[serde(default)]
    dice: HashMap<String, Vec<i32>>,
    /// Names the command's first roll, or else its first event.
    mark: Option<String>,
}

/// A sample that is there already is left as it is.
pub async fn play(app: &Arc<App>, admin: &Caller) -> anyhow::Result<()> {
    for script in SCRIPTS {
        let mut lines = script.lines().filter(|line| !line.is_empty());
        let creation: pb::CreateCampaignRequest = serde_json::from_str(lines.next().unwrap_or_default())?;
        let campaign = creation.campaign.clone();
        if app.gate.ledger.store.find(&campaign).await?.is_some() {
            continue;
        }
        app.call(admin, creation).await?;
        let mut marks: Vec<(String, u64)> = Vec::new();
        for line in lines {
            let line = marks.iter().fold(line.to_owned(), |line, (mark, sequence)| {
                line.replace(&format!("\"@{mark}\""), &sequence.to_string())
            });
            let step: Step = serde_json::from_str(&line).context(line.clone())?;
            let table_dice = step.dice.into_iter().map(|(roll, faces)| pb::TableDice { roll, faces }).collect();
            let request = pb::ExecuteRequest {
                campaign: campaign.clone(),
                command: Some(step.r#do),
                table_dice,
                ..Default::default()
            };
            let events = app.call(admin, request).await.context(line)?.events;
            let marked = events.iter().find(|event| !event.rolls.is_empty()).or(events.first());
            marks.extend(step.mark.zip(marked.map(|event| event.sequence)));
        }
    }
    Ok(())
}
