//! Pages of events, rolls, tasks, inquiries and disputes.

use std::ops::ControlFlow;

use crate::{
    access::{Filter, View},
    error::Result,
    limits,
    paging::{Cursor, Room},
    pb,
};

/// A page of a list ends early at about this size.
pub const PAGE_BYTES: usize = 2 << 20;

pub fn room(view: &View) -> Room {
    view.room().at_most(PAGE_BYTES)
}

pub fn events(
    view: &View,
    filter: &Filter,
    token: &str,
    size: usize,
    mut room: Room,
    narrate: bool,
) -> Result<pb::ListEventsResponse> {
    let mut page = pb::ListEventsResponse::default();
    view.scan(filter, Cursor::parse(token)?, |event, next, _| {
        let event = if narrate { view.game().narrated(event, next) } else { event.clone() };
        if page.events.len() == size || !room.takes(&event) {
            page.next_page_token = Cursor { sequence: event.sequence, skip: 0 }.token();
            return ControlFlow::Break(());
        }
        page.events.push(event);
        ControlFlow::Continue(())
    })?;
    Ok(page)
}

pub fn rolls(view: &View, filter: &Filter, token: &str, size: usize) -> Result<pb::ListRollsResponse> {
    let mut page = pb::ListRollsResponse::default();
    let resume = Cursor::parse(token)?;
    view.scan(&Filter { with_rolls: true, ..filter.clone() }, resume, |event, _, _| {
        let given = resume.filter(|cursor| cursor.sequence == event.sequence).map_or(0, |cursor| cursor.skip);
        for skip in given..event.rolls.len() {
            if page.rolls.len() == size {
                page.next_page_token = Cursor { sequence: event.sequence, skip }.token();
                return ControlFlow::Break(());
            }
            let place = if filter.newest_first { event.rolls.len() - 1 - skip } else { skip };
            page.rolls.push(event.listed(&event.rolls[place]));
        }
        ControlFlow::Continue(())
    })?;
    Ok(page)
}

/// The token is `open/ID` among the open tasks, and then a [`Cursor`] among the closed ones.
pub fn tasks(view: &View, token: &str, size: usize) -> Result<pb::ListTasksResponse> {
    let after = if token.is_empty() { Some("") } else { token.strip_prefix("open/") };
    let mut tasks: Vec<pb::Task> = after.map(|after| view.game().open_tasks(after, size + 1)).unwrap_or_default();
    let mut room = room(view);
    if room.cuts(&mut tasks) || tasks.len() > size {
        tasks.truncate(size);
        let next_page_token = tasks.last().map(|last| format!("open/{}", last.id)).unwrap_or_default();
        return Ok(pb::ListTasksResponse { tasks, next_page_token });
    }
    let from = if after.is_some() { None } else { Cursor::parse(token)? };
    let from = from.unwrap_or(Cursor { sequence: 1, skip: 0 });
    let mut next_page_token = String::new();
    view.closed_tasks(from, |task, place| {
        if tasks.len() == size || !room.takes(&task) {
            next_page_token = place.token();
            return ControlFlow::Break(());
        }
        tasks.push(task);
        ControlFlow::Continue(())
    })?;
    Ok(pb::ListTasksResponse { tasks, next_page_token })
}

/// The cursor is a session, and a count of its inquiries.
pub fn inquiries(view: &View, token: &str, size: usize) -> Result<pb::ListInquiriesResponse> {
    let from = Cursor::parse(token)?.unwrap_or(Cursor { sequence: 0, skip: 0 });
    let session = i32::try_from(from.sequence).map_err(|_| Cursor::invalid())?;
    let mut inquiries = view.game().inquiries(session, from.skip, size + 1);
    let mut room = room(view);
    let fitting = inquiries.iter().take(size).take_while(|row| room.takes(*row)).count();
    let next = inquiries.split_off(fitting).first().map(|next| {
        let given = inquiries.iter().filter(|row| row.session == next.session).count();
        Cursor { sequence: next.session as u64, skip: given + if next.session == session { from.skip } else { 0 } }
            .token()
    });
    Ok(pb::ListInquiriesResponse { inquiries, next_page_token: next.unwrap_or_default() })
}

/// The cursor is the event that opened the page's first dispute.
pub fn disputes(view: &View, request: &pb::ListDisputesRequest) -> Result<pb::ListDisputesResponse> {
    let size = limits::page_size(request.page_size)?;
    limits::list("statuses", request.statuses.len())?;
    let statuses = request.statuses.iter().map(|status| limits::choice("an entry of statuses", *status));
    let statuses: Vec<pb::DisputeStatus> = statuses.collect::<Result<_>>()?;
    let mut opened = 0..=u64::MAX;
    if !request.dispute.is_empty() {
        let opening = view.disputes().opening(&request.dispute).unwrap_or(0);
        opened = opening..=opening;
    }
    if let Some(Cursor { sequence, .. }) = Cursor::parse(&request.page_token)? {
        let (first, last) = opened.into_inner();
        opened = if request.newest_first { first..=last.min(sequence) } else { first.max(sequence)..=last };
    }
    let mut listed = view.disputes().list(opened, view.commit_end(request.as_of_sequence)?);
    let ordered = std::iter::from_fn(|| if request.newest_first { listed.next_back() } else { listed.next() });
    let mut page = pb::ListDisputesResponse::default();
    let mut room = room(view);
    for dispute in ordered.filter(|dispute| statuses.is_empty() || statuses.contains(&dispute.status())) {
        let dispute = dispute.message();
        if page.disputes.len() == size || !room.takes(&dispute) {
            page.next_page_token = Cursor { sequence: dispute.opened_sequence, skip: 0 }.token();
            break;
        }
        page.disputes.push(dispute);
    }
    Ok(page)
}
