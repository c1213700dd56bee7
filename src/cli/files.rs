//! Files in and out of one campaign: its archive, rosters, character sheets and chronicles.

use std::{
    io::{IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, ensure};
use clap::{Args, Subcommand};
use tempfile::NamedTempFile;

use super::{context::Context, help::example, input::read, out};
use crate::{
    client::Client,
    pb::{self, SheetRole},
    wording::{imports::Imported, point},
};

#[derive(Subcommand)]
pub enum Verb {
    /// Write the whole history as one file
    #[command(after_help = example("export --output harbour.ledger"))]
    Export {
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Seal the GM's events, so that the file can go to the players
        #[arg(long)]
        for_table: bool,
    },
    /// Contacts from and to a spreadsheet
    #[command(subcommand, after_help = example("roster import contacts.xlsx"))]
    Roster(Roster),
    /// Characters and NPCs from Hero Lab, PCGen, Foundry or a stat block
    #[command(subcommand, after_help = example("sheet import ama.xml"))]
    Sheet(Sheet),
    /// Tell a play session and the time since the one before, or any range, as Markdown
    #[command(after_help = example("chronicle --session 4 --output session-4.md\nchronicle --from \"day 30\" --to \"session 6\""))]
    Chronicle {
        /// [default: the latest]
        #[arg(long, conflicts_with_all = ["from", "to"])]
        session: Option<i32>,
        /// An event number, "day 12", "session 4" or a date [default: the start]
        #[arg(long, value_name = "POINT")]
        from: Option<String>,
        /// It is told too [default: now]
        #[arg(long, value_name = "POINT")]
        to: Option<String>,
        /// Tell the GM's events too
        #[arg(long)]
        secrets: bool,
        #[arg(short, long, default_value = "-", value_name = "FILE")]
        output: PathBuf,
    },
}

#[derive(Args)]
pub struct ImportArgs {
    /// Or - for standard input
    file: PathBuf,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take the file's word even over what has happened in play
    #[arg(long)]
    overwrite: bool,
}

#[derive(Subcommand)]
pub enum Roster {
    /// Enter a CSV, TSV, xlsx or ODS roster, all or nothing
    #[command(after_help = example("roster import contacts.csv --dry-run"))]
    Import(ImportArgs),
    /// Write the current contacts as CSV
    #[command(after_help = example("roster export --output contacts.csv"))]
    Export {
        #[arg(short, long, default_value = "-", value_name = "FILE")]
        output: PathBuf,
    },
}

#[derive(Subcommand)]
pub enum Sheet {
    /// Add or update everyone in an XML, .por or JSON export, or an NPC from a Pathfinder stat block
    #[command(after_help = example("sheet import ama.xml\nsheet import party.por --as-characters"))]
    Import {
        #[command(flatten)]
        import: ImportArgs,
        /// The character to update, where the sheet spells their name differently
        #[arg(long)]
        character: Option<String>,
        /// Take everyone as a player character, however the file marks them
        #[arg(long)]
        as_characters: bool,
        /// Take everyone as an NPC, hidden from the table
        #[arg(long, conflicts_with_all = ["as_characters", "character"])]
        as_npcs: bool,
    },
}

/// Standard output for `-`, or else a file that takes its name only once it is whole.
pub struct Output(Option<(NamedTempFile, PathBuf)>);

impl Output {
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return Ok(Self(None));
        }
        ensure!(
            !path.exists() || path.is_file(),
            "{} is not a plain file; name one, or - for standard output",
            path.display()
        );
        let file = NamedTempFile::new_in(crate::files::folder_of(path))
            .with_context(|| format!("{} can't be written", path.display()))?;
        Ok(Self(Some((file, path.to_owned()))))
    }

    pub fn write(&mut self, data: &[u8]) -> anyhow::Result<()> {
        match &mut self.0 {
            Some((file, path)) => file.write_all(data).with_context(|| format!("{} can't be written", path.display())),
            None if std::io::stdout().is_terminal() => out::lines(String::from_utf8_lossy(data).lines()),
            None => out::bytes(data),
        }
    }

    pub fn finish(self) -> anyhow::Result<()> {
        let Some((file, path)) = self.0 else { return Ok(()) };
        let saved = file.as_file().sync_all().and_then(|()| Ok(file.persist(&path)?));
        saved.with_context(|| format!("{} can't be written", path.display()))?;
        out::note(&format!("Wrote {}.", path.display()));
        Ok(())
    }

    pub fn save(path: &Path, data: &[u8]) -> anyhow::Result<()> {
        let mut output = Self::create(path)?;
        output.write(data)?;
        output.finish()
    }
}

pub async fn download(
    client: &Client,
    campaign: &str,
    for_table: bool,
    mut keep: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut pieces =
        client.stream(pb::ExportArchiveRequest { campaign: campaign.into(), for_table, ..Default::default() }).await?;
    let progress = out::progress("Exporting", Some(1));
    while let Some(piece) = client.next(&mut pieces).await? {
        keep(&piece.data)?;
        progress.set_length(piece.head);
        progress.set_position(piece.sequence);
    }
    Ok(())
}

fn show_entered(answer: Imported, dry_run: bool) -> anyhow::Result<()> {
    out::lines(answer.changes.iter().chain(answer.workings))?;
    answer.warnings.iter().for_each(|warning| out::warn(warning));
    out::line(&answer.outcome(dry_run, "--overwrite"))
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    let campaign = cx.id();
    match verb {
        Verb::Export { output, for_table } => {
            let mut file = Output::create(&output)?;
            download(&cx.client, &campaign, for_table, |data| file.write(data)).await?;
            file.finish()
        }
        Verb::Roster(Roster::Import(ImportArgs { file, dry_run, overwrite })) => {
            let progress = out::progress("Importing", None);
            let answer = cx
                .client
                .call(pb::ImportRosterRequest { campaign, data: read(&file)?.into(), dry_run, overwrite })
                .await?;
            drop(progress);
            cx.show(&answer, |answer| show_entered(answer.into(), dry_run))
        }
        Verb::Roster(Roster::Export { output }) => {
            let mut file = Output::create(&output)?;
            let mut request = pb::ExportRosterRequest { campaign, page_token: String::new(), ..Default::default() };
            loop {
                let page = cx.client.call(request.clone()).await?;
                file.write(&page.data)?;
                if page.next_page_token.is_empty() {
                    return file.finish();
                }
                request.page_token = page.next_page_token;
            }
        }
        Verb::Sheet(Sheet::Import {
            import: ImportArgs { file, dry_run, overwrite },
            character,
            as_characters,
            as_npcs,
        }) => {
            let role = match (as_characters, as_npcs) {
                (true, _) => SheetRole::Character,
                (_, true) => SheetRole::Npc,
                _ => SheetRole::Unspecified,
            };
            let character = character.map(|typed| cx.character(&typed)).transpose()?.unwrap_or_default();
            let answer = cx
                .client
                .call(pb::ImportSheetRequest {
                    campaign,
                    data: read(&file)?.into(),
                    dry_run,
                    character,
                    overwrite,
                    role: role.into(),
                })
                .await?;
            cx.show(&answer, |answer| show_entered(answer.into(), dry_run))
        }
        Verb::Chronicle { session, from, to, secrets, output } => {
            let end = |typed: Option<String>| typed.map_or(Ok(Default::default()), |typed| cx.point(&typed));
            let range = point::range(&end(from)?, &end(to)?);
            let request =
                pb::GetChronicleRequest { campaign, session: session.unwrap_or(0), with_secrets: secrets, ..range };
            let answer = cx.client.call(request).await?;
            cx.show(&answer, |answer| Output::save(&output, answer.markdown.as_bytes()))
        }
    }
}
