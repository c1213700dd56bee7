//! Skills with their bonuses, down to a whole line pasted from a stat block.

use std::collections::BTreeMap;

use super::lists::{quoted, split, take_quoted};
use crate::{
    error::Result,
    game::spelling::same,
    limits::{self, LIST_ENTRIES, NAME_CHARS},
    refusal, require,
    wording::phrases::clipped,
};

const DASHES: [char; 7] = ['−', '–', '—', '‐', '‑', '‒', '﹣'];
/// What a stat block puts after its skills. The totals before it already count these.
const TAILS: [&str; 4] = ["racial modifier", "armor check penalty", "armour check penalty", "; acp"];
const JOINERS: [&str; 3] = ["/", "&", "and"];

#[derive(Clone, Copy)]
enum Token<'a> {
    Word(&'a str),
    /// With its brackets.
    Bracket(&'a str),
    Number(i32),
}

/// The number that begins a text, and what follows it: "+4", "- 2" or "9", but not "2nd" or "1.5".
fn take_number(text: &str) -> Option<(i32, &str)> {
    let unsigned = text.strip_prefix(['+', '-']).map_or(text, str::trim_start);
    let rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
    let number: i32 = unsigned[..unsigned.len() - rest.len()].parse().ok()?;
    let is_fraction = rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    // In "Lore 2=3" the 2 is part of the name.
    let is_in_name = rest.starts_with(char::is_alphanumeric) || rest.trim_start().starts_with(['=', ':']);
    (!is_fraction && !is_in_name).then_some((if text.starts_with('-') { -number } else { number }, rest))
}

fn bracket_end(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |c: char| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        depth == 0
    };
    text.find(closes).map(|last| last + 1)
}

fn tokens(mut text: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || "=*†.".contains(c));
        let Some(first) = text.chars().next() else { return Ok(tokens) };
        let (token, rest) = if let Some((number, rest)) = take_number(text) {
            (Token::Number(number), rest)
        } else if "([".contains(first) {
            let end = bracket_end(text).ok_or_else(|| refusal!(InvalidField, "a bracket is never closed"))?;
            (Token::Bracket(&text[..end]), &text[end..])
        } else {
            let ends_word = |(place, c): &(usize, char)| {
                let begins_number = "+-".contains(*c) && take_number(&text[*place..]).is_some();
                c.is_whitespace()
                    || "([=".contains(*c)
                    || begins_number
                    || text[..*place].ends_with(':')
                    || first == '/'
            };
            let end = text.char_indices().skip(1).find(ends_word).map_or(text.len(), |(place, _)| place);
            (Token::Word(&text[..end]), &text[end..])
        };
        tokens.push(token);
        text = rest;
    }
}

fn spelled(tokens: &[Token]) -> String {
    let spell = |token: &Token| match token {
        Token::Word(text) | Token::Bracket(text) => (*text).to_owned(),
        Token::Number(number) => format!("{number:+}"),
    };
    tokens.iter().map(spell).collect::<Vec<_>>().join(" ").trim_matches([' ', ':', '-']).to_owned()
}

/// The bonus that a token gives, and any condition that is in its brackets too: "(+9, +11 with tools)".
fn bonus_in<'a>(token: &Token<'a>) -> Option<(i32, &'a str)> {
    match token {
        Token::Number(bonus) => Some((*bonus, "")),
        Token::Bracket(text) => {
            let (bonus, rest) = take_number(text[1..text.len() - 1].trim())?;
            (rest.is_empty() || rest.starts_with([',', ';', '/']))
                .then(|| (bonus, rest.trim_matches([',', ';', '/', ' '])))
        }
        Token::Word(_) => None,
    }
}

fn is_joiner(token: &Token) -> bool {
    matches!(token, Token::Word(word) if JOINERS.contains(word))
}

fn begins_condition(token: &Token) -> bool {
    const WORDS: [&str; 14] =
        ["against", "among", "at", "for", "if", "in", "on", "to", "underground", "vs", "vs.", "when", "while", "with"];
    matches!(token, Token::Word(word) if WORDS.contains(word))
}

struct Reader<'a> {
    skills: BTreeMap<String, i32>,
    /// The skill that a condition would be about.
    last: String,
    warnings: &'a mut Vec<String>,
}

impl Reader<'_> {
    fn add(&mut self, name: String, bonus: i32) -> Result {
        let known = self.skills.iter().find(|(known, _)| same(known, &name)).map(|(_, bonus)| *bonus);
        require!(known.is_none_or(|known| known == bonus), InvalidField, "{name} has two bonuses; keep one");
        limits::list("the list", self.skills.len() + usize::from(known.is_none()))?;
        self.skills.extend(known.is_none().then(|| (name.clone(), bonus)));
        self.last = name;
        Ok(())
    }

    /// "Knowledge (local, nobility)" is two skills.
    fn add_each(&mut self, name: &str, bonus: i32) -> Result {
        require!(name.contains(char::is_alphabetic), InvalidField, "{bonus:+} is the bonus of no skill");
        let (skill, fields) = name.strip_suffix(')').and_then(|name| name.split_once(" (")).unwrap_or((name, ""));
        if skill.contains('/') {
            self.warnings.push(format!("{skill:?} was taken as one skill; give each of two its own bonus."));
        }
        if !fields.contains(',') {
            return self.add(name.to_owned(), bonus);
        }
        let mut fields = split(fields, &[","]).into_iter().map(|field| field.trim_start_matches("and "));
        fields.try_for_each(|field| self.add(format!("{skill} ({field})"), bonus))
    }

    fn leave_out(&mut self, condition: &str) {
        if !condition.is_empty() {
            let (skill, condition) = (&self.last, clipped(condition.trim_matches(['(', ')', '[', ']']), 100));
            self.warnings.push(format!("{skill} has its plain bonus; “{condition}” was left out."));
        }
    }

    /// One or more skills, with no comma between them.
    fn read(&mut self, piece: &str) -> Result {
        if let Some((name, rest)) = take_quoted(piece)
            && let [Token::Number(bonus)] = tokens(rest.trim_start_matches(':'))?[..]
        {
            return self.add(name, bonus);
        }
        let piece = piece.replace(DASHES, "-").replace('＋', "+");
        let tokens = tokens(&piece)?;
        if let [Token::Number(bonus), name @ ..] = &tokens[..]
            && name.first().is_some_and(|first| matches!(first, Token::Word(_)) && !begins_condition(first))
            && name.iter().all(|token| bonus_in(token).is_none())
        {
            return self.add_each(&spelled(name), *bonus);
        }
        let mut rest = &tokens[..];
        while let Some(first) = rest.first() {
            let follows_skill = !self.last.is_empty();
            let taken = match first {
                _ if is_joiner(first) => 1,
                Token::Bracket(condition) if follows_skill => {
                    self.leave_out(condition);
                    1
                }
                // As in "+10 in sewers". It runs up to the next skill, whose name has a capital.
                _ if follows_skill && (matches!(first, Token::Number(1..)) || begins_condition(first)) => {
                    let length = Self::condition_length(rest);
                    self.leave_out(&spelled(&rest[..length]));
                    length
                }
                _ => self.read_skill(rest)?,
            };
            rest = &rest[taken..];
        }
        Ok(())
    }

    fn condition_length(tokens: &[Token]) -> usize {
        let has_bonus_after = |place: usize| tokens[place..].iter().any(|token| bonus_in(token).is_some());
        let begins_skill = |place: &usize| {
            let has_capital = matches!(tokens[*place], Token::Word(word) if word.starts_with(char::is_uppercase));
            (has_capital || is_joiner(&tokens[*place])) && has_bonus_after(*place)
        };
        (1..tokens.len()).find(begins_skill).unwrap_or(tokens.len())
    }

    /// Reads a name and its bonus, and says how many tokens they were.
    fn read_skill(&mut self, tokens: &[Token]) -> Result<usize> {
        let found = tokens.iter().enumerate().find_map(|(place, token)| Some((place, bonus_in(token)?)));
        let (place, (bonus, condition)) = found.ok_or_else(|| {
            let name = spelled(tokens);
            refusal!(InvalidField, "{:?} has no whole bonus; write each skill as \"Stealth +3\"", clipped(&name, 60))
        })?;
        self.add_each(&spelled(&tokens[..place]), bonus)?;
        self.leave_out(condition);
        Ok(place + 1)
    }
}

/// Reads "Stealth +3, Forgery (9)". What it leaves out, such as a bonus that holds only sometimes, it names.
pub fn bonuses(text: &str, warnings: &mut Vec<String>) -> Result<BTreeMap<String, i32>> {
    let mut text = text.trim();
    if let Some((label, rest)) = text.split_once([' ', ':', '\n', '\t', '\u{a0}'])
        && label.trim_matches('*').eq_ignore_ascii_case("skills")
        && rest.trim_start().starts_with(char::is_alphabetic)
    {
        text = rest;
    }
    let lower = text.to_ascii_lowercase();
    let is_unquoted = |place: &usize| text[..*place].matches('"').count().is_multiple_of(2);
    if let Some(place) = TAILS.iter().filter_map(|tail| lower.find(tail)).min().filter(is_unquoted) {
        let tail = clipped(text[place..].trim_start_matches([';', ' ']), 100);
        warnings.push(format!("“{tail}” was left out, since a stat block's totals already count it."));
        text = text[..place].trim_end_matches(['(', ' ']);
    }
    // Where commas part the skills, a line's end is only where the page was full.
    let separators = [",", ";", "|", "•", "·", "\n"];
    let pieces = split(text, &separators[..separators.len() - usize::from(text.contains(','))]);
    limits::list("the list", pieces.len())?;
    let mut reader = Reader { skills: BTreeMap::new(), last: String::new(), warnings };
    for piece in pieces {
        require!(
            piece.len() <= LIST_ENTRIES * NAME_CHARS / 10,
            TooLarge,
            "an entry is too long; part them with commas"
        );
        reader.read(piece)?;
    }
    Ok(reader.skills)
}

/// A line that [`bonuses`] reads back.
pub fn write_bonuses(skills: &BTreeMap<String, i32>) -> String {
    let write = |(name, bonus): (&String, &i32)| {
        let plain = format!("{name} {bonus:+}");
        let mut warnings = Vec::new();
        // It must read the same at the start of a line and after another skill.
        let read = bonuses(&format!("{plain}, {plain}"), &mut warnings).unwrap_or_default();
        let reads_back = warnings.is_empty() && read.iter().eq([(name, bonus)]);
        if reads_back { plain } else { format!("{} {bonus:+}", quoted(name)) }
    };
    skills.iter().map(write).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (String, Vec<String>) {
        let mut warnings = Vec::new();
        (write_bonuses(&bonuses(text, &mut warnings).unwrap()), warnings)
    }

    #[test]
    fn every_usual_spelling_gives_the_same_skills() {
        for text in [
            "Bluff -2, Sense Motive +6",
            "Bluff - 2; Sense Motive + 6.",
            "Bluff (−2), Sense Motive [6]",
            "Bluff–2 / Sense Motive+6*",
            "Bluff=-2,Sense Motive:6",
            "Bluff: -2 and Sense Motive = 6",
            "Bluff -2 Sense Motive 6",
            "Bluff -2/Sense Motive +6",
            "-2 Bluff, +6 Sense Motive",
            "Skills Bluff —2, Sense\nMotive\u{a0}+6",
            "Bluff -2\r\nSense Motive +6",
        ] {
            assert_eq!(read(text), ("Bluff -2, Sense Motive +6".into(), vec![]), "{text}");
        }
        assert_eq!(read("Knowledge (local, nobility) +8").0, "Knowledge (local) +8, Knowledge (nobility) +8");
    }

    #[test]
    fn a_bonus_that_holds_only_sometimes_is_left_out_by_name() {
        for text in [
            "Bluff +2, Stealth +6 (+10 in sewers)",
            "Stealth +6, +10 in sewers, Bluff +2",
            "Stealth +6/+10 in sewers / Bluff +2",
            "Stealth (+6, +10 in sewers), Bluff +2",
            "Bluff +2, Stealth +6; Racial Modifiers +10 in sewers",
        ] {
            let (skills, warnings) = read(text);
            assert_eq!((&*skills, warnings.len()), ("Bluff +2, Stealth +6", 1), "{text}");
            assert!(warnings[0].contains("+10 in sewers"), "{warnings:?}");
        }
    }

    #[test]
    fn what_has_no_one_meaning_is_refused() {
        for text in
            ["Bluff", "Bluff, Heal +2", "Bluff +2.5", "Bluff +2, bluff +3", "+4", "Craft (traps +4", "Heal +1 / Bluff"]
        {
            assert!(bonuses(text, &mut Vec::new()).is_err(), "{text}");
        }
    }

    #[test]
    fn any_name_reads_back_as_it_was_written() {
        let names = ["Lore 2", "a, b", "Skills of old", "(", "Craft (a, b)", "in", "Racial Modifiers", "x–y", "\"q\""];
        let skills: BTreeMap<String, i32> = names.into_iter().map(String::from).zip(-3..).collect();
        assert_eq!(bonuses(&write_bonuses(&skills), &mut Vec::new()), Ok(skills));
    }
}
