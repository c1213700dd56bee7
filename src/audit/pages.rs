//! Pages of events, rolls, tasks and inquiries.

use std::ops::ControlFlow;

use prost::Message;

use crate::{
    access::{Cursor, Filter, View},
    error::Result,
    pb,
};

/// A page ends early at about this size, which keeps it under the 4 MiB that gRPC clients accept by default.
const PAGE_BYTES: usize = 2 << 20;

pub fn events(view: &View, filter: &Filter, token: &str, size: usize, narrate: bool) -> Result<pb::ListEventsResponse> {
    let mut page = pb::ListEventsResponse::default();
    let mut bytes = 0;
    view.scan(filter, Cursor::parse(token)?, |event, next, _| {
        if page.events.len() == size || bytes > PAGE_BYTES {
            page.next_page_token = Cursor { sequence: event.sequence, skip: 0 }.token();
            return ControlFlow::Break(());
        }
        let event = if narrate { view.game().narrated(event, next) } else { event.clone() };
        bytes += event.encoded_len();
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
    if tasks.len() > size {
        tasks.pop();
        return Ok(pb::ListTasksResponse { next_page_token: format!("open/{}", tasks[size - 1].id), tasks });
    }
    let from = if after.is_some() { None } else { Cursor::parse(token)? };
    let from = from.unwrap_or(Cursor { sequence: 1, skip: 0 });
    // The state forgets long-closed tasks, so each is caught at the moment that it closes.
    let mut next_page_token = String::new();
    let mut closed_before = None;
    view.play_from(from.sequence, |game, event, sequence| {
        let closed = game.closed_tasks();
        let place = closed_before.replace(closed).filter(|before| *before < closed && *before >= from.skip);
        let Some((place, task)) = place.and_then(|place| Some((place, game.task(event?.subjects().task)?))) else {
            return ControlFlow::Continue(());
        };
        if tasks.len() == size {
            next_page_token = Cursor { sequence, skip: place }.token();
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
    let next = inquiries.split_off(size.min(inquiries.len())).pop().map(|next| {
        let given = inquiries.iter().filter(|row| row.session == next.session).count();
        Cursor { sequence: next.session as u64, skip: given + if next.session == session { from.skip } else { 0 } }
            .token()
    });
    Ok(pb::ListInquiriesResponse { inquiries, next_page_token: next.unwrap_or_default() })
}
