//! Rosters: a GM's spreadsheet of contacts, in and out. `docs/files.md` lists the shapes and the columns.
//!
//! `text`, `xlsx` and `ods` read a file into `tabs` of cells. `header` and `shape` find what each column holds, `rows`
//! reads the cells, `merging` makes one roster of all the rows, and `import` enters it.

mod export;
mod header;
mod import;
mod merging;
mod ods;
mod party;
mod rows;
mod shape;
mod tabs;
mod text;
mod unpacking;
mod values;
mod xlsx;

pub use export::export_page;
pub use merging::Roster;

use self::{header::Headings, party::Party, tabs::Book, unpacking::Measures};
use super::{
    Entered,
    importer::{Options, enter},
};
use crate::{access::Pass, error::Result, pb, require, rulesets::Game};

/// Reads a file for a game, without entering it. It blocks.
pub fn read(file: &[u8], game: &Game) -> Result<Roster> {
    require!(
        !file.starts_with(b"\xd0\xcf\x11\xe0"),
        InvalidFile,
        "this is an old or password-protected Excel file; save it as xlsx or CSV"
    );
    let party = Party::of(game);
    let headings = Headings { rule_set: game.profile(), party: &party };
    let mut book = Book::new(headings);
    if file.starts_with(b"PK\x03\x04") {
        let measures = Measures::of(file)?;
        book.warnings.extend(measures.has_comments.then(|| "The comments on cells were left out.".to_owned()));
        if measures.is_open_document { ods::read(file, &mut book) } else { xlsx::read(file, &measures, &mut book) }?;
    } else {
        book = text::read(file, headings)?;
    }
    Roster::of(book)
}

pub async fn import(pass: &Pass, request: pb::ImportRosterRequest) -> Result<Entered> {
    let game = pass.view().await?.as_gm()?.projection.game.clone();
    let options = Options { dry_run: request.dry_run, overwrites: request.overwrite };
    let roster = pass.slowly(move |_| read(&request.data, &game)).await?;
    enter(pass, options, move |importer| import::enter(importer, &roster)).await
}
