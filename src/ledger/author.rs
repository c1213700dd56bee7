//! Who sent a request, and how a repeat of it is recognized.

use bytes::Bytes;
use prost::Message;

use crate::{
    digest::digest,
    error::Result,
    game::{self, Sender},
    limits,
    pb::{EntryHeader, EntryKind, Record, Role, record::Request},
};

#[derive(Clone, Debug)]
pub struct Author {
    pub token_id: String,
    pub name: String,
    pub role: Role,
}

/// Digests of a request that has an id, as a record keeps them.
#[derive(Clone, Copy)]
pub struct RequestIdentity {
    /// Of the request id.
    pub key: u64,
    /// Of the whole request.
    fingerprint: u128,
}

impl RequestIdentity {
    /// `None` for a request with no id.
    pub fn of(request_id: &str, request: &impl Message) -> Result<Option<Self>> {
        limits::name("requestId", request_id)?;
        Ok((!request_id.is_empty()).then(|| Self {
            key: digest(&[request_id.as_bytes()]) as u64,
            fingerprint: digest(&[&request.encode_to_vec()]),
        }))
    }

    pub fn put_in(self, record: &mut Record) {
        record.request_key = Bytes::copy_from_slice(&self.key.to_be_bytes());
        record.fingerprint = Bytes::copy_from_slice(&self.fingerprint.to_be_bytes());
    }
}

pub fn request_key(record: &Record) -> Option<u64> {
    record.request_key[..].try_into().ok().map(u64::from_be_bytes)
}

impl Author {
    pub fn sender(&self) -> Sender {
        if matches!(self.role, Role::Gm | Role::Admin) { Sender::Gm } else { Sender::Player }
    }

    pub fn record(&self, request: Request) -> Record {
        Record { request: Some(request), token_id: self.token_id.clone(), role: self.role.into(), ..Record::default() }
    }

    pub fn header(&self, kind: EntryKind) -> EntryHeader {
        EntryHeader {
            kind: kind.into(),
            actor: self.name.clone(),
            rules_version: game::VERSION,
            ..EntryHeader::default()
        }
    }

    /// Whether the record is of this author's very request.
    pub fn sent(&self, record: &Record, identity: Option<RequestIdentity>) -> bool {
        record.token_id == self.token_id
            && identity.is_some_and(|identity| record.fingerprint == identity.fingerprint.to_be_bytes()[..])
    }
}
