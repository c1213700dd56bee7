//! Entering a file as ordinary logged commands: all of them, or none.

use crate::{
    access::Pass,
    error::Result,
    game::roster::Changes,
    ledger::{Author, CampaignWriter, Decided, Submission},
    pb::command::Kind,
    rulesets::Game,
};

/// The answer tells this many changes, and counts the rest.
const MOST_TOLD: usize = 1_000;

#[derive(Debug, Default)]
pub struct Entered {
    pub changes: Vec<String>,
    pub warnings: Vec<String>,
    pub sequence: u64,
}

pub struct Importer<'a> {
    writer: &'a mut CampaignWriter,
    author: &'a Author,
    entered: Entered,
    untold: usize,
}

impl Importer<'_> {
    pub fn game(&self) -> &Game {
        &self.writer.projection.game
    }

    /// Sends a command, and gives the id of the character, or else the NPC, that it was about.
    pub fn send(&mut self, command: impl Into<Kind>) -> Result<String> {
        let Decided::New(answer) = self.writer.decide(&Submission::of(command.into(), self.author.clone()))? else {
            return Ok(String::new());
        };
        if self.entered.changes.len() < MOST_TOLD {
            self.entered.changes.push(self.game().for_gm().sentences(&answer.events).join(" "));
        } else {
            self.untold += 1;
        }
        answer.warnings.into_iter().for_each(|warning| self.warn(warning));
        let subjects = answer.events.first().map(|event| event.subjects()).unwrap_or_default();
        Ok(if subjects.character.is_empty() { subjects.npc } else { subjects.character }.to_owned())
    }

    pub fn apply(&mut self, changes: Changes) -> Result {
        changes.warnings.into_iter().for_each(|warning| self.warn(warning));
        changes.commands.into_iter().try_for_each(|command| self.send(command).map(drop))
    }

    pub fn warn(&mut self, warning: String) {
        if self.entered.warnings.len() < MOST_TOLD && !self.entered.warnings.contains(&warning) {
            self.entered.warnings.push(warning);
        }
    }
}

pub async fn enter(
    pass: &Pass,
    dry_run: bool,
    work: impl Fn(&mut Importer) -> Result + Send + Sync + 'static,
) -> Result<Entered> {
    let author = pass.caller.author();
    let transaction = move |writer: &mut CampaignWriter| {
        let mut importer = Importer { writer, author: &author, entered: Entered::default(), untold: 0 };
        work(&mut importer)?;
        let Importer { mut entered, untold, .. } = importer;
        entered.changes.extend((untold > 0).then(|| format!("… and {untold} more.")));
        if dry_run {
            writer.roll_back();
        }
        Ok(Entered { sequence: writer.projection.head(), ..entered })
    };
    pass.as_gm()?.transact(transaction).await
}
