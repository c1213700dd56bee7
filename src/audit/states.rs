//! The state, and what differs between two of them, a page at a time.

use super::state_part;
use crate::{access::View, error::Result, pb, require};

pub fn page(view: &View, request: &pb::GetStateRequest) -> Result<pb::State> {
    let mut pager = view.pager(&request.page_token)?;
    let point = pager.point().map_or_else(|| view.point(request), |point| view.commit_end(point))?;
    request.part.as_ref().map_or(Ok(()), state_part::check)?;
    let state = view.state(point)?;
    let page = match &request.part {
        Some(part) => pager.page_of_state(&state_part::cut(&state, part)),
        None => pager.page_of_state(&state),
    };
    Ok(pb::State { next_page_token: pager.next_token(point), ..page })
}

pub fn diff(view: &View, request: &pb::DiffStatesRequest) -> Result<pb::DiffStatesResponse> {
    require!(request.from_sequence != 0, MissingField, "fromSequence is required; events count from 1");
    let mut pager = view.pager(&request.page_token)?;
    let from = view.commit_end(request.from_sequence)?;
    let to = view.commit_end(pager.point().unwrap_or(request.to_sequence))?;
    let changes = pager.page_of(&view.changes(from, to)?);
    Ok(pb::DiffStatesResponse { changes, next_page_token: pager.next_token(to) })
}
