//! Hero Lab's portfolios: a zip file, whose index names an XML export for each character.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use crate::{
    error::{Error, Result},
    exchange::xml::{self, Node},
    game::imported::ImportedSheet,
    limits::{self, FILE_BYTES},
    refusal, require,
};

const UNPACKED_BYTES: usize = 4 * FILE_BYTES;

struct Portfolio<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    room: usize,
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    refusal!(InvalidFile, "this zip file can't be read as a Hero Lab portfolio ({error})")
}

impl Portfolio<'_> {
    fn part(&mut self, name: &str) -> Result<Vec<u8>> {
        let most = self.room.min(FILE_BYTES);
        let part = self.zip.by_name(name).map_err(|error| unreadable(format_args!("{name}: {error}")))?;
        let mut bytes = Vec::new();
        part.take(most as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        require!(
            bytes.len() <= most,
            TooLarge,
            "the portfolio unpacks to more than {} MiB, or {} MiB for one character; split it",
            UNPACKED_BYTES >> 20,
            FILE_BYTES >> 20
        );
        self.room -= bytes.len();
        Ok(bytes)
    }
}

/// Each character's name, and the path of their export if they have one. Minions are within their master's.
fn index(file: &[u8]) -> Result<Vec<(String, Option<String>)>> {
    let mut characters: Vec<(String, Option<String>)> = Vec::new();
    xml::walk(file, |path, node| {
        match (path.strip_prefix("/document/characters/character"), node, characters.last_mut()) {
            (Some(""), Node::Open(character), _) => characters.push((character.attribute("name")?, None)),
            (Some("/statblocks/statblock"), Node::Open(block), Some((_, export)))
                if block.attribute("format")? == "xml" =>
            {
                *export = Some(format!("{}/{}", block.attribute("folder")?, block.attribute("filename")?));
            }
            _ => {}
        }
        limits::list("the file's characters", characters.len())
    })?;
    Ok(characters)
}

pub fn read(file: &[u8], read_export: fn(&[u8]) -> Result<Vec<ImportedSheet>>) -> Result<Vec<ImportedSheet>> {
    let zip = ZipArchive::new(Cursor::new(file)).map_err(unreadable)?;
    let mut portfolio = Portfolio { zip, room: UNPACKED_BYTES };
    let mut sheets = Vec::new();
    for (name, export) in index(&portfolio.part("index.xml")?)? {
        let export = export.ok_or_else(|| {
            refusal!(
                InvalidFile,
                "the portfolio has no XML for {name:?}; save it again in a current Hero Lab, or export XML"
            )
        })?;
        sheets.extend(read_export(&portfolio.part(&export)?).map_err(|error| error.at(&export))?);
        limits::list("the file's characters", sheets.len())?;
    }
    require!(!sheets.is_empty(), InvalidFile, "the portfolio lists no character");
    Ok(sheets)
}
