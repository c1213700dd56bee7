//! Bringing in rosters, sheets and stat blocks.

use axum::body::Bytes;
use maud::{Markup, html};

use super::{form_data::FormData, page::Page, parts, reply::Reply};
use crate::{
    error::Result,
    pb::{self, SheetRole},
    require,
    wording::imports::Imported,
};

const OVERWRITE: &str = "Overwrite what has happened in play";

pub fn chooser(label: &str, accept: &str) -> Markup {
    html! { label.field { span { (label) } input type="file" name="file" accept=(accept); } }
}

pub fn chosen(posted: &FormData) -> Result<&Bytes> {
    require!(!posted.file.is_empty(), MissingField, "choose a file that is not empty");
    Ok(&posted.file)
}

/// A file stays chosen after a dry run, so that it can then be imported.
pub fn upload_form(action: &str, fields: Markup) -> Markup {
    html! {
        form method="post" action=(action) enctype="multipart/form-data" data-keep {
            (fields)
            div.outcome role="alert" {}
            div.actions { button name="dryRun" value="true" { "Dry run" } button.primary { "Import" } }
        }
    }
}

pub fn forms(page: &Page) -> Markup {
    let roles = [
        (SheetRole::Unspecified, "As the file marks them"),
        (SheetRole::Character, "As characters"),
        (SheetRole::Npc, "As NPCs"),
    ];
    html! {
        (upload_form(&page.href("/roster"), html! {
            (chooser("Roster (CSV, TSV, xlsx or ODS)", ".csv,.tsv,.txt,.md,.xlsx,.ods"))
            (parts::tick("overwrite", OVERWRITE, false))
        }))
        (upload_form(&page.href("/sheet"), html! {
            (chooser("Sheets (Hero Lab, PCGen or Foundry)", ".xml,.por,.json,.txt"))
            label.field {
                span { "Take the people in it" }
                select name="role" { @for (role, label) in roles { option value=(role.as_str_name()) { (label) } } }
            }
            (parts::tick("overwrite", OVERWRITE, false))
        }))
    }
}

pub fn stat_block_form(page: &Page) -> Markup {
    html! {
        details {
            summary { "Or paste a Pathfinder stat block" }
            form method="post" action=(page.href("/sheet")) data-keep {
                input type="hidden" name="role" value=(SheetRole::Npc.as_str_name());
                label.field { span { "Stat block" } textarea name="pasted" rows="8" required {} }
                div.outcome role="alert" {}
                div.actions { button { "Add from the stat block" } }
            }
        }
    }
}

fn entered(answer: Imported, dry_run: bool) -> Markup {
    // Enough to read, and it keeps the page small.
    const MOST: usize = 100;
    let more = |lines: &[String]| Some(lines.len().saturating_sub(MOST)).filter(|more| *more > 0);
    html! {
        p { strong { (answer.outcome(dry_run, &format!("“{OVERWRITE}”"))) } }
        @for warning in answer.warnings.iter().take(MOST) { p.warning { (warning) } }
        @if let Some(more) = more(answer.warnings) { p.warning { "… and " (more) " more warnings, which the command line lists." } }
        ul.changes {
            @for change in answer.changes.iter().take(MOST) { li { (change) } }
            @if more(answer.changes).is_some() { li { "… and more." } }
            @for working in answer.workings { li.muted { (working) } }
        }
    }
}

pub async fn import_roster(page: Page, posted: FormData) -> Reply {
    page.check_live()?;
    let (dry_run, overwrite) = (posted.is_on("dryRun"), posted.is_on("overwrite"));
    let request = pb::ImportRosterRequest { campaign: page.id(), data: chosen(&posted)?.clone(), dry_run, overwrite };
    Ok(entered((&page.call(request).await?).into(), dry_run))
}

pub async fn import_sheet(page: Page, posted: FormData) -> Reply {
    page.check_live()?;
    let pasted = posted.text("pasted");
    let request = pb::ImportSheetRequest {
        campaign: page.id(),
        data: if pasted.is_empty() { chosen(&posted)?.clone() } else { pasted.to_owned().into() },
        dry_run: posted.is_on("dryRun"),
        overwrite: posted.is_on("overwrite"),
        role: SheetRole::from_str_name(posted.text("role")).unwrap_or_default().into(),
        character: String::new(),
    };
    Ok(entered((&page.call(request).await?).into(), posted.is_on("dryRun")))
}
