//! QR codes in the terminal.

use anstyle::{AnsiColor, Color, Style};
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};

use super::out;

/// The blocks are the light squares, so the code also reads in a dark terminal that shows no colour.
const INK: Style = AnsiColor::BrightWhite.on_default().bg_color(Some(Color::Ansi(AnsiColor::Black)));
const GAP: &str = "  ";

fn lines(url: &str) -> anyhow::Result<Vec<String>> {
    let code = QrCode::with_error_correction_level(url, EcLevel::L)?;
    let drawn = code.render::<Dense1x2>().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    Ok(drawn.lines().map(String::from).collect())
}

/// Prints each link under its title, with as many side by side as the terminal has room for.
pub fn show(links: &[(&str, &str)]) -> anyhow::Result<()> {
    let codes = links.iter().map(|(title, url)| Ok((*title, lines(url)?))).collect::<anyhow::Result<Vec<_>>>()?;
    let width = codes.iter().map(|(_, lines)| lines[0].chars().count()).max().unwrap_or(1);
    let columns = usize::from(comfy_table::Table::new().width().unwrap_or(80));
    for row in codes.chunks(((columns + GAP.len()) / (width + GAP.len())).max(1)) {
        let titles: Vec<String> = row.iter().map(|(title, _)| format!("{title:^width$.width$}")).collect();
        out::styled(&[(out::BOLD, titles.join(GAP).trim_end())])?;
        for place in 0..row.iter().map(|(_, lines)| lines.len()).min().unwrap_or(0) {
            let parts = row.iter().flat_map(|(_, lines)| [(INK, lines[place].as_str()), (out::PLAIN, GAP)]);
            out::styled(&parts.take(2 * row.len() - 1).collect::<Vec<_>>())?;
        }
    }
    Ok(())
}
