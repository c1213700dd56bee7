//! Characters from the XML exports of Hero Lab and PCGen.

use quick_xml::{
    Reader, XmlVersion,
    encoding::DecodingReader,
    events::{BytesStart, Event},
};

use super::{
    Entered,
    cells::whole_number,
    importer::{Importer, enter},
    register::Register,
};
use crate::{
    access::Pass, error::Result, game::roster::ImportedCharacter, id::CharacterId, limits, pb, refusal, require,
};

/// Real sheets nest about ten deep.
const DEEPEST: usize = 100;
const MOST_SKILLS: usize = 2_000;

/// One character, with each value as the file spells it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    name: String,
    level: String,
    skills: Vec<Skill>,
    wealth: String,
    is_npc: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Skill {
    name: String,
    bonus: String,
}

/// Follows the path of open elements, and keeps the few values that matter.
#[derive(Default)]
struct Walk {
    path: String,
    starts: Vec<usize>,
    text: String,
    /// The PCGen skill being read.
    skill: Skill,
    sheets: Vec<Sheet>,
}

impl Sheet {
    fn add_skill(&mut self, skill: Skill) -> Result {
        require!(self.skills.len() < MOST_SKILLS, TooLarge, "a character has more than {MOST_SKILLS} skills");
        self.skills.push(skill);
        Ok(())
    }
}

impl Walk {
    fn open(&mut self, element: &BytesStart) -> Result {
        require!(self.starts.len() < DEEPEST, InvalidFile, "its elements nest more than {DEEPEST} deep");
        self.starts.push(self.path.len());
        self.path.extend(["/", element.local_name().as_ref()]);
        self.text.clear();
        let attribute = |name: &str| -> Result<String> {
            let invalid = |error: &dyn std::fmt::Display| refusal!(InvalidFile, "the attribute {name}: {error}");
            let Some(found) = element.try_get_attribute(name).map_err(|error| invalid(&error))? else {
                return Ok(String::new());
            };
            Ok(found.normalized_value(XmlVersion::Implicit1_0).map_err(|error| invalid(&error))?.trim().to_owned())
        };
        match (self.path.as_str(), self.sheets.last_mut()) {
            ("/character", _) => self.sheets.push(Sheet::default()),
            ("/document/public/character", _) => {
                limits::list("the file's characters", self.sheets.len() + 1)?;
                self.sheets.push(Sheet {
                    name: attribute("name")?,
                    is_npc: attribute("role")? == "npc",
                    ..Sheet::default()
                });
            }
            ("/document/public/character/classes", Some(sheet)) => sheet.level = attribute("level")?,
            ("/document/public/character/skills/skill", Some(sheet)) => {
                sheet.add_skill(Skill { name: attribute("name")?, bonus: attribute("value")? })?;
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self) -> Result {
        let text = self.text.trim().to_owned();
        match (self.path.as_str(), self.sheets.last_mut()) {
            ("/character/basics/name", Some(sheet)) => sheet.name = text,
            ("/character/basics/classes/levels_total", Some(sheet)) => sheet.level = text,
            ("/character/equipment/total/value", Some(sheet)) => sheet.wealth = text,
            ("/character/skills/skill/name", _) => self.skill.name = text,
            ("/character/skills/skill/skill_mod", _) => self.skill.bonus = text,
            ("/character/skills/skill", Some(sheet)) => {
                sheet.add_skill(std::mem::take(&mut self.skill))?;
            }
            _ => {}
        }
        self.text.clear();
        self.path.truncate(self.starts.pop().unwrap_or(0));
        Ok(())
    }
}

pub fn read(file: &[u8]) -> Result<Vec<Sheet>> {
    require!(
        !file.starts_with(b"PK"),
        InvalidFile,
        "this is a zip file, such as a Hero Lab portfolio; export the character as XML instead"
    );
    let mut reader = Reader::from_reader(DecodingReader::new(file));
    let mut buffer = Vec::new();
    let mut walk = Walk::default();
    reader.config_mut().expand_empty_elements = true;
    // PCGen leaves bare ampersands in its descriptions.
    reader.config_mut().allow_dangling_amp = true;
    loop {
        buffer.clear();
        let place = reader.buffer_position();
        let invalid =
            |error: &dyn std::fmt::Display| refusal!(InvalidFile, "the XML can't be read near byte {place}: {error}");
        match reader.read_event_into(&mut buffer).map_err(|error| invalid(&error))? {
            // The reader can change its encoding only at the very start.
            Event::Decl(declaration) if place == 0 => {
                declaration.encoder().into_iter().for_each(|encoding| reader.get_mut().set_encoding(encoding));
            }
            Event::Start(element) => {
                walk.open(&element).map_err(|error| error.at(format_args!("near byte {place}")))?
            }
            Event::End(_) => walk.close()?,
            Event::Text(text) => walk.text += &text.xml10_content(),
            Event::CData(text) => walk.text += &text.xml10_content(),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(|error| invalid(&error))? {
                Some(character) => walk.text.push(character),
                None => {
                    walk.text +=
                        quick_xml::escape::resolve_predefined_entity(&entity.xml10_content()).unwrap_or_default()
                }
            },
            Event::Eof => break,
            _ => {}
        }
    }
    require!(
        walk.starts.is_empty(),
        InvalidFile,
        "the XML is cut short, inside {}",
        walk.path.chars().take(200).collect::<String>()
    );
    require!(
        !walk.sheets.is_empty(),
        InvalidFile,
        "this is not the XML export of Hero Lab (document/public/character) or PCGen (character/basics)"
    );
    // A portfolio may hold the party's enemies too.
    if walk.sheets.iter().any(|sheet| !sheet.is_npc) {
        walk.sheets.retain(|sheet| !sheet.is_npc);
    }
    Ok(walk.sheets)
}

pub async fn import(pass: &Pass, request: pb::ImportSheetRequest) -> Result<Entered> {
    let sheets = pass.slowly(move |_| read(&request.data)).await?;
    let target = (!request.character.is_empty()).then(|| CharacterId::parse(&request.character)).transpose()?;
    require!(
        target.is_none() || sheets.len() == 1,
        InvalidField,
        "the file has {} characters, so it can't update just one",
        sheets.len()
    );
    let enter_all = move |importer: &mut Importer| {
        let name = |sheet: &Sheet| format!("the sheet of {:?}", sheet.name.chars().take(60).collect::<String>());
        sheets
            .iter()
            .try_for_each(|sheet| enter_one(importer, sheet, target.as_ref()).map_err(|error| error.at(name(sheet))))
    };
    enter(pass, request.dry_run, enter_all).await
}

fn number(text: &str) -> Result<Option<i32>> {
    (!text.is_empty()).then(|| whole_number(text)).transpose()
}

/// PCGen writes gold with a decimal point, and fractions round down.
fn gold(text: &str) -> Result<Option<i32>> {
    let whole = text
        .rsplit_once('.')
        .filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
        .map_or(text, |(whole, _)| whole);
    number(whole).map_err(|error| error.at("equipment/total/value"))
}

fn enter_one(importer: &mut Importer, sheet: &Sheet, target: Option<&CharacterId>) -> Result {
    let name = limits::required_name("the name", &sheet.name)?;
    let level = number(&sheet.level).map_err(|error| error.at("the level"))?;
    let level = level.ok_or_else(|| refusal!(InvalidFile, "it has no level"))?;
    let game = importer.game();
    let id = match target {
        Some(id) => game.for_gm().known_character(id).map(|_| Some(id.into()))?,
        None => Register::of(game.for_gm().characters()).find(&name, false)?,
    };
    let skills = sheet.skills.iter().map(|skill| (skill.name.clone(), number(&skill.bonus))).collect();
    let imported = ImportedCharacter { name, level, skills, wealth: gold(&sheet.wealth) };
    importer.apply(game.sheet_changes(id.as_deref(), &imported)?)
}
