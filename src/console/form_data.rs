//! What someone typed into a form, or put in an address.

use axum::{
    body::Bytes,
    extract::{FromRequest, Multipart, Request},
};

use super::reply::Failure;
use crate::{
    error::Result,
    exchange::cells::{items, whole_number},
    limits::FILE_BYTES,
    pb::TableDice,
    refusal, require,
};

#[derive(Clone, Debug, Default)]
pub struct FormData {
    values: Vec<(String, String)>,
    /// The one file that a form may carry.
    pub file: Bytes,
}

pub fn unreadable(status: http::StatusCode, text: &str) -> crate::error::Error {
    match status {
        http::StatusCode::PAYLOAD_TOO_LARGE => {
            refusal!(TooLarge, "that is too large; a form takes 1 MiB, and a file {} MiB", FILE_BYTES >> 20)
        }
        _ => refusal!(MalformedRequest, "the form could not be read: {text}"),
    }
}

impl<S: Send + Sync> FromRequest<S> for FormData {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self, Failure> {
        let kind = request.headers().get(http::header::CONTENT_TYPE);
        if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/")) {
            let body = Bytes::from_request(request, state)
                .await
                .map_err(|error| unreadable(error.status(), &error.body_text()))?;
            return Ok(Self::from_encoded(&body));
        }
        let mut parts = Multipart::from_request(request, state)
            .await
            .map_err(|error| unreadable(error.status(), &error.body_text()))?;
        let mut posted = Self::default();
        let broken = |error: axum::extract::multipart::MultipartError| unreadable(error.status(), &error.body_text());
        while let Some(part) = parts.next_field().await.map_err(broken)? {
            match part.name().unwrap_or_default().to_owned() {
                name if name == "file" => posted.file = part.bytes().await.map_err(broken)?,
                name => posted.values.push((name, part.text().await.map_err(broken)?)),
            }
        }
        Ok(posted)
    }
}

impl FormData {
    fn from_encoded(bytes: &[u8]) -> Self {
        let mut posted = Self { values: url::form_urlencoded::parse(bytes).into_owned().collect(), file: Bytes::new() };
        // One choice can stand for a character and an NPC.
        if let Some((character, npc)) = posted.text("pair").split_once('/') {
            posted.values.extend([("character".to_owned(), character.to_owned()), ("npc".to_owned(), npc.to_owned())]);
        }
        posted
    }

    pub fn from_query(query: Option<&str>) -> Self {
        Self::from_encoded(query.unwrap_or_default().as_bytes())
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter(move |(given, _)| given == name).map(|(_, value)| value.trim())
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The last value under a name, so that a ticked box wins over its hidden twin.
    pub fn text(&self, name: &str) -> &str {
        self.all(name).last().unwrap_or_default()
    }

    /// The fields whose names start with a prefix: the rest of each name, and its value.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.values.iter().filter_map(move |(name, value)| Some((name.strip_prefix(prefix)?, value.trim())))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    pub fn number(&self, name: &str, label: &str) -> Result<Option<i32>> {
        Some(self.text(name))
            .filter(|text| !text.is_empty())
            .map(|text| whole_number(text).map_err(|error| error.at(label)))
            .transpose()
    }

    /// 0 if there is none.
    pub fn sequence(&self, name: &str) -> Result<u64> {
        Some(self.text(name))
            .filter(|text| !text.is_empty())
            .map_or(Ok(0), str::parse)
            .map_err(|_| refusal!(InvalidField, "{name} is not the number of an event"))
    }

    pub fn request_id(&self) -> Result<&str> {
        require!(
            !self.text("request").is_empty(),
            MissingField,
            "the console needs JavaScript; turn it on, and load the page again"
        );
        Ok(self.text("request"))
    }

    /// The faces typed into fields named `die.ROLL`.
    pub fn dice(&self) -> Result<Vec<TableDice>> {
        let posted = self.under("die.").map(|(roll, faces)| (roll, faces.replace(' ', ",")));
        let die = |(roll, faces): (&str, String)| {
            Ok(TableDice {
                roll: roll.into(),
                faces: items(&faces).map(whole_number).collect::<Result<_>>().map_err(|error| error.at("a die"))?,
            })
        };
        let mut dice: Vec<TableDice> = posted.map(die).collect::<Result<_>>()?;
        dice.retain(|die| !die.faces.is_empty());
        Ok(dice)
    }
}
