//! Deciding one command at a desk.

use bytes::Bytes;
use prost::Message;

use super::{
    amend::{Purpose, Replay},
    desk::Desk,
    docket::check_sequence,
    entry::{Draft, Versions},
    history::History,
};
use crate::{
    dice::{Dice, Faces},
    error::{Error, Result},
    limits,
    pb::{
        self, Command, EntryHeader, EntryKind, Event, ExecuteResponse, Record, Role, command::Kind, event::Body,
        record::Request,
    },
    refusal, require,
    rules::{self, Sender, Table},
    shelf::digest,
};

/// An advance of more days than this is decided off the threads that serve calls.
const SHORT_ADVANCE: i32 = 90;

/// Who sent a command.
#[derive(Clone, Debug)]
pub struct Author {
    pub token_id: String,
    pub name: String,
    pub role: Role,
}

pub fn sender(role: Role) -> Sender {
    if matches!(role, Role::Gm | Role::Admin) { Sender::Gm } else { Sender::Player }
}

/// The part of authorizing an order that depends on the game, and so is done where the order is decided.
pub type Guard = Box<dyn Fn(&Table, &Order) -> Result + Send + Sync>;

pub struct Order {
    pub command: Kind,
    pub table_dice: Vec<pb::TableDice>,
    pub author: Author,
    pub guard: Option<Guard>,
    expected: Option<u64>,
    validate_only: bool,
    /// Digests of the request id and of the whole request.
    identity: Option<(u64, u128)>,
}

pub enum Decided {
    New(ExecuteResponse),
    /// The request id was used by the commit that opens here. `refusal` is the answer if that was another request.
    Seen {
        opening: u64,
        refusal: Error,
    },
}

/// Digests of a request id and of its request, as a record keeps them.
pub fn identity(request_id: &str, request: &impl Message) -> Result<Option<(u64, u128)>> {
    limits::name("requestId", request_id)?;
    Ok((!request_id.is_empty()).then(|| (digest(&[request_id.as_bytes()]) as u64, digest(&[&request.encode_to_vec()]))))
}

impl Author {
    pub fn record(&self, request: Request, identity: Option<(u64, u128)>) -> Record {
        let (request_key, fingerprint) = identity
            .map(|(key, print)| {
                (Bytes::copy_from_slice(&key.to_be_bytes()), Bytes::copy_from_slice(&print.to_be_bytes()))
            })
            .unwrap_or_default();
        Record {
            request: Some(request),
            token_id: self.token_id.clone(),
            role: self.role.into(),
            request_key,
            fingerprint,
            ..Record::default()
        }
    }

    pub fn header(&self, kind: EntryKind) -> EntryHeader {
        EntryHeader { kind: kind.into(), actor: self.name.clone(), ..EntryHeader::default() }
    }

    /// Whether the record is of this author's very request.
    pub fn sent(&self, record: &Record, identity: Option<(u64, u128)>) -> bool {
        record.token_id == self.token_id
            && identity.is_some_and(|(_, print)| record.fingerprint == print.to_be_bytes()[..])
    }
}

impl Order {
    pub fn new(mut request: pb::ExecuteRequest, author: Author) -> Result<Self> {
        // How the answer is worded is no part of what was asked.
        request.narrate = false;
        let identity = identity(&request.request_id, &request)?.filter(|_| !request.validate_only);
        let command = request.command.and_then(|command| command.kind);
        let command = command.ok_or_else(|| {
            refusal!(MissingField, "command is required, and holds one command, such as addCharacter")
        })?;
        let (expected, validate_only) = (request.expected_sequence, request.validate_only);
        Ok(Self { table_dice: request.table_dice, expected, validate_only, identity, ..Self::of(command, author) })
    }

    pub fn of(command: Kind, author: Author) -> Self {
        Self {
            command,
            table_dice: Vec::new(),
            author,
            guard: None,
            expected: None,
            validate_only: false,
            identity: None,
        }
    }

    /// Whether deciding it may read the log or take long.
    pub fn is_heavy(&self) -> bool {
        match &self.command {
            Kind::AdvanceTime(advance) => advance.days > SHORT_ADVANCE,
            Kind::ResolveDispute(_) | Kind::AmendHistory(_) | Kind::UnsealEvent(_) => true,
            _ => false,
        }
    }

    /// The first answer again, if the commit that opens here is this very request's. It blocks.
    pub fn first_answer(&self, history: &History, opening: u64) -> Result<Option<ExecuteResponse>> {
        let first = history.entry_at(opening)?;
        let Some(record) = first.record()?.filter(|record| self.author.sent(record, self.identity)) else {
            return Ok(None);
        };
        let (sequence, mut events) = (first.header.commit_end, Vec::new());
        for entry in history.entries(opening, sequence.min(opening + limits::EVENTS_PER_COMMAND as u64)) {
            events.extend(entry?.stamped_events()?);
        }
        events.truncate(limits::EVENTS_PER_COMMAND);
        Ok(Some(ExecuteResponse { sequence, events, unused_dice: record.unused_dice, warnings: record.warnings }))
    }

    fn draft(&self, kind: EntryKind, command: Kind, events: Vec<Event>) -> Draft {
        let record = self.author.record(Request::Command(Command::of(command)), self.identity);
        Draft { header: self.author.header(kind), record, events }
    }
}

impl Desk {
    /// Decides an order, and stages its commit. A refusal leaves the desk as it was.
    pub fn decide(&mut self, order: &Order) -> Result<Decided> {
        let allowed = order.guard.as_ref().map_or(Ok(()), |guard| guard(&self.book.game.table, order));
        if let Some(opening) = order.identity.and_then(|(key, _)| self.find_request(key)) {
            let reused = || refusal!(RequestIdReused, "this requestId was used for another request; send a fresh one");
            return Ok(Decided::Seen { opening, refusal: allowed.err().unwrap_or_else(reused) });
        }
        allowed?;
        let mut command = order.command.clone();
        rules::check_dice(&self.book.game, &command, &order.table_dice)?;
        let (lead, versions) = if rules::is_game_command(&command) {
            rules::make_ids(&self.book.game, &mut command, None);
            let mut plan = rules::check(self.book.game.scene(sender(order.author.role)), &command)?;
            let warnings = std::mem::take(&mut plan.warnings);
            if let Some(answer) = self.stop_short(order, &warnings)? {
                return Ok(answer);
            }
            let mut dice = Dice::new(Faces::from_table(&order.table_dice));
            let outcome = plan.run(&mut self.book.game, &mut dice, None);
            let mut draft = order.draft(EntryKind::Play, command, outcome.events);
            (draft.record.warnings, draft.record.unused_dice) = (warnings, dice.unused());
            draft.record.pinned_days = outcome.pinned_days.unwrap_or(0);
            (draft, Versions::default())
        } else {
            let (note, replay) = self.check_note(order, &mut command)?;
            if let Some(answer) = self.stop_short(order, replay.as_ref().map_or(&[], |replay| &replay.warnings))? {
                return Ok(answer);
            }
            let event = |body| Event { body: Some(body), ..Event::default() };
            let draft = order.draft(EntryKind::Note, command, note.map(event).into_iter().collect());
            match replay {
                Some(replay) => replay.into_drafts(draft, &mut self.book),
                None => (draft, Versions::default()),
            }
        };
        let (warnings, unused_dice) = (lead.record.warnings.clone(), lead.record.unused_dice.clone());
        let events = self.stage(lead, versions)?;
        Ok(Decided::New(ExecuteResponse { sequence: self.book.head(), events, unused_dice, warnings }))
    }

    /// The last checks of an accepted order, and the answer if it only asked to be checked.
    fn stop_short(&self, order: &Order, warnings: &[String]) -> Result<Option<Decided>> {
        let head = self.book.head();
        let expected = order.expected.unwrap_or(head);
        require!(
            expected == head,
            StaleSequence,
            "the campaign is at event {head}, not {expected}; look at it again, then retry"
        );
        Ok(order.validate_only.then(|| {
            Decided::New(ExecuteResponse { sequence: head, warnings: warnings.to_vec(), ..Default::default() })
        }))
    }

    /// Checks a command about the record itself, and works out the amendment that it carries.
    fn check_note(&self, order: &Order, command: &mut Kind) -> Result<(Option<Body>, Option<Replay>)> {
        let (book, head) = (&self.book, self.book.head());
        let purpose = if order.validate_only { Purpose::Preview } else { Purpose::Commit };
        let replay = |amendment: &pb::Amendment| Replay::new(book, &self.history, amendment, &order.author, purpose);
        Ok(match command {
            Kind::OpenDispute(c) => (Some(book.docket.open(c, head)?.into()), None),
            Kind::ResolveDispute(c) => {
                (Some(book.docket.resolve(c)?.into()), c.amendment.as_deref().map(replay).transpose()?)
            }
            Kind::AmendHistory(c) => {
                let amendment =
                    c.amendment.as_deref().ok_or_else(|| refusal!(MissingField, "amendment is required"))?;
                limits::required_text("amendment.reason", &amendment.reason)?;
                (None, Some(replay(amendment)?))
            }
            Kind::UnsealEvent(c) => {
                let (sequence, reason) = (c.sequence, limits::text("reason", &c.reason)?);
                check_sequence("sequence", sequence, head)?;
                let is_secret = self
                    .history
                    .entry_at(sequence)?
                    .events()?
                    .iter()
                    .any(|event| event.sequence == sequence && event.secret);
                require!(is_secret, NotSealed, "event {sequence} was never sealed; the table sees it already");
                (Some(pb::EventUnsealed { sequence, reason }.into()), None)
            }
            other => return Err(refusal!(Internal, "{} has no handler", other.name())),
        })
    }
}
