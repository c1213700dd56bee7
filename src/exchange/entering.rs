//! Entering a file as ordinary logged commands: all of them, or none.

use std::collections::HashMap;

use crate::{
    access::{Cast, Pass},
    audit::story,
    error::Result,
    ledger::{Author, Decided, Desk, Order},
    pb::command::Kind,
    refusal,
    rules::{Game, key},
};

/// The answer tells this many changes, and counts the rest.
const MOST_TOLD: usize = 1_000;

#[derive(Debug, Default)]
pub struct Entered {
    pub changes: Vec<String>,
    pub warnings: Vec<String>,
    pub sequence: u64,
}

/// The ids of the characters or NPCs, by their names.
pub struct Register(HashMap<String, Vec<String>>);

/// The same for two names that look the same, however their accents, widths and apostrophes were typed.
pub fn name_key(name: &str) -> String {
    key(&unicode_normalization::UnicodeNormalization::nfkc(name).collect::<String>()).replace(['’', '‘', 'ʼ'], "'")
}

impl Register {
    fn new<'a>(rows: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut register = Self(HashMap::new());
        rows.for_each(|(id, name)| register.add(id, name));
        register
    }

    pub fn characters(game: &Game) -> Self {
        Self::new(game.table.characters.iter().map(|(id, row)| (&**id, &*row.name)))
    }

    pub fn npcs(game: &Game) -> Self {
        Self::new(game.screen.npcs.iter().map(|(id, row)| (&**id, &*row.name)))
    }

    pub fn add(&mut self, id: &str, name: &str) {
        self.0.entry(name_key(name)).or_default().push(id.to_owned());
    }

    /// By name in any letter case, or else by id.
    pub fn find(&self, name: &str, is_id: impl Fn(&str) -> bool) -> Result<Option<String>> {
        match self.0.get(&name_key(name)).map_or(&[][..], Vec::as_slice) {
            [only] => Ok(Some(only.clone())),
            _ if is_id(name) => Ok(Some(name.to_owned())),
            [] => Ok(None),
            several => Err(refusal!(
                InvalidFile,
                "more than one is named {name:?}; write the id instead: {}",
                several.join(" or ")
            )),
        }
    }

    /// What to write so that [`Self::find`] gives this id.
    pub fn label<'a>(&self, id: &'a str, name: &'a str) -> &'a str {
        if self.0.get(&name_key(name)).is_some_and(|ids| ids.len() > 1) { id } else { name }
    }
}

pub struct Clerk<'a> {
    desk: &'a mut Desk,
    author: &'a Author,
    pub entered: Entered,
    untold: usize,
}

impl Clerk<'_> {
    pub fn game(&self) -> &Game {
        &self.desk.book.game
    }

    /// Sends a command, and gives the id of the character, or else the NPC, that it was about.
    pub fn send(&mut self, command: impl Into<Kind>) -> Result<String> {
        let Decided::New(answer) = self.desk.decide(&Order::of(command.into(), self.author.clone()))? else {
            return Ok(String::new());
        };
        if self.entered.changes.len() < MOST_TOLD {
            self.entered.changes.push(story::sentences(Cast::for_gm(&self.desk.book.game), &answer.events).join(" "));
        } else {
            self.untold += 1;
        }
        answer.warnings.into_iter().for_each(|warning| self.warn(warning));
        let subjects = answer.events.first().map(|event| event.subjects()).unwrap_or_default();
        Ok(if subjects.character.is_empty() { subjects.npc } else { subjects.character }.to_owned())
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
    work: impl Fn(&mut Clerk) -> Result + Send + Sync + 'static,
) -> Result<Entered> {
    let author = pass.caller.author();
    let transaction = move |desk: &mut Desk| {
        let before = desk.book.clone();
        let mut clerk = Clerk { desk, author: &author, entered: Entered::default(), untold: 0 };
        work(&mut clerk)?;
        let Clerk { mut entered, untold, .. } = clerk;
        entered.changes.extend((untold > 0).then(|| format!("… and {untold} more.")));
        if dry_run {
            desk.roll_back(before);
        }
        Ok(Entered { sequence: desk.book.head(), ..entered })
    };
    pass.as_gm()?.transact(transaction).await
}
