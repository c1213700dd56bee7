//! Characters from the XML exports of Hero Lab and PCGen.

use quick_xml::{
    Reader, XmlVersion,
    encoding::DecodingReader,
    events::{BytesStart, Event},
};

use super::{
    Entered,
    cells::whole_number,
    entering::{Clerk, Register, enter},
};
use crate::{
    access::Pass,
    error::{Result, blocking},
    id::CharacterId,
    limits,
    pb::{self, RuleSet},
    refusal, require,
    rules::{Sender, same},
};

/// Real sheets nest about ten deep.
const DEEPEST: usize = 100;

/// One character, with each value as the file spells it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    name: String,
    level: String,
    diplomacy: String,
    persuasion: String,
    wealth: String,
    is_npc: bool,
}

/// Follows the path of open elements, and keeps the few values that matter.
#[derive(Default)]
struct Walk {
    path: String,
    starts: Vec<usize>,
    text: String,
    /// The PCGen skill being read: its name and its modifier.
    skill: (String, String),
    sheets: Vec<Sheet>,
}

impl Sheet {
    fn set_skill(&mut self, name: &str, value: String) {
        for (known, field) in [("Diplomacy", &mut self.diplomacy), ("Persuasion", &mut self.persuasion)] {
            if same(name, known) {
                field.clone_from(&value);
            }
        }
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
                sheet.set_skill(&attribute("name")?, attribute("value")?)
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self) {
        let text = self.text.trim().to_owned();
        match (self.path.as_str(), self.sheets.last_mut()) {
            ("/character/basics/name", Some(sheet)) => sheet.name = text,
            ("/character/basics/classes/levels_total", Some(sheet)) => sheet.level = text,
            ("/character/equipment/total/value", Some(sheet)) => sheet.wealth = text,
            ("/character/skills/skill/name", _) => self.skill.0 = text,
            ("/character/skills/skill/skill_mod", _) => self.skill.1 = text,
            ("/character/skills/skill", Some(sheet)) => {
                let (name, value) = std::mem::take(&mut self.skill);
                sheet.set_skill(&name, value);
            }
            _ => {}
        }
        self.text.clear();
        self.path.truncate(self.starts.pop().unwrap_or(0));
    }
}

pub fn read(file: &[u8]) -> Result<Vec<Sheet>> {
    require!(
        !file.starts_with(b"PK"),
        InvalidFile,
        "this is a zip file, such as a Hero Lab portfolio; export the character as XML instead"
    );
    let (mut reader, mut buffer, mut walk) =
        (Reader::from_reader(DecodingReader::new(file)), Vec::new(), Walk::default());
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
            Event::End(_) => walk.close(),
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
    let sheets = blocking(move || read(&request.data)).await?;
    let target = (!request.character.is_empty()).then(|| CharacterId::parse(&request.character)).transpose()?;
    require!(
        target.is_none() || sheets.len() == 1,
        InvalidField,
        "the file has {} characters, so it can't update just one",
        sheets.len()
    );
    let enter_all = move |clerk: &mut Clerk| {
        let name = |sheet: &Sheet| format!("the sheet of {:?}", sheet.name.chars().take(60).collect::<String>());
        sheets
            .iter()
            .try_for_each(|sheet| enter_one(clerk, sheet, target.as_ref()).map_err(|error| error.at(name(sheet))))
    };
    enter(pass, request.dry_run, enter_all).await
}

fn number(field: &str, text: &str) -> Result<Option<i32>> {
    (!text.is_empty()).then(|| whole_number(text).map_err(|error| error.at(field))).transpose()
}

/// PCGen writes gold with a decimal point, and fractions round down.
fn gold(text: &str) -> Result<Option<i32>> {
    let whole = text
        .rsplit_once('.')
        .filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
        .map_or(text, |(whole, _)| whole);
    number("equipment/total/value", whole)
}

fn enter_one(clerk: &mut Clerk, sheet: &Sheet, target: Option<&CharacterId>) -> Result {
    let (game, name) = (clerk.game(), limits::required_name("the name", &sheet.name)?);
    let level = number("the level", &sheet.level)?.ok_or_else(|| refusal!(InvalidFile, "it has no level"))?;
    let id = match target {
        Some(id) => game.scene(Sender::Gm).any_character(id).map(|_| Some(id.into()))?,
        None => Register::characters(game).find(&name, |_| false)?,
    };
    let old = id.as_ref().and_then(|id| game.table.characters.get(id.as_str())).cloned().unwrap_or_default();
    let new = |value: Option<i32>, old: Option<i32>| value.filter(|value| Some(*value) != old);
    let (mut trust_sheet, mut points_sheet) = (None, None);
    let is_trust = game.table.rule_set == RuleSet::Trust;
    let (skill, bonus) = if is_trust { ("Diplomacy", &sheet.diplomacy) } else { ("Persuasion", &sheet.persuasion) };
    let bonus = number(skill, bonus)?;
    if is_trust {
        let (diplomacy, wealth) =
            (new(bonus, old.trust_sheet.diplomacy), new(gold(&sheet.wealth)?, old.trust_sheet.wealth));
        trust_sheet = diplomacy.or(wealth).map(|_| pb::CharacterTrustSheet { diplomacy, wealth });
    } else {
        points_sheet = new(bonus, old.points_sheet.persuasion)
            .map(|bonus| pb::CharacterPointsSheet { persuasion: Some(bonus), ..Default::default() });
        clerk.warn("A sheet gives only name, level and Persuasion. Set Charisma, feats and talents before the next level, and adjust the points if they are short.".into());
    }
    if bonus.is_none() {
        clerk.warn(format!("{name}'s sheet has no {skill}, so that was left as it is."));
    }
    match (id, new(Some(level), Some(old.level))) {
        (None, _) => clerk
            .send(pb::AddCharacter { character: String::new(), name, level: Some(level), trust_sheet, points_sheet })
            .map(drop),
        (Some(_), None) if trust_sheet.is_none() && points_sheet.is_none() => Ok(()),
        (Some(character), level) => clerk
            .send(pb::UpdateCharacter { character, level, trust_sheet, points_sheet, ..Default::default() })
            .map(drop),
    }
}
