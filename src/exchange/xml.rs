//! Walking an XML file as a stream, with the path of the elements that are open.

use std::io::BufRead;

use quick_xml::{
    Reader, XmlVersion,
    encoding::DecodingReader,
    escape::resolve_predefined_entity,
    events::{BytesStart, Event},
};

use crate::{error::Result, refusal, require, wording::phrases::clipped};

/// Real files nest about ten deep.
const DEEPEST: usize = 100;

pub struct Element<'a>(&'a BytesStart<'a>);

pub enum Node<'a> {
    Open(Element<'a>),
    Text(&'a str),
    /// With the text since the last tag, trimmed.
    Close(&'a str),
}

impl Element<'_> {
    /// Empty if the element has none of that name.
    pub fn attribute(&self, name: &str) -> Result<String> {
        let invalid = |error: &dyn std::fmt::Display| refusal!(InvalidFile, "the attribute {name}: {error}");
        let Some(found) = self.0.try_get_attribute(name).map_err(|error| invalid(&error))? else {
            return Ok(String::new());
        };
        Ok(found.normalized_value(XmlVersion::Implicit1_0).map_err(|error| invalid(&error))?.trim().to_owned())
    }
}

/// Gives each node with its path, such as `/character/basics/name`. Names are without their namespaces.
pub fn walk(file: impl BufRead, mut visit: impl FnMut(&str, Node) -> Result) -> Result {
    let mut reader = Reader::from_reader(DecodingReader::new(file));
    reader.config_mut().expand_empty_elements = true;
    // PCGen leaves bare ampersands in its descriptions.
    reader.config_mut().allow_dangling_amp = true;
    let mut buffer = Vec::new();
    let mut path = String::new();
    let mut starts = Vec::new();
    let mut text = String::new();
    loop {
        buffer.clear();
        let place = reader.buffer_position();
        let known = text.len();
        let invalid =
            |error: &dyn std::fmt::Display| refusal!(InvalidFile, "the XML can't be read near byte {place}: {error}");
        match reader.read_event_into(&mut buffer).map_err(|error| invalid(&error))? {
            // The reader can change its encoding only at the very start.
            Event::Decl(declaration) if place == 0 => {
                declaration.encoder().into_iter().for_each(|encoding| reader.get_mut().set_encoding(encoding));
            }
            Event::Start(element) => {
                require!(starts.len() < DEEPEST, InvalidFile, "the XML's elements nest more than {DEEPEST} deep");
                starts.push(path.len());
                path.extend(["/", element.local_name().as_ref()]);
                text.clear();
                visit(&path, Node::Open(Element(&element)))?;
            }
            Event::End(_) => {
                visit(&path, Node::Close(text.trim()))?;
                text.clear();
                path.truncate(starts.pop().unwrap_or(0));
            }
            Event::Text(more) => text += &more.xml10_content(),
            Event::CData(more) => text += &more.xml10_content(),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(|error| invalid(&error))? {
                Some(character) => text.push(character),
                None => text += resolve_predefined_entity(&entity.xml10_content()).unwrap_or_default(),
            },
            Event::Eof => break,
            _ => {}
        }
        if text.len() > known {
            visit(&path, Node::Text(&text[known..]))?;
        }
    }
    require!(starts.is_empty(), InvalidFile, "the XML is cut short, inside {}", clipped(&path, 200));
    Ok(())
}
