//! Entering the sheets of a file, each as a character or as an NPC.

use crate::{
    access::Pass,
    error::Result,
    exchange::{
        Entered,
        importer::{Importer, Options, enter},
        register::{Register, name_key},
    },
    game::imported::ImportedSheet,
    id::CharacterId,
    limits,
    pb::{self, SheetRole},
    require,
    wording::phrases::{clipped, gold, some_of},
};

pub async fn enter_sheets(
    pass: &Pass,
    request: &pb::ImportSheetRequest,
    sheets: Vec<ImportedSheet>,
) -> Result<Entered> {
    let role = if request.role == 0 { SheetRole::Unspecified } else { limits::choice("role", request.role)? };
    let target = (!request.character.is_empty()).then(|| CharacterId::parse(&request.character)).transpose()?;
    require!(
        target.is_none() || role != SheetRole::Npc,
        InvalidField,
        "a sheet can't update a character and be an NPC"
    );
    let options = Options { dry_run: request.dry_run, overwrites: request.overwrite };
    require!(
        sheets.iter().any(|sheet| sheet.level != 0),
        InvalidFile,
        "{} has no class level, as a beast has none; add such an NPC by hand",
        if let [only] = &sheets[..] { &only.name } else { "everyone in the file" }
    );
    let work = move |importer: &mut Importer| match &target {
        Some(id) => update_one(importer, &sheets, id),
        None => enter_all(importer, &sheets, role),
    };
    enter(pass, options, work).await
}

fn place(sheet: &ImportedSheet) -> String {
    format!("the sheet of {:?}", clipped(&sheet.name, 60))
}

/// Of several sheets it takes the one with the character's name, or else the only player character.
fn update_one(importer: &mut Importer, sheets: &[ImportedSheet], id: &str) -> Result {
    let name = name_key(importer.game().for_gm().known_character(id)?);
    let mut fitting: Vec<&ImportedSheet> = sheets.iter().filter(|sheet| name_key(&sheet.name) == name).collect();
    if fitting.is_empty() {
        fitting = sheets.iter().filter(|sheet| sheets.len() == 1 || !sheet.is_npc).collect();
    }
    require!(
        fitting.len() == 1,
        InvalidField,
        "the file has {} characters, and no one of them is clearly that one",
        sheets.len()
    );
    let others: Vec<String> =
        sheets.iter().filter(|sheet| !std::ptr::eq(*sheet, fitting[0])).map(|sheet| sheet.name.clone()).collect();
    if !others.is_empty() {
        importer.warn(format!("Only one sheet was asked for, which leaves out {}.", some_of(&others)));
    }
    enter_character(importer, fitting[0], Some(id)).map_err(|error| error.at(place(fitting[0])))
}

struct Cast {
    characters: Register,
    npcs: Register,
    /// The NPCs that were added only because the file marks them so.
    marked: Vec<String>,
}

fn enter_all(importer: &mut Importer, sheets: &[ImportedSheet], role: SheetRole) -> Result {
    let game = importer.game();
    let mut cast =
        Cast { characters: Register::of(game.cast()), npcs: Register::of(game.npc_cast()), marked: Vec::new() };
    for (number, sheet) in sheets.iter().enumerate() {
        let name = &sheet.name;
        if sheet.level == 0 {
            importer.warn(format!("{name} has no class level, and was left out."));
        } else if sheets[..number].iter().any(|earlier| earlier.level != 0 && name_key(&earlier.name) == name_key(name))
        {
            importer.warn(format!("A second sheet named {name} was left out; give each a name of its own."));
        } else {
            cast.enter(importer, sheet, role).map_err(|error| error.at(place(sheet)))?;
        }
    }
    if !cast.marked.is_empty() {
        importer.warn(format!(
            "Taken as NPCs, hidden from the table: {}. If they are in the party, undo this and import with \
             --as-characters, or pick that in the console.",
            some_of(&cast.marked)
        ));
    }
    Ok(())
}

impl Cast {
    fn enter(&mut self, importer: &mut Importer, sheet: &ImportedSheet, role: SheetRole) -> Result {
        let name = limits::required_name("the name", &sheet.name)?;
        // Files often mark people wrongly, so the campaign's own word comes first.
        let is_npc = match (role, self.characters.knows(&name), self.npcs.knows(&name)) {
            (SheetRole::Npc, ..) | (SheetRole::Unspecified, false, true) => true,
            (SheetRole::Character, ..) | (SheetRole::Unspecified, true, false) => false,
            (SheetRole::Unspecified, ..) => sheet.is_npc,
        };
        if !is_npc {
            let known = importer.find_character(&mut self.characters, "The sheet", &name)?;
            return enter_character(importer, sheet, known.as_deref());
        }
        if role == SheetRole::Unspecified && !self.npcs.knows(&name) {
            self.marked.push(name);
        }
        tell(importer, sheet, true);
        let mut warnings = Vec::new();
        let mut row = importer.game().npc_row(sheet, &mut warnings)?;
        warnings.into_iter().for_each(|warning| importer.warn(warning));
        importer.enter_npc(&mut self.npcs, "Part of the sheet", "", &mut row).map(drop)
    }
}

fn enter_character(importer: &mut Importer, sheet: &ImportedSheet, id: Option<&str>) -> Result {
    tell(importer, sheet, false);
    importer.apply("Part of the sheet", |game, changes| game.character_changes(id, sheet, changes)).map(drop)
}

fn tell(importer: &mut Importer, sheet: &ImportedSheet, is_npc: bool) {
    let warnings = sheet.warnings.iter().chain(sheet.npc_warnings.iter().filter(|_| is_npc));
    warnings.for_each(|warning| importer.warn(warning.clone()));
    let workings = sheet.workings.iter().chain(sheet.npc_workings.iter().filter(|_| is_npc));
    workings.for_each(|working| importer.show_working(working));
    let [coins, gear] = [sheet.coins, sheet.gear].map(|sum| (sum.unwrap_or(0.0) + 1e-6) as i64);
    if coins > 0 || gear > 0 {
        let counted = if is_npc && coins > 0 { "; an NPC's gear value leaves the coins out" } else { "" };
        importer.show_working(&format!(
            "{} has {} in coins and {} in gear{counted}.",
            sheet.name,
            gold(coins),
            gold(gear)
        ));
    }
}
