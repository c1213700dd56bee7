//! The admin's verbs for whole campaigns: copying one, and deleting one.

use std::io::{self, IsTerminal};

use anyhow::ensure;
use clap::Subcommand;

use super::{connection::Connection, context, help::example, out};
use crate::{pb, wording::backups};

#[derive(Subcommand)]
pub enum Verb {
    /// Copy the campaign with its history, to rehearse on. Nobody's link opens the copy
    #[command(after_help = example("copy-campaign \"Harbour rehearsal\""))]
    CopyCampaign {
        /// [default: the campaign's, with "(copy)"]
        name: Option<String>,
        /// [default: made from the name]
        #[arg(long)]
        id: Option<String>,
    },
    /// Delete a campaign and its tokens. Its last backup is set aside, and `import` takes that
    #[command(after_help = example("delete-campaign harbour-rehearsal --confirm harbour-rehearsal"))]
    DeleteCampaign {
        /// Its whole id
        id: String,
        /// The id again [default: you are asked for it]
        #[arg(long, value_name = "ID")]
        confirm: Option<String>,
    },
}

fn ask_for_id(id: &str) -> anyhow::Result<String> {
    ensure!(io::stdin().is_terminal(), "this deletes the campaign; to go on, add --confirm {id}");
    out::note(&format!("This deletes {id}. {} Type its id to go on:", backups::WHEN_DELETED));
    let mut typed = String::new();
    io::stdin().read_line(&mut typed)?;
    Ok(typed.trim().to_owned())
}

pub async fn run(verb: Verb, connection: &Connection) -> anyhow::Result<()> {
    let client = connection.client()?;
    match verb {
        Verb::CopyCampaign { name, id } => {
            let campaign = context::current_campaign(&client, connection).await?;
            let request =
                pb::CopyCampaignRequest { campaign, name: name.unwrap_or_default(), copy: id.unwrap_or_default() };
            let answer = client.call(request).await?;
            if connection.json {
                return out::json(&answer);
            }
            let pb::Campaign { id, name, .. } = answer.campaign.unwrap_or_default();
            out::line(&format!("{name} ({id}) is a copy. Play on it after `campaign-ledger use {id}`."))
        }
        Verb::DeleteCampaign { id, confirm } => {
            let confirm = confirm.map_or_else(|| ask_for_id(&id), Ok)?;
            let answer = client.call(pb::DeleteCampaignRequest { campaign: id.clone(), confirm }).await?;
            if connection.json { out::json(&answer) } else { out::line(&backups::deleted(&id, &answer)) }
        }
    }
}
