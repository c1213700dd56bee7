//! `restore`, and saying what came back.

use anyhow::ensure;
use clap::Args;

use super::out;
use crate::{
    exchange::restore::{Loss, Plan, Report, Restored},
    files,
    server::options::StoreOptions,
    store::{Postgres, Store},
    wording::phrases::{count, timestamp},
};

#[derive(Args)]
pub struct Restore {
    #[command(flatten)]
    storage: StoreOptions,
    /// Replace the store that is there, or a campaign in the database. All that is sound in it is kept
    #[arg(long)]
    force: bool,
    /// Go back to the backups even where the store has later events that are sound, and lose those
    #[arg(long, requires = "force")]
    drop_later_events: bool,
}

impl Restore {
    pub async fn run(self, only: Option<String>) -> anyhow::Result<()> {
        let Self { storage, force, drop_later_events: drops_later_events } = self;
        let plan = Plan { data: storage.data_dir()?, backups: storage.backup_dir()?, only, force, drops_later_events };
        let _for_the_service = files::KeepOwner::of(&plan.data);
        let progress = out::progress("Reading the backups", None);
        let tell = |id: &str| progress.set_message(format!("Restoring {id}"));
        let report = match &storage.store {
            Some(url) => plan.fill(Store::Postgres(Postgres::open(url).await?), tell).await?,
            None => plan.rebuild(tell).await?,
        };
        drop(progress);
        show(&report)
    }
}

fn tell(Restored { campaign, date, recorded, loss, is_untouched, .. }: &Restored) -> String {
    let events = |lost: u64| count(lost as i64, "acknowledged event");
    let lost = match *loss {
        Loss::Exactly(0) => "Nothing is lost.".to_owned(),
        Loss::Exactly(lost) => format!("{} could not be recovered, and its log now says so.", events(lost)),
        Loss::AtLeast(0) => {
            "Nothing is left to tell how many later events are lost, if any. Its log now says so.".to_owned()
        }
        Loss::AtLeast(lost) => format!("At least {} could not be recovered, and its log now says so.", events(lost)),
    };
    let done = if *is_untouched { "left as it is, sound" } else { "restored" };
    format!(
        "{}: {done} up to event {}, {date}, recorded {}. {lost}",
        campaign.id,
        campaign.sequence,
        timestamp(*recorded)
    )
}

fn show(report: &Report) -> anyhow::Result<()> {
    report.warnings.iter().for_each(|warning| out::warn(warning));
    for restored in &report.restored {
        out::line(&tell(restored))?;
        if let Some(events) = restored.passed_over {
            let id = &restored.campaign.id;
            out::warn(&format!(
                "a backup of {id} with {events} events went another way, and was not used; `import --id` opens it beside {id}"
            ));
        }
    }
    out::lines(report.set_aside.iter().map(|aside| format!("The store that was there is in {}.", aside.display())))?;
    out::lines((!report.has_tokens).then_some("No tokens could be kept, so invite the players again."))?;
    let failures: Vec<String> = report.failures.iter().map(ToString::to_string).collect();
    ensure!(failures.is_empty(), "not everything was restored: {}", failures.join("; "));
    Ok(())
}
