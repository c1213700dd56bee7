//! Every die, as CSV.

use super::cells::{BOM, csv_rows};
use crate::{
    access::{Filter, View},
    audit::pages,
    error::Result,
    limits::LARGEST_PAGE,
    pb::Roll,
    wording::phrases::plain,
};

const COLUMNS: [&str; 19] = [
    "Sequence", "Day", "Date", "Session", "Rolled by", "Character", "NPC", "Task", "Purpose", "Roll", "Sides", "Face",
    "Source", "Reroll", "Carried over", "Superseded", "Earlier faces", "Previewed", "Terms changed",
];

/// One page of the file, and the token of the next. The first has the header.
pub fn page(view: &View, filter: &Filter, token: &str) -> Result<(Vec<u8>, String)> {
    let page = pages::rolls(view, filter, token, LARGEST_PAGE)?;
    let names = view.game().names();
    let yes = |flag: bool| if flag { "yes" } else { "no" }.to_owned();
    let row = |roll: &Roll| {
        let by = names.roller(roll);
        let place = [roll.sequence.to_string(), roll.day.to_string(), names.date(roll.day), roll.session.to_string()];
        let about = [by, names.character(&roll.character), names.npc(&roll.npc), &roll.task, &roll.purpose, &roll.name]
            .map(String::from);
        let die = [
            roll.sides.to_string(),
            roll.face.to_string(),
            plain(roll.source()),
            yes(roll.reroll),
            yes(roll.carried),
            yes(roll.superseded),
            Vec::from_iter(roll.earlier_faces.iter().map(i32::to_string)).join(" "),
            yes(roll.previewed),
            yes(roll.terms_changed),
        ];
        [&place[..], &about, &die].concat()
    };
    let header = token.is_empty().then(|| COLUMNS.map(String::from).to_vec());
    let csv = csv_rows(header.into_iter().chain(page.rolls.iter().map(row)))?;
    Ok(([if token.is_empty() { BOM.as_bytes() } else { &[] }, &csv].concat(), page.next_page_token))
}
