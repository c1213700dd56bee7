//! Character sheets, from the programs that people keep them in. Each reader gives [`ImportedSheet`]s.

mod foundry;
mod hero_lab;
mod import;
mod json;
mod pcgen;
mod pf1;
mod portfolio;
mod stat_block;
mod swse;
mod working;

use super::{Entered, xml};
use crate::{access::Pass, error::Result, game::imported::ImportedSheet, pb, require};

pub async fn import(pass: &Pass, request: pb::ImportSheetRequest) -> Result<Entered> {
    let file = request.data.clone();
    import::enter_sheets(pass, &request, pass.slowly(move |_| read(&file)).await?).await
}

/// Reads a file, without entering it. It blocks.
pub fn read(file: &[u8]) -> Result<Vec<ImportedSheet>> {
    if file.starts_with(b"PK") {
        return portfolio::read(file, from_xml);
    }
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(file);
    // Text from a chat may still be in its code fence.
    let text = text.trim().trim_matches('`').trim_start_matches("json").trim_start();
    // XML names its own encoding.
    if text.starts_with('<') {
        return from_xml(file);
    }
    require!(!is_garbled, InvalidFile, "the file is not UTF-8 text; save it as that, or paste it");
    if text.starts_with(['{', '[']) { foundry::read(text) } else { Ok(vec![stat_block::read(text)?]) }
}

fn from_xml(file: &[u8]) -> Result<Vec<ImportedSheet>> {
    let mut hero_lab = hero_lab::Reader::default();
    let mut pcgen = pcgen::Reader::default();
    xml::walk(file, |path, node| match path.strip_prefix("/document/public") {
        Some(inner) => hero_lab.visit(inner, node),
        None => pcgen.visit(path, node),
    })?;
    let sheets = [hero_lab.sheets, pcgen.sheets].concat();
    require!(
        !sheets.is_empty(),
        InvalidFile,
        "this is not the XML export of Hero Lab (document/public/character) or PCGen (character/basics)"
    );
    Ok(sheets)
}
