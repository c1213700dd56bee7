//! What an advance of the clock could bring, without making it.

use crate::{access::View, error::Result, limits, pb};

pub fn page(view: &View, request: &pb::GetForecastRequest) -> Result<pb::GetForecastResponse> {
    let days = limits::number("days", request.days, limits::DAYS)?;
    let mut pager = view.pager(&request.page_token)?;
    let point = view.commit_end(pager.point().unwrap_or(request.as_of_sequence))?;
    let whole = view.as_gm()?.game_at(point)?.forecast(days)?;
    let (fading, upcoming) = (pager.page_of(&whole.fading), pager.page_of(&whole.upcoming));
    Ok(pb::GetForecastResponse { fading, upcoming, story: whole.story, next_page_token: pager.next_token(point) })
}
